// An app built for .NET Core 3.1. It shows what the host decided.
using System;
using System.Collections.Immutable;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Runtime.Versioning;

static class Program
{
    static void Main()
    {
        Console.WriteLine(typeof(Program).Assembly.GetCustomAttribute<TargetFrameworkAttribute>().FrameworkName);
        Console.WriteLine(Environment.Version);
        Console.WriteLine(ImmutableList.Create(1, 2).Add(3).Sum());
        Console.WriteLine(typeof(ImmutableList).Assembly.Location);
        foreach (string name in new[] { "APP_CONTEXT_BASE_DIRECTORY", "APP_CONTEXT_DEPS_FILES", "FX_DEPS_FILE", "RUNTIME_IDENTIFIER" })
            Console.WriteLine($"{name}: {AppContext.GetData(name)}");
        var assemblies = ((string)AppContext.GetData("TRUSTED_PLATFORM_ASSEMBLIES")).Split(Path.PathSeparator, StringSplitOptions.RemoveEmptyEntries);
        foreach (string path in assemblies.Distinct().OrderBy(path => path, StringComparer.Ordinal)) Console.WriteLine(path);
    }
}
