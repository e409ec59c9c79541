// Which of a program's resolvers are asked for an assembly, how often, and what comes of their answers.
using System;
using System.IO;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Runtime.Loader;

class Context(Func<AssemblyLoadContext, AssemblyName, Assembly> load) : AssemblyLoadContext
{
    protected override Assembly Load(AssemblyName name) => name.Name.StartsWith("System.") ? null : load(this, name);
}

static class Program
{
    static int asked;
    static Func<string, Assembly> onAssemblyResolve;

    // It has a class of its own name, which derives from `parent`.
    static MemoryStream Image(string name, int version, Type parent = null, bool isReference = false)
    {
        var builder = new PersistedAssemblyBuilder(new AssemblyName($"{name}, Version={version}.0.0.0"), typeof(object).Assembly);
        if (isReference) builder.SetCustomAttribute(new(typeof(ReferenceAssemblyAttribute).GetConstructor([]), []));
        builder.DefineDynamicModule(name).DefineType(name, TypeAttributes.Public, parent).CreateType();
        var image = new MemoryStream();
        builder.Save(image);
        image.Position = 0;
        return image;
    }

    static Assembly Aside(string name, int version, bool isCollectible = false) =>
        new AssemblyLoadContext("aside", isCollectible).LoadFromStream(Image(name, version));

    static string Describe(Exception e) => e is null ? "" :
        $"{e.GetType().Name} {e.HResult:x} [{(e as FileLoadException)?.FileName ?? (e as FileNotFoundException)?.FileName ?? (e as BadImageFormatException)?.FileName}] " +
        $"{e.Message.ReplaceLineEndings("|").Replace(typeof(Program).Assembly.Location, "APP")} {Describe(e.InnerException)}";

    static string Try(Func<Assembly> load)
    {
        try { return load().GetName().Version.Major.ToString(); }
        catch (Exception e) { return e.GetType().Name; }
    }

    // Each resolver in turn gives what `answer` does, while the same name is loaded and then others.
    static void EachResolver(string title, Func<AssemblyLoadContext, string, Assembly> answer, bool showsException = false)
    {
        Console.WriteLine(title);
        foreach (string resolver in new[] { "Load", "Resolving", "DefaultResolving", "AssemblyResolve", "InDefault", "InDefaultResolving" })
        {
            string name = title.Replace(" ", "") + resolver;
            AssemblyLoadContext context = null;
            Assembly Ask(string by)
            {
                if (by != resolver) return null;
                asked++;
                return answer(context, name);
            }
            context = resolver.StartsWith("InDefault") ? AssemblyLoadContext.Default : new Context((_, _) => Ask("Load"));
            Func<AssemblyLoadContext, AssemblyName, Assembly> inDefault = (_, _) => Ask("DefaultResolving") ?? Ask("InDefaultResolving");
            AssemblyLoadContext.Default.Resolving += inDefault;
            if (context is Context) context.Resolving += (_, _) => Ask("Resolving");
            onAssemblyResolve = _ => Ask("AssemblyResolve") ?? Ask("InDefault");
            asked = 0;
            Console.Write($"  {resolver}:");
            foreach (string version in new[] { "1", "1", "9", "9", null, null, "1" })
                Console.Write($" {Try(() => context.LoadFromAssemblyName(new(version is null ? name : $"{name}, Version={version}.0.0.0")))}/{asked}");
            Console.WriteLine();
            if (showsException && resolver is "Load" or "AssemblyResolve") Show("    then", () => context.LoadFromAssemblyName(new(name + ", Version=5.0")));
            AssemblyLoadContext.Default.Resolving -= inDefault;
        }
        onAssemblyResolve = null;
    }

    static void Show(string title, Func<object> action)
    {
        try { Console.WriteLine($"{title}: {action()}"); }
        catch (Exception e) { Console.WriteLine($"{title}: {Describe(e)}".TrimEnd()); }
    }

    // Two assemblies of one context refer to the same one.
    static void References()
    {
        Type parent = Aside("Parent", 1).GetType("Parent");
        var context = new AssemblyLoadContext("references");
        Assembly first = context.LoadFromStream(Image("First", 1, parent)), second = context.LoadFromStream(Image("Second", 1, parent));
        Assembly Parent(Assembly child) => child.GetType(child.GetName().Name, throwOnError: true).BaseType.Assembly;
        Console.WriteLine($"missing: {Try(() => Parent(first))}");
        asked = 0;
        onAssemblyResolve = _ => Aside("Parent", ++asked);
        Console.WriteLine($"references: {Try(() => Parent(first))} {Try(() => Parent(second))} {Try(() => context.LoadFromAssemblyName(parent.Assembly.GetName()))}");
        onAssemblyResolve = null;
    }

    static void Main()
    {
        AppDomain.CurrentDomain.AssemblyResolve += (_, e) => onAssemblyResolve?.Invoke(e.Name);
        EachResolver("from another context", (_, name) => Aside(name, asked));
        EachResolver("into the context", (context, name) => context.LoadFromStream(Image(name, 1)));
        EachResolver("at the second time", (_, name) => asked == 1 ? null : Aside(name, asked));
        EachResolver("after throwing", (_, name) => asked == 1 ? throw new FormatException() : Aside(name, asked));
        EachResolver("never", (_, _) => null, showsException: true);
        EachResolver("throws", (_, _) => throw new FormatException("Own."), showsException: true);
        EachResolver("throws not found", (_, _) => throw new FileNotFoundException("Own.", "own"), showsException: true);
        EachResolver("throws bad image", (_, _) => throw new BadImageFormatException("Own.", "own"), showsException: true);
        EachResolver("throws file load", (_, _) => throw new FileLoadException("Own.", "own"), showsException: true);
        EachResolver("throws no memory", (_, _) => throw new OutOfMemoryException("Own."), showsException: true);
        EachResolver("another name", (_, _) => Aside("Other", asked), showsException: true);
        EachResolver("collectible", (_, name) => Aside(name, asked, isCollectible: true), showsException: true);
        EachResolver("dynamic", (_, name) => AssemblyBuilder.DefineDynamicAssembly(new(name), AssemblyBuilderAccess.Run), showsException: true);
        References();
        foreach (var e in new Exception[] { new InvalidOperationException("Own."), new Exception("Own."), new IOException("Own."), new NullReferenceException("Own."), new ArgumentException("Own."), new UnauthorizedAccessException("Own."), new DirectoryNotFoundException("Own."), new TypeLoadException("Own.") })
            Show(e.GetType().Name, () => new Context((_, _) => throw e).LoadFromAssemblyName(new("Lib")));

        onAssemblyResolve = _ => Aside("Rescued", 1);
        Show("not found by Load, but then", () => new Context((_, _) => throw new FileNotFoundException()).LoadFromAssemblyName(new("Rescued")));
        onAssemblyResolve = null;
        using (new Context((_, _) => throw new FileNotFoundException()).EnterContextualReflection())
            Show("not found by Load, but not needed", () => Type.GetType("Absent, Absent", throwOnError: false) is null);
        onAssemblyResolve = _ => throw new FileNotFoundException();
        Show("not found by AssemblyResolve", () => Type.GetType("Absent, Absent", throwOnError: false) is null);
        onAssemblyResolve = _ => { asked++; return typeof(Program).Assembly; };
        asked = 0;
        foreach (string name in new[] { "Alias", "Alias", "Alias, Version=1.0" }) Show("by another name", () => $"{Assembly.Load(name).GetName().Name} {asked}");
        onAssemblyResolve = null;

        var twice = new AssemblyLoadContext("twice");
        twice.LoadFromStream(Image("Twice", 2));
        Show("another build", () => twice.LoadFromStream(Image("Twice", 2)));
        Show("an older version", () => twice.LoadFromStream(Image("Twice", 1)));
        Show("a newer version", () => twice.LoadFromStream(Image("Twice", 3)));
        Show("too new a name", () => twice.LoadFromAssemblyName(new("Twice, Version=3.0")));
        Show("newer than the app's own", () => AssemblyLoadContext.Default.LoadFromStream(Image("binding_rules", 3)));
        Show("a reference assembly", () => twice.LoadFromStream(Image("Reference", 1, isReference: true)));
    }
}
