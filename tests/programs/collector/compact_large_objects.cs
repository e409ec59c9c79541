// CompactOnce makes the next full blocking collection close the gaps between large objects, and move none that is pinned.
// heap stress: 0
using System;
using System.Linq;
using System.Runtime;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

static unsafe class Program
{
    const int Count = 64, Length = 16_000, Bytes = Length * 8;

    static readonly object[][] kept = new object[Count][];

    // Each refers to itself, to another large one and to a small object.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static void LeaveGaps()
    {
        for (int i = 0; i < Count; i++) kept[i] = new object[Length];
        GC.Collect();
        for (int i = 1; i < Count; i += 2)
        {
            (kept[i][0], kept[i][1], kept[i][^1]) = (kept[i], kept[(i + 2) % Count], $"item {i}");
            kept[i - 1] = null;
        }
    }

    static bool IsIntact() => Enumerable.Range(0, Count).Where(i => i % 2 == 1).All(i =>
        kept[i][0] == kept[i] && kept[i][1] == kept[(i + 2) % Count] && (string)kept[i][^1] == $"item {i}");

    static long Gaps() => GC.GetGCMemoryInfo(GCKind.FullBlocking).GenerationInfo[3].FragmentationAfterBytes;

    static nint AddressOf(byte[] array)
    {
        fixed (byte* first = array) return (nint)first;
    }

    static void ClosesGaps()
    {
        LeaveGaps();
        GC.Collect();
        Console.WriteLine($"{GCSettings.LargeObjectHeapCompactionMode}: gaps stay {Gaps() > Count / 4 * Bytes}");

        GCSettings.LargeObjectHeapCompactionMode = GCLargeObjectHeapCompactionMode.CompactOnce;
        GC.Collect(0);
        GC.Collect(1);
        Console.WriteLine($"after younger collections: {GCSettings.LargeObjectHeapCompactionMode}");

        // A byref alone keeps its place in the array.
        ref object inside = ref kept[Count - 1][100];
        GC.Collect();
        inside = "through a byref";
        Console.WriteLine($"after a full one: {GCSettings.LargeObjectHeapCompactionMode}, gaps are gone {Gaps() < Bytes}");
        Console.WriteLine($"intact {IsIntact()}, {kept[Count - 1][100]}");
    }

    static void SparesPins()
    {
        LeaveGaps();
        byte[] byHandle = new byte[Bytes], byStatement = new byte[Bytes], byBirth = GC.AllocateArray<byte>(Bytes, pinned: true);
        GCHandle pin = GCHandle.Alloc(byHandle, GCHandleType.Pinned);
        (nint handled, nint born) = (pin.AddrOfPinnedObject(), AddressOf(byBirth));
        fixed (byte* stated = byStatement)
        {
            GCSettings.LargeObjectHeapCompactionMode = GCLargeObjectHeapCompactionMode.CompactOnce;
            GC.Collect();
            Console.WriteLine($"pinned ones stay: {AddressOf(byHandle) == handled} {AddressOf(byStatement) == (nint)stated} {AddressOf(byBirth) == born}");
        }
        pin.Free();
        Console.WriteLine($"intact {IsIntact()}");
    }

    static void Main()
    {
        ClosesGaps();
        SparesPins();
        try { GCSettings.LargeObjectHeapCompactionMode = 0; }
        catch (ArgumentException e) { Console.WriteLine($"{e.GetType().Name} {e.ParamName}"); }
    }
}
