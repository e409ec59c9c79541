// Prints what a single-file app can tell of itself.
using System.Globalization;
using System.IO.Compression;
using System.Reflection;
using System.Resources;
using System.Runtime.InteropServices;
using System.Security.Cryptography;

Assembly own = typeof(Program).Assembly;
Show("arguments", () => string.Join('|', Environment.GetCommandLineArgs()));
Show("base directory", () => AppContext.BaseDirectory);
Show("location", () => own.Location);
Show("CoreLib has a location", () => typeof(object).Assembly.Location != "");
Show("code base", () => own.CodeBase);
Show("module", () => $"{own.ManifestModule.Name} {own.ManifestModule.FullyQualifiedName}");
Show("property", () => AppContext.GetData("Greeting"));
Show("first deps.json", () => ((string)AppContext.GetData("APP_CONTEXT_DEPS_FILES")).Split(';')[0]);
string[] trusted = ((string)AppContext.GetData("TRUSTED_PLATFORM_ASSEMBLIES")).Split(':', StringSplitOptions.RemoveEmptyEntries);
Show("trusted assemblies exist", () => trusted.All(File.Exists));
Show("is trusted", () => trusted.Any(path => path.EndsWith("/bundled.dll")));
Show("satellite", () => new ResourceManager("bundled.texts", own).GetString("Hello", new CultureInfo("de")));
Show("content", () => File.ReadAllText(Path.Combine(AppContext.BaseDirectory, "note.txt")).Trim());
Show("native library", () => Outer());
Show("culture", () => 1.5.ToString(new CultureInfo("de-DE")));
Show("hash", () => Convert.ToHexString(SHA256.HashData([]))[..8]);
Show("compression", () => BrotliEncoder.GetMaxCompressedLength(0) > 0 && BrotliEncoder.TryCompress([1], new byte[64], out _));
Show("line", () => new System.Diagnostics.StackFrame(0, true).GetFileLineNumber());
return 3;

static void Show(string name, Func<object> ask)
{
    try { Console.WriteLine($"{name}: {ask()}"); }
    catch (Exception exception) { Console.WriteLine($"{name}: {exception.GetType().Name}"); }
}

[DllImport("outer", EntryPoint = "outer")]
static extern int Outer();
