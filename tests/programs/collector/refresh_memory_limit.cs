// GC.RefreshMemoryLimit lowers and raises the heap's limit, and refuses one that is below what is in use.
using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;

static class Program
{
    const int Megabyte = 1 << 20;

    static readonly List<byte[]> kept = new(256);

    static void SetLimit(ulong megabytes)
    {
        AppContext.SetData("GCHeapHardLimit", megabytes * Megabyte);
        try
        {
            GC.RefreshMemoryLimit();
        }
        catch (InvalidOperationException e)
        {
            Console.WriteLine(e.Message);
        }
        Console.WriteLine($"asked for {megabytes} MB, and has {GC.GetGCMemoryInfo().TotalAvailableMemoryBytes / Megabyte}");
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static bool TryToKeep(int megabytes)
    {
        try
        {
            while (kept.Count < megabytes / 4) kept.Add(new byte[4 * Megabyte]);
            return true;
        }
        catch (OutOfMemoryException)
        {
            kept.Clear();
            return false;
        }
    }

    static void Keep(int megabytes) => Console.WriteLine($"{megabytes} MB fit: {TryToKeep(megabytes)}");

    static void Main()
    {
        long atFirst = GC.GetGCMemoryInfo().TotalAvailableMemoryBytes;
        GC.RefreshMemoryLimit();
        Console.WriteLine($"with nothing new, it stays: {GC.GetGCMemoryInfo().TotalAvailableMemoryBytes == atFirst}");

        SetLimit(96);
        Console.WriteLine($"the configuration has {(long)GC.GetConfigurationVariables()["GCHeapHardLimit"] / Megabyte}");
        Keep(32);
        Keep(120);

        SetLimit(256);
        Keep(120);

        SetLimit(64);
        Keep(140);

        kept.Clear();
        GC.Collect(2, GCCollectionMode.Aggressive, blocking: true, compacting: true);
        SetLimit(64);
        Keep(16);
        Keep(80);
    }
}
