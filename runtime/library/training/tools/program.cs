// Many small console tools in one assembly. Each runs in a process of its own, in an empty folder.
// With no argument this lists them, and it calls as little of the class library as it can before one starts.
global using static Sample;

switch (args.Length == 0 ? "" : args[0])
{
    case "console": Texts.UseConsole(); break;
    case "strings": Texts.UseStrings(); break;
    case "formats": Texts.UseFormats(); break;
    case "cultures": Texts.UseCultures(); break;
    case "regex": Texts.UseRegex(); break;
    case "collections": Collections.UseMutable(); break;
    case "immutable": Collections.UseImmutable(); break;
    case "linq": Collections.UseLinq(); break;
    case "tasks": Concurrency.UseTasks().GetAwaiter().GetResult(); break;
    case "threads": Concurrency.UseThreads(); break;
    case "reflection": Code.UseReflection(); break;
    case "emit": Code.UseEmit(); break;
    case "expressions": Code.UseExpressions(); break;
    case "metadata": Code.UseMetadata(); break;
    case "errors": Code.UseErrors(); break;
    case "json": Documents.UseJson().GetAwaiter().GetResult(); break;
    case "xml": Documents.UseXml(); break;
    case "files": Machine.UseFiles().GetAwaiter().GetResult(); break;
    case "archives": Machine.UseArchives(); break;
    case "processes": Machine.UseProcesses().GetAwaiter().GetResult(); break;
    case "http": Machine.UseHttp().GetAwaiter().GetResult(); break;
    case "":
        Console.WriteLine("console strings formats cultures regex collections immutable linq tasks threads reflection emit");
        Console.WriteLine("expressions metadata errors json xml files archives processes http");
        break;
    default: return 2;
}
return 0;

public enum Level { Low, Middle, High }

public record Item(int Id, string Name, decimal Price, DateTime Made, Level Level, string[] Tags);

// The data. There is enough of it that what a tool does for each element becomes warm, and the rest does not.
static class Sample
{
    public static string[] Words(int count = 600)
    {
        string[] stems = ["alpha", "Bravo", "config.json", "delta_4", "Écho", "src/main/File.cs", "System.Text", "x", "a rather longer phrase, with commas, in the middle"];
        var words = new string[count];
        for (int i = 0; i < count; i++) words[i] = stems[i % stems.Length] + (i % 4 == 0 ? "" : (i * 7 % 211).ToString());
        return words;
    }

    public static List<Item> Items()
    {
        var items = new List<Item>();
        foreach (string word in Words(200))
            items.Add(new(items.Count, word, items.Count * 1.25m, new DateTime(2024, 1, 1).AddHours(31 * items.Count), (Level)(items.Count % 3), [word, "all"]));
        return items;
    }

    // Keeps results from being optimised away, without calling the class library.
    public static void Use(params object[] results) => last = results;

    private static volatile object last;
}
