using System.Reflection;
using Newtonsoft.Json.Linq;

// usage: debugger_client FOLDER MANIFEST EMULATED_CORERUN|"" [FILTER...]
// The adapter is started as the manifest for VS Code says. scripts/check_debugger.py fills the folder.
JToken declared = JObject.Parse(File.ReadAllText(args[1]))["contributes"]["debuggers"][0];
bool isEmulated = args[2] != "";
string[] adapter = isEmulated ? [args[2], "--debug-adapter"] : [(string)declared["program"], .. declared["args"].Values<string>()];

var runs = from type in Assembly.GetExecutingAssembly().GetTypes()
           from test in type.GetMethods(BindingFlags.Public | BindingFlags.Static)
           from build in test.GetCustomAttribute<TestAttribute>()?.Builds ?? []
           let name = $"{type.Name}.{test.Name}/{build}"
           where args.Length == 3 || args[3..].Any(name.Contains)
           select (name, test, build);
int passed = 0;
foreach (var (name, test, build) in runs)
{
    Task run = Task.Run(() =>
    {
        using var editor = new Editor(new Setup(args[0], build, adapter, isEmulated ? args[2] : "corerun", isEmulated));
        test.CreateDelegate<Action<Editor>>()(editor);
    });
    if (Task.WaitAny([run], TimeSpan.FromMinutes(5)) < 0) Console.WriteLine($"FAIL {name}: a request was never answered");
    else if (run.Exception?.InnerException is Exception failure)
        Console.WriteLine($"FAIL {name}: {failure.Message}\n{failure.StackTrace.Split('\n').FirstOrDefault(line => line.Contains(test.Name))}");
    else passed++;
}
Console.WriteLine($"debugger: {passed} of {runs.Count()} passed");
return passed > 0 && passed == runs.Count() ? 0 : 1;

record Setup(string Folder, string Build, string[] Adapter, string Corerun, bool IsEmulated);

// The debug build has its PDB beside it, and the release build has it embedded.
sealed class TestAttribute(params string[] builds) : Attribute
{
    public string[] Builds => builds.Length > 0 ? builds : ["debug", "release"];
}
