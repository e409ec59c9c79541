// Prints what the program sees of the setting that its argument names.
using System;
using System.IO;
using System.Linq;
using System.Numerics;
using System.Reflection.Emit;
using System.Runtime;
using System.Runtime.CompilerServices;
using System.Runtime.Intrinsics;
using System.Runtime.Intrinsics.X86;
using System.Runtime.Loader;
using System.Threading.Tasks;

GC.Collect();
GCMemoryInfo memory = GC.GetGCMemoryInfo();
Console.Write(args[0] switch
{
    "processors" => Environment.ProcessorCount,
    "memory" => $"{memory.TotalAvailableMemoryBytes >> 20} {memory.HighMemoryLoadThresholdBytes >> 20}",
    "limit" => GC.GetConfigurationVariables()["GCHeapHardLimit"],
    "load" => memory.MemoryLoadBytes > memory.HeapSizeBytes + (5 << 20),
    "server" => GCSettings.IsServerGC,
    "stack" => Task.Factory.StartNew(() => Descend(2000), TaskCreationOptions.LongRunning).Result,
    "vectors" => $"{Vector128.IsHardwareAccelerated} {Vector256.IsHardwareAccelerated} {Vector<byte>.Count} {Avx2.IsSupported} " +
                 $"{Enumerable.Range(0, 1000).ToArray().Sum()} {(new string('a', 99) + 'b').IndexOf('b')}",
    "added" => $"{LoadAdded(args[1], "First", AssemblyLoadContext.Default)} {LoadAdded(args[1], "Second", new("other"))}",
    "aes" => Aes.IsSupported,
    _ => (object)null,
});

// Puts a new assembly in the folder, and asks the context for it by name.
static string LoadAdded(string folder, string name, AssemblyLoadContext context)
{
    var builder = new PersistedAssemblyBuilder(new(name), typeof(object).Assembly);
    builder.DefineDynamicModule(name);
    builder.Save(Path.Combine(folder, name + ".dll"));
    return context.LoadFromAssemblyName(new(name)).GetName().Name;
}

// Takes 10 KB of stack for each level.
[MethodImpl(MethodImplOptions.NoInlining)]
static int Descend(int depth)
{
    Span<byte> room = stackalloc byte[10240];
    room[depth] = 1;
    return depth == 0 ? 0 : Descend(depth - 1) + room[depth];
}
