// Roslyn compiles a project again and again in one process, as a build server does.
// Arguments: how often, the folder of the reference assemblies, and the source files.
// Prints a line for each time: the hash of the assembly, and the milliseconds that it took.
using System.Diagnostics;
using System.Security.Cryptography;
using Microsoft.CodeAnalysis;
using Microsoft.CodeAnalysis.CSharp;

string[] sources = [.. args[2..].Select(File.ReadAllText)];
MetadataReference[] references = [.. Directory.GetFiles(args[1], "*.dll").Order().Select(path => MetadataReference.CreateFromFile(path))];
var options = new CSharpCompilationOptions(OutputKind.ConsoleApplication, optimizationLevel: OptimizationLevel.Release,
                                           allowUnsafe: true, concurrentBuild: false, deterministic: true);

for (int round = 0; round < int.Parse(args[0]); round++)
{
    var clock = Stopwatch.StartNew();
    var image = new MemoryStream();
    var result = CSharpCompilation.Create("project", sources.Select(text => CSharpSyntaxTree.ParseText(text)), references, options).Emit(image);
    if (!result.Success)
        throw new InvalidOperationException(string.Join('\n', result.Diagnostics));
    Console.WriteLine($"{Convert.ToHexString(SHA256.HashData(image.ToArray()))} {clock.Elapsed.TotalMilliseconds:F3}");
}
