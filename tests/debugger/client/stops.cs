using Newtonsoft.Json.Linq;
using static Microsoft.VisualStudio.Shared.VSCodeDebugProtocol.Messages.StoppedEvent;

static class Stops
{
    static SourceBreakpoint At(Editor editor, string label) => new(editor.Line(label, "loops.cs"));

    [Test]
    public static void Conditions(Editor editor)
    {
        editor.Launch("count");
        SourceBreakpoint conditional = At(editor, "counted"), logging = At(editor, "count"), bad = At(editor, "total");
        (conditional.Condition, conditional.HitCondition) = ("i % 1000 == 0 && word == \"go\"", "3");
        (logging.HitCondition, logging.LogMessage) = ("%4000", "{word} {i + 1} \\{x\\} {nothing}");
        bad.Condition = "i ==";
        List<Breakpoint> set = editor.Break("loops.cs", conditional, logging, bad);
        Check.Contains("the expression is incomplete", set[2].Message);
        editor.Go();
        editor.Expect("counted", ReasonValue.Breakpoint);
        editor.Yields("i", "2000");
        editor.Yields("i", "2000", frame: 1);
        Check.Equal(0, editor.Finish());
        Check.Contains("go 4000 {x} <error: the name 'nothing' does not exist here>\ngo 8000 ", editor.Output);
    }

    [Test("debug")]
    public static void FailingCondition(Editor editor)
    {
        editor.Launch("count");
        SourceBreakpoint wanted = At(editor, "counted");
        wanted.Condition = "word.Nope > 1";
        editor.Break("loops.cs", wanted);
        editor.Go();
        editor.Expect("counted", ReasonValue.Breakpoint);
        Check.Contains("string has no field or property 'Nope'", editor.Output);
    }

    [Test]
    public static void LinesWithoutCode(Editor editor)
    {
        editor.Launch("calls");
        List<Breakpoint> set = editor.Break("steps.cs", new(editor.Line("comment", "steps.cs")), new(editor.Line("continued", "steps.cs")), new(9999));
        Check.Equal(editor.Line("second", "steps.cs"), set[0].Line.Value);
        Check.Equal(editor.Line("third", "steps.cs"), set[1].Line.Value);
        Check.Equal(false, set[2].Verified);
    }

    [Test]
    public static void Functions(Editor editor)
    {
        editor.Launch("awaits");
        List<Breakpoint> set = editor.Ask(new SetFunctionBreakpointsRequest([new("Steps.Slow"), new("Add(int, int)"), new("Add()"), new("low")])).Breakpoints;
        Check.Equal("True True False False", string.Join(" ", set.Select(breakpoint => breakpoint.Verified)));
        editor.Go();
        editor.Stop = editor.Next<StoppedEvent>();
        Check.Equal(ReasonValue.FunctionBreakpoint, editor.Stop.Reason);
        Check.Equal("Steps.Slow()", editor.Stack()[0].Name);
    }

    [Test]
    public static void AssembliesThatLoadLater(Editor editor)
    {
        editor.Launch("plugins");
        Breakpoint pending = editor.BreakAt("plugin.cs", "plugin")[0];
        Check.Equal(false, pending.Verified);
        editor.Go();
        for (int load = 1; load <= 3; load++)
        {
            editor.Expect("plugin", ReasonValue.Breakpoint);
            Check.Equal(true, editor.Changed[pending.Id.Value].Verified);
            editor.Yields("number", $"{load}");
            editor.Continue();
        }
        Check.Equal(0, editor.Finish(continues: false));
        Check.Contains("unloaded: 3", editor.Output);
    }

    [Test]
    public static void InlinedInHotLoop(Editor editor)
    {
        editor.Launch("spin", new() { ["runtimeArgs"] = new JArray("--stress=tiering", "--explain=Loops.Spin") });
        editor.BreakAt("loops.cs", "total");
        editor.Go();
        editor.Next<OutputEvent>(_ => editor.Output.Contains("hot\n"));
        Check.Contains("Loops.Spin, tier 1, loop at", editor.Output);
        editor.BreakAt("loops.cs", "mix");
        editor.Expect("mix", ReasonValue.Breakpoint);
        editor.BreakAt("loops.cs");
        editor.Out("spin");
        editor.Over("turn");
        editor.Yields("turns > 100000", "true");
        editor.Evaluate("isOver = true");
        Check.Equal(0, editor.Finish());
        Check.Contains("sum is right: True", editor.Output);
    }

    [Test]
    public static void PauseAndThreads(Editor editor)
    {
        editor.Launch("threads");
        editor.Go();
        editor.Next<OutputEvent>(_ => editor.Output.Contains("hot\n"));
        editor.Tell(new PauseRequest(1));
        editor.Stop = editor.Next<StoppedEvent>();
        Check.Equal(ReasonValue.Pause, editor.Stop.Reason);
        int sleeper = editor.Ask(new ThreadsRequest()).Threads.Single(thread => thread.Name == "sleeper").Id;
        Check.Equal("sleep", editor.Where(sleeper));
        Check.Equal("dream = \"sheep\"", editor.List(editor.Locals(0, sleeper)));
        string ticks = editor.Evaluate("Loops.ticks").Result;
        editor.Evaluate("System.Threading.Thread.Sleep(200)");
        editor.Evaluate("GC.Collect()");
        editor.Yields("Loops.ticks", ticks);
        editor.Evaluate("Loops.isOver = true");
        Check.Equal(0, editor.Finish());
    }

    [Test]
    public static void ThreadsTakeTurns(Editor editor)
    {
        editor.Launch("race");
        editor.BreakAt("loops.cs", "raced");
        editor.Go();
        var seen = new SortedSet<string>();
        for (int hit = 0; hit < 20; hit++)
        {
            editor.Expect("raced", ReasonValue.Breakpoint);
            editor.Yields("Environment.CurrentManagedThreadId", $"{editor.Stop.ThreadId}");
            seen.Add(editor.Evaluate("number").Result);
            editor.Continue();
        }
        Check.Equal(20, seen.Count);
        Check.Equal(0, editor.Finish(continues: false));
    }

    [Test]
    public static void Exceptions(Editor editor)
    {
        editor.Launch("throws");
        editor.Ask(new SetExceptionBreakpointsRequest(["all"]));
        editor.Go();
        editor.Expect("parse", ReasonValue.Exception);
        Check.Equal("System.FormatException", editor.Ask(new ExceptionInfoRequest(editor.Stop.ThreadId.Value)).ExceptionId);
        editor.Over("catch");
        editor.Ask(new SetExceptionBreakpointsRequest(["user-unhandled"]));
        editor.Continue();
        editor.Expect("task", ReasonValue.Exception);
        editor.Ask(new SetExceptionBreakpointsRequest([]));
        editor.Continue();
        editor.Stop = editor.Next<StoppedEvent>();
        Check.Equal((ReasonValue.Pause, "Program.Throws()"), (editor.Stop.Reason, editor.Stack()[0].Name));
        editor.Continue();
        editor.Expect("fatal", ReasonValue.Exception);
        ExceptionInfoResponse info = editor.Ask(new ExceptionInfoRequest(editor.Stop.ThreadId.Value));
        Check.Equal((ExceptionBreakMode.Unhandled, "code 5", "cause"), (info.BreakMode, info.Description, info.Details.InnerException[0].Message));
        Check.Equal("$exception = {System.InvalidOperationException: code 5}; code = 5", editor.List(editor.Locals()));
        Check.Equal(134, editor.Finish());
    }
}
