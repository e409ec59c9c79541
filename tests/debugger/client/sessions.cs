using System.Diagnostics;
using Newtonsoft.Json.Linq;
using static Microsoft.VisualStudio.Shared.VSCodeDebugProtocol.Messages.StoppedEvent;

static class Sessions
{
    [Test]
    public static void Launch(Editor editor)
    {
        editor.Launch("", new() { ["args"] = new JArray("echo", "a \"b\"", "é"), ["cwd"] = editor.Folder,
                                  ["env"] = new JObject { ["GREETING"] = "hi there" }, ["stopAtEntry"] = true });
        editor.Go();
        editor.Stop = editor.Next<StoppedEvent>();
        Check.Equal(ReasonValue.Entry, editor.Stop.Reason);
        Check.Equal("Program.Main()", editor.Stack()[0].Name);
        Check.Equal("Main Thread", editor.Ask(new ThreadsRequest()).Threads.Single(thread => thread.Id == editor.Stop.ThreadId).Name);
        editor.Continue();
        editor.Next<OutputEvent>(written => written.Category == OutputEvent.CategoryValue.Stderr && written.Output.Contains("complaint"));
        Check.Equal(7, editor.Finish(continues: false));
        Check.Contains($"a \"b\"|é|hi there|{editor.Folder}|True\n", editor.Output);
        Check.Contains(new string('€', 30000), editor.Output.Replace("complaint\n", "").Replace("logged", ""));
        Check.Contains("logged", editor.Output);
        editor.Disconnect();
    }

    [Test("debug")]
    public static void ConfiguredBeforeLaunch(Editor editor)
    {
        Breakpoint early = editor.BreakAt("steps.cs", "add")[0];
        Check.Equal(false, early.Verified);
        editor.Go();
        editor.Launch("calls");
        editor.Expect("add", ReasonValue.Breakpoint);
        Check.Equal(early.Id.Value, editor.Stop.HitBreakpointIds.Single());
        Check.Equal(true, editor.Changed[early.Id.Value].Verified);
    }

    [Test("debug")]
    public static void DisconnectingEndsWhatWasLaunched(Editor editor)
    {
        editor.Launch("spin");
        using Process program = Process.GetProcessById(editor.Next<ProcessEvent>().SystemProcessId.Value);
        editor.Go();
        editor.Disconnect();
        Check.Equal(true, program.WaitForExit(60_000));
    }

    [Test("debug")]
    public static void BadRequests(Editor editor)
    {
        Check.Refused("no program is being debugged", () => editor.Ask(new ContinueRequest(1)));
        Check.Refused("'cwd' is /no/such", () => editor.Launch("calls", new() { ["cwd"] = "/no/such" }));
        Check.Refused("'args' must be an array", () => editor.Launch("calls", new() { ["args"] = 3 }));
        Check.Refused("'processId' must be", () => editor.Attach("none"));
        Check.Refused("does not run on Hunch", () => editor.Attach(Environment.ProcessId));
        Check.Refused("missing.dll", () => editor.Launch("calls", new() { ["program"] = editor.Built("missing.dll") }));
    }

    [Test("debug")]
    public static void StaleIdsAndUnknownRequests(Editor editor)
    {
        editor.RunTo("calls", "steps.cs", "first");
        int locals = editor.Locals();
        editor.Over("second");
        Check.Refused("is no frame or variable of this stop", () => editor.Children(locals));
        Check.Refused("does not support the request 'stepBack'", () => editor.Tell(new StepBackRequest(1)));
        Check.Refused("there is no thread 99", () => editor.Stack(99));
        Check.Equal(0, editor.Finish());
    }

    [Test("debug")]
    public static void DamagedSymbols(Editor editor)
    {
        editor.Launch("calls", new() { ["program"] = Path.Combine(editor.Folder, "damaged/program.dll") });
        Check.Equal(false, editor.BreakAt("steps.cs", "add")[0].Verified);
        editor.Go();
        Check.Equal(0, editor.Finish(continues: false));
        Check.Contains("The symbols of program cannot be read", editor.Output);
    }

    [Test]
    public static void Attach(Editor editor)
    {
        Process program = editor.Run("serve");
        Check.Equal("ready", program.StandardOutput.ReadLine());
        editor.Attach(program.Id.ToString());
        editor.BreakAt("loops.cs", "served");
        editor.Go();
        editor.Expect("served", ReasonValue.Breakpoint);
        editor.Yields("turn >= 600 && System.Diagnostics.Debugger.IsAttached", "true");
        editor.BreakAt("loops.cs", "handle");
        editor.Continue();
        editor.Expect("handle", ReasonValue.Breakpoint);
        editor.Evaluate("isOver = true");
        editor.Disconnect();
        Check.Equal("attached: False", program.StandardOutput.ReadLine());
    }

    // Its loop was optimised, with the callee inlined, before there was a debugger.
    [Test]
    public static void AttachToHotLoop(Editor editor)
    {
        Process program = editor.Run("spin");
        Check.Equal("hot", program.StandardOutput.ReadLine());
        editor.Attach(program.Id);
        editor.BreakAt("loops.cs", "mix");
        editor.Go();
        editor.Expect("mix", ReasonValue.Breakpoint);
        editor.Evaluate("isOver = true");
        editor.Disconnect();
        Check.Equal("sum is right: True", program.StandardOutput.ReadLine());
    }

    [Test("debug")]
    public static void AttachInTheMiddleOfAMethod(Editor editor)
    {
        Process program = editor.Run("ask");
        Check.Equal("ready", program.StandardOutput.ReadLine());
        editor.Attach(program.Id);
        editor.BreakAt("loops.cs", "answered");
        editor.Go();
        program.StandardInput.WriteLine("yes");
        editor.Expect("answered", ReasonValue.Breakpoint);
        Check.Equal("before = 41; answer = \"yes\"", editor.List(editor.Locals()));
    }

    [Test("debug")]
    public static void Forbidden(Editor editor)
    {
        Process program = editor.Run("serve", "DOTNET_EnableDiagnostics_Debugger", "0");
        Check.Equal("ready", program.StandardOutput.ReadLine());
        Check.Refused("does not allow a debugger", () => editor.Attach(program.Id));
    }

    [Test("debug")]
    public static void Host(Editor editor)
    {
        Process host = editor.Start([Path.Combine(editor.Folder, "host"), editor.Built("plugin.dll")]);
        Check.Equal("ready", host.StandardOutput.ReadLine());
        Check.Refused("hunch_allow_debugger", () => editor.Attach(host.Id));
        host.StandardInput.WriteLine("allow");
        Check.Equal("allowed", host.StandardOutput.ReadLine());
        editor.Attach(host.Id);
        editor.BreakAt("plugin.cs", "plugin");
        editor.Go();
        for (int load = 1; load <= 2; load++)
        {
            host.StandardInput.WriteLine("reload");
            editor.Expect("plugin", ReasonValue.Breakpoint);
            if (load == 1) Check.Refused("timed out", () => editor.Evaluate("Forever()"));
            editor.Ask(new SetVariableRequest(editor.Locals(), "number", $"number + {load}"));
            editor.Continue();
            Check.Equal($"{2 * (10 + load)}, unloaded", host.StandardOutput.ReadLine());
        }
        host.StandardInput.Close();
        editor.Next<TerminatedEvent>();
        Check.Equal("destroyed", host.StandardOutput.ReadLine());
    }
}
