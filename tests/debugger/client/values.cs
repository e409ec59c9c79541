using Newtonsoft.Json.Linq;

static class Values
{
    static void Stop(Editor editor) => editor.RunTo("values", "values.cs", "values");

    [Test("debug")]
    public static void Locals(Editor editor)
    {
        Stop(editor);
        Check.Equal("this = {Shop.Order}; argument = 5; alias = 8; number = -42; real = 1.5; letter = 97 'a'; " +
                    "text = \"say \\\"hi\\\"\\n\"; flag = true; money = 1.10; missing = null; present = 3; color = Green; " +
                    "access = Read | Write; point = (1, 2); boxed = 7; numbers = {int[3]}; grid = {int[2, 3]}; " +
                    "names = Count = 2; ages = Count = 1; span = System.Span<Int32>[2]; pair = {(1, a)}; " +
                    "item = {Item { Name = pen, Price = 2 }}; many = {byte[2500]}; limit = 10", editor.List(editor.Locals()));
        Check.Equal("object {int}", editor.Evaluate("boxed").Type);
        Check.Equal("System.Collections.Generic.List<string>", editor.Evaluate("names").Type);
        editor.Shows("this", "secret = \"hidden\"; Total = 12; Broken = <error: it threw System.InvalidOperationException: no>; Id = 9; Static members =");
        Check.Equal("Count = 4; Rate = 0.25", editor.List(editor.Child(editor.Evaluate("this").VariablesReference, "Static members")));
        editor.Shows("grid", "[0, 0] = 1; [0, 1] = 2; [0, 2] = 3; [1, 0] = 4; [1, 1] = 5; [1, 2] = 6");
        editor.Shows("names", "[0] = \"ann\"; [1] = \"bob\"; Raw View =");
        editor.Shows("ages", "[\"ann\"] = 30; Raw View =");
        editor.Shows("span", "[0] = 20; [1] = 30");
        editor.Shows("item", "Name = \"pen\"; Price = 2; Non-Public members =");
        EvaluateResponse many = editor.Evaluate("many");
        Check.Equal(2500, many.IndexedVariables);
        Check.Equal("[2498] [2499]", string.Join(" ", editor.Ask(new VariablesRequest(many.VariablesReference) { Start = 2498, Count = 9 }).Variables.Select(each => each.Name)));
        Check.Equal("[1000]", editor.Children(editor.Child(many.VariablesReference, "More"))[0].Name);
    }

    // Each is what the same C# yields.
    [Test("debug")]
    public static void Expressions(Editor editor)
    {
        Stop(editor);
        foreach (var (expression, expected) in new[] {
            ("1 + 2 * 3 - 8 / 3 % 5", "5"), ("number / 5", "-8"), ("number >> 1", "-21"), ("(uint)number >> 28", "15"),
            ("int.MaxValue + argument", "-2147483644"), ("1L << 40 | 0xFF", "1099511628031"), ("real * 2 + 0.25f", "3.25"), ("1e21", "1E+21"),
            ("(byte)300.5", "44"), ("(char)(letter + 1)", "98 'b'"), ("~number ^ 1", "40"), ("-real", "-1.5"), ("money * 3 + 0.05m", "3.35"),
            ("!flag || number < 0 && real >= 1.5", "true"), ("flag ? \"y\" : \"n\"", "\"y\""), ("missing ?? present + 1", "4"),
            ("missing == null", "true"), ("missing < 1", "false"), ("present.HasValue", "true"), ("\"n\" + number + flag", "\"n-42True\""),
            ("text.Length", "9"), ("text[1]", "97 'a'"), ("text.Substring(0, 3).ToUpper()", "\"SAY\""), ("text.Split(' ').Length", "2"),
            ("names[1] == \"bob\"", "true"), ("ages[\"ann\"] + numbers[2] + grid[1, 2] + span[0]", "86"), ("names.Contains(@\"ann\")", "true"),
            ("numbers.Sum() + names.Count()", "62"), ("names.Last()", "\"bob\""), ("Math.Max(number, 2L)", "2"), ("System.Math.Sqrt(16)", "4"),
            ("color == Color.Green", "true"), ("access & Access.Write", "Write"), ("(int)color", "1"), ("(Color)7", "7"), ("color.ToString()", "\"Green\""),
            ("point + point", "(2, 4)"), ("point.X", "1"), ("new Point(3, 4).Y", "4"), ("(int)boxed + 1", "8"), ("boxed is int", "true"),
            ("boxed as string", "null"), ("item?.Name?.Length", "3"), ("(boxed as string)?.Trim().Length", "null"), ("pair.Item2", "\"a\""),
            ("secret", "\"hidden\""), ("this.Total + Id + Count + limit", "35"), ("Shop.Order.Rate", "0.25"), ("Scale(2)", "20"), ("Scale(2, 3)", "6"),
            ("Scale(\"x\")", "\"xx\""), ("typeof(Point).Name", "\"Point\""), ("number.GetType() == typeof(int)", "true") })
            editor.Yields(expression, expected);
        foreach (var (expression, reason) in new[] {
            ("nope + 1", "the name 'nope' does not exist"), ("number / 0", "DivideByZeroException"), ("numbers[3]", "IndexOutOfRangeException"),
            ("ages[\"x\"]", "KeyNotFoundException"), ("Scale()", "no method 'Scale' takes ()"), ("names.Any(n => true)", "lambdas"),
            ("(string)boxed", "InvalidCastException"), ("flag + 1", "'+' does not apply to a bool and a int"), ("\"open", "closing \""),
            ("1 +", "incomplete"), (new string('(', 5000), "more than 256 tokens"), ("text.AsSpan()", "AsSpan"), ("limit = 1", "read-only") })
            Check.Refused(reason, () => editor.Evaluate(expression));
    }

    [Test("debug")]
    public static void Setting(Editor editor)
    {
        editor.Launch("values", new() { ["runtimeArgs"] = new JArray("--stress=gc") });
        editor.BreakAt("values.cs", "values");
        editor.Go();
        editor.Expect("values", StoppedEvent.ReasonValue.Breakpoint);
        int locals = editor.Locals();
        string Set(int owner, string name, string value) => editor.Ask(new SetVariableRequest(owner, name, value)).Value;
        Check.Equal("10", Set(locals, "number", "argument * 2"));
        Set(locals, "alias", "9");
        Set(locals, "text", "\"new \" + letter");
        Set(locals, "missing", "6");
        Set(locals, "boxed", "point");
        Set(locals, "money", "2.5");
        Set(editor.Child(locals, "point"), "Y", "-1");
        Set(editor.Child(locals, "span"), "[0]", "21");
        Check.Equal("\"cy\"", Set(editor.Child(locals, "names"), "[1]", "\"cy\""));
        Set(editor.Child(locals, "this"), "Id", "77");
        editor.Ask(new SetExpressionRequest("ages[\"bob\"]", "31") { FrameId = editor.Frame() });
        Check.Refused("a string cannot be converted to int", () => Set(locals, "number", "\"x\""));
        Check.Refused("read-only", () => Set(editor.Child(locals, "this"), "Total", "1"));
        editor.Evaluate("GC.Collect()");
        Check.Equal(0, editor.Finish());
        Check.Equal("10 new a 6 1,2 2.5 1,-1 21 cy 77 2\ncaller: 9\n", editor.Output);
    }

    [Test]
    public static void CallsThatNeverReturn(Editor editor)
    {
        editor.RunTo("traps", "values.cs", "traps");
        editor.Shows("traps", "Endless = <error: evaluation timed out: Traps.get_Endless ran for more than 1 s>; " +
                              "Asleep = <error: evaluation timed out: Traps.get_Asleep ran for more than 1 s>; " +
                              "Bottomless = <error: Traps.get_Bottomless overflowed the stack>; Guarded = 1; Static members =");
        editor.BreakAt("values.cs", "guarded");
        editor.Yields("traps.Guarded + System.Threading.Tasks.Task.Delay(10).Wait(60000).CompareTo(true)", "1");
        Check.Equal(0, editor.Finish());
        Check.Equal("left: 1\n", editor.Output);
    }

    [Test]
    public static void Generics(Editor editor)
    {
        editor.RunTo("generics", "values.cs", "generic");
        Check.Equal("Shop.Box<Point>.Pair<string>()", editor.Stack()[0].Name);
        Check.Equal("this = holds (5, 6) as Point; other = \"s\"", editor.List(editor.Locals()));
        editor.Yields("held.X + made", "6");
    }
}
