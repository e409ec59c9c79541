static class Stepping
{
    [Test]
    public static void Calls(Editor editor)
    {
        editor.RunTo("calls", "steps.cs", "first");
        editor.In("add");
        Check.Equal("Steps.Add() add; Steps.Calls() first", string.Join("; ", editor.Stack().Take(2).Select(frame => $"{frame.Name} {Editor.Label(frame)}")));
        editor.Out("first");
        editor.Over("second", "third");
        editor.In("recurse");
        editor.Over("deeper", "unwound");
        editor.Yields("depth", "3");
        editor.Out("third");
        Check.Equal(0, editor.Finish());
    }

    [Test]
    public static void Lambdas(Editor editor)
    {
        editor.RunTo("lambdas", "steps.cs", "each");
        editor.Yields("total + factor", "10");
        editor.In("lambda");
        Check.Equal("total = 0; factor = 10; item = 1", editor.List(editor.Locals()));
        editor.Yields("factor * item + total", "10");
        editor.Out(editor.IsDebugBuild ? "each" : "local call");  // A release build has nothing left of that statement.
        if (editor.IsDebugBuild) editor.Over("local call");
        editor.In("local");
        Check.Equal("Steps.Lambdas.Local()", editor.Stack()[0].Name);
        editor.Yields("total + extra", "65");
    }

    [Test]
    public static void Iterators(Editor editor)
    {
        editor.RunTo("iterators", "steps.cs", "foreach");
        editor.In("square");
        editor.Over("yield");
        Check.Equal("start = 3; square = 9", editor.List(editor.Locals()));
        editor.Over("foreach", "body");
        if (editor.IsDebugBuild) editor.Yields("value", "9");
    }

    // Other activations of the same methods are resumed meanwhile.
    [Test]
    public static void Awaits(Editor editor)
    {
        editor.Launch("awaits");
        editor.Break("steps.cs", new SourceBreakpoint(editor.Line("await", "steps.cs")) { Condition = "id == 2" });
        editor.Go();
        editor.Expect("await", StoppedEvent.ReasonValue.Breakpoint);
        editor.BreakAt("steps.cs");
        editor.Over("awaited");
        editor.Yields("id", "2");
        editor.In("delay");
        editor.Over("delayed");
        editor.Yields("number", "2");
        if (editor.IsDebugBuild) editor.Yields("unused", "\"kept\"");
        editor.Out("awaited");
        editor.Over("done");
        editor.Yields("id * 1000 + result", "2020");
        Check.Equal(0, editor.Finish());
    }

    [Test]
    public static void IntoOptimisedCode(Editor editor)
    {
        editor.RunTo("warm", "loops.cs", "warmed");
        editor.In("outer", "mix");
    }
}
