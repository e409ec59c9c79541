using System.Collections.Concurrent;
using System.Diagnostics;
using System.Text;
using Newtonsoft.Json.Linq;
using StackFrame = Microsoft.VisualStudio.Shared.VSCodeDebugProtocol.Messages.StackFrame;

// Does what a user does in an editor. A place in a program is named by the comment that ends its line, such as "// :add".
sealed class Editor : IDisposable
{
    static readonly TimeSpan Patience = TimeSpan.FromSeconds(120);

    readonly Setup setup;
    readonly Process adapter;
    readonly DebugProtocolHost host;
    readonly BlockingCollection<DebugEvent> events = new();
    readonly StringBuilder output = new();
    readonly List<Process> started = new();

    public readonly ConcurrentDictionary<int, Breakpoint> Changed = new();
    public readonly InitializeResponse Capabilities;
    public StoppedEvent Stop;

    public Editor(Setup setup)
    {
        this.setup = setup;
        adapter = Start(setup.Adapter);
        host = new DebugProtocolHost(adapter.StandardInput.BaseStream, adapter.StandardOutput.BaseStream);
        host.EventReceived += (_, received) =>
        {
            if (received.Body is OutputEvent written) lock (output) output.Append(written.Output);
            if (received.Body is BreakpointEvent change) Changed[change.Breakpoint.Id.Value] = change.Breakpoint;
            events.Add(received.Body);
        };
        host.Run();
        Capabilities = Ask(new InitializeRequest("hunch"));
        Next<InitializedEvent>();
    }

    public string Folder => setup.Folder;
    public bool IsDebugBuild => setup.Build == "debug";
    public string Output { get { lock (output) return output.ToString(); } }

    public Process Start(IEnumerable<string> command, string variable = null, string value = null)
    {
        var start = new ProcessStartInfo(command.First(), command.Skip(1)) { RedirectStandardInput = true, RedirectStandardOutput = true };
        if (variable != null) start.Environment[variable] = value;
        started.Add(Process.Start(start));
        return started[^1];
    }

    public string Built(string name) => Path.Combine(setup.Folder, setup.Build, name);
    public Process Run(string scenario, string variable = null, string value = null) =>
        Start([setup.Corerun, Built("program.dll"), scenario], variable, value);

    public TResponse Ask<TArgs, TResponse>(DebugRequestWithResponse<TArgs, TResponse> request)
        where TArgs : class, new() where TResponse : ResponseBody => host.SendRequestSync(request);
    public void Tell<TArgs>(DebugRequest<TArgs> request) where TArgs : class, new() => host.SendRequestSync(request);

    public T Next<T>(Func<T, bool> isWanted = null) where T : DebugEvent
    {
        while (events.TryTake(out DebugEvent next, Patience))
        {
            if (next is T wanted && (isWanted == null || isWanted(wanted))) return wanted;
            if (next is StoppedEvent stop) throw new Exception($"it stopped for {stop.Reason} {stop.Text} at {Where(stop.ThreadId.Value)}");
            if (next is TerminatedEvent) throw new Exception($"it ended before a {typeof(T).Name}, and wrote: {Output}");
        }
        throw new Exception($"no {typeof(T).Name} came, and it wrote: {Output}");
    }

    public void Launch(string scenario, JObject more = null)
    {
        var request = new LaunchRequest();
        request.ConfigurationProperties["program"] = Built("program.dll");
        request.ConfigurationProperties["args"] = new JArray(scenario);
        if (setup.IsEmulated) request.ConfigurationProperties["runtimeExecutable"] = setup.Corerun;
        foreach (var (key, value) in more ?? []) request.ConfigurationProperties[key] = value;
        Tell(request);
    }

    public void Attach(JToken processId)
    {
        var request = new AttachRequest();
        request.ConfigurationProperties["processId"] = processId;
        Tell(request);
    }

    public void Go() => Tell(new ConfigurationDoneRequest());

    public string Source(string file) => Path.Combine(setup.Folder, "src", file);

    public int Line(string label, string file) =>
        1 + Check.Single(File.ReadLines(Source(file)).Index().Where(line => line.Item.EndsWith("// :" + label)), label).Index;

    public List<Breakpoint> Break(string file, params SourceBreakpoint[] wanted) =>
        Ask(new SetBreakpointsRequest(new Source { Path = Source(file) }) { Breakpoints = [.. wanted] }).Breakpoints;

    public List<Breakpoint> BreakAt(string file, params string[] labels) =>
        Break(file, [.. labels.Select(label => new SourceBreakpoint(Line(label, file)))]);

    // Launches the scenario, and runs to the line.
    public void RunTo(string scenario, string file, string label)
    {
        Launch(scenario);
        Check.Equal(true, BreakAt(file, label)[0].Verified);
        Go();
        Expect(label, StoppedEvent.ReasonValue.Breakpoint);
        BreakAt(file);
    }

    public List<StackFrame> Stack(int? thread = null) => Ask(new StackTraceRequest(thread ?? Stop.ThreadId.Value)).StackFrames;

    public static string Label(StackFrame frame)
    {
        string line = File.ReadLines(frame.Source.Path).ElementAt(frame.Line - 1);
        return line.Contains("// :") ? line[(line.LastIndexOf("// :") + 4)..] : $"{frame.Source.Name}:{frame.Line}";
    }

    // The newest frame that has a source.
    public string Where(int? thread = null) => Stack(thread).Where(frame => frame.Source != null).Select(Label).FirstOrDefault();

    public void Expect(string label, StoppedEvent.ReasonValue reason)
    {
        Stop = Next<StoppedEvent>();
        Check.Equal($"{reason} at {label}", $"{Stop.Reason} at {Where()}");
    }

    public void Continue() => Ask(new ContinueRequest(Stop.ThreadId.Value));
    public void Over(params string[] labels) => Steps(id => Tell(new NextRequest(id)), labels);
    public void In(params string[] labels) => Steps(id => Tell(new StepInRequest(id)), labels);
    public void Out(params string[] labels) => Steps(id => Tell(new StepOutRequest(id)), labels);

    // Each goes on until it has left the line, since a line has more statements in one build than in another.
    void Steps(Action<int> step, string[] labels)
    {
        foreach (string label in labels)
        {
            string from = Where(), to = from;
            for (int tries = 0; tries < 8 && (to == from || to.Contains(".cs:")); tries++)
            {
                step(Stop.ThreadId.Value);
                Stop = Next<StoppedEvent>();
                Check.Equal(StoppedEvent.ReasonValue.Step, Stop.Reason);
                to = Where();
            }
            Check.Equal($"from {from} to {label}", $"from {from} to {to}");
        }
    }

    public int Frame(int index = 0, int? thread = null) => Stack(thread).Where(frame => frame.Source != null).ElementAt(index).Id;
    public int Locals(int frame = 0, int? thread = null) => Ask(new ScopesRequest(Frame(frame, thread))).Scopes[0].VariablesReference;
    public List<Variable> Children(int reference) => Ask(new VariablesRequest(reference)).Variables;
    public string List(int reference) => string.Join("; ", Children(reference).Select(child => $"{child.Name} = {child.Value}".TrimEnd()));
    public int Child(int reference, string name) => Check.Single(Children(reference).Where(child => child.Name == name), name).VariablesReference;

    public EvaluateResponse Evaluate(string expression, int frame = 0) => Ask(new EvaluateRequest(expression) { FrameId = Frame(frame) });
    public void Yields(string expression, string expected, int frame = 0) =>
        Check.Equal($"{expression}: {expected}", $"{expression}: {Evaluate(expression, frame).Result}");
    public void Shows(string expression, string expected) =>
        Check.Equal($"{expression}: {expected}", $"{expression}: {List(Evaluate(expression).VariablesReference)}");

    public int Finish(bool continues = true)
    {
        if (continues) Continue();
        int code = Next<ExitedEvent>().ExitCode;
        Next<TerminatedEvent>();
        return code;
    }

    public void Disconnect()
    {
        Tell(new DisconnectRequest());
        Check.Equal(true, adapter.WaitForExit(Patience));
        Check.Equal(0, adapter.ExitCode);
    }

    public void Dispose()
    {
        host.Stop();
        foreach (Process process in started) process.Kill(entireProcessTree: true);
    }
}

static class Check
{
    public static void Equal<T>(T expected, T actual)
    {
        if (!Equals(expected, actual)) throw new Exception($"expected\n  {expected}\nbut got\n  {actual}");
    }

    public static void Contains(string part, string text) => Equal(part, text?.Contains(part) == true ? part : text);

    public static T Single<T>(IEnumerable<T> items, string name) =>
        items.Count() == 1 ? items.First() : throw new Exception($"there are {items.Count()} of {name}");

    public static void Refused(string reason, Action request)
    {
        try { request(); }
        catch (ProtocolException refusal) { Contains(reason, refusal.Message); return; }
        throw new Exception($"it was not refused for: {reason}");
    }
}
