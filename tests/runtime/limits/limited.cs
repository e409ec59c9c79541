// Programs for a process that the system holds to some limit.
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;

static unsafe class Program
{
    static void Main(string[] args) => typeof(Program).GetMethod(args[0]).Invoke(null, null);

    // Fills the heap with large objects and then with small ones. Each must get most of what the other had.
    public static void FillTwice()
    {
        foreach (int size in new[] { 1 << 20, 1000, 1 << 20 }) Console.WriteLine(Fill(size) >> 20);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Fill(int size)
    {
        var kept = new LinkedList<byte[]>();
        try { while (true) kept.AddLast(new byte[size]); }
        catch (OutOfMemoryException) { }
        long total = (long)kept.Count * size;
        kept.Clear();
        return total;
    }

    // Long-lived pinned buffers, as a server's connections have, between larger temporary arrays.
    public static void PinBetweenTemporaries()
    {
        var pins = new GCHandle[4000];
        long sum = 0;
        for (int i = 0; i < pins.Length; i++)
        {
            pins[i] = GCHandle.Alloc(new byte[4096], GCHandleType.Pinned);
            for (int j = 0; j < 20; j++) sum += Use(new byte[j % 2 == 0 ? 80000 : 3000]);
        }
        Console.WriteLine($"{sum} {long.Parse(Status("VmHWM")) >> 10}");
    }

    [MethodImpl(MethodImplOptions.NoInlining)] static int Use(byte[] bytes) => bytes.Length;

    static string Status(string key) => File.ReadLines("/proc/self/status").First(line => line.StartsWith(key)).Split(' ', StringSplitOptions.RemoveEmptyEntries)[1];

    // In megabytes: the mappings that can be read, have been written to and are not marked to be left out.
    public static void SizeOfCoreDump()
    {
        long total = 0, size = 0;
        bool isWritten = false;
        foreach (string[] words in File.ReadAllLines("/proc/self/smaps").Select(line => line.Split(' ', StringSplitOptions.RemoveEmptyEntries)))
        {
            if (words[0] == "Size:") size = long.Parse(words[1]);
            if (words[0] == "Anonymous:") isWritten = words[1] != "0";
            if (words[0] == "VmFlags:" && !words.Contains("dd") && (isWritten || words.Contains("sh"))) total += size;
        }
        Console.WriteLine(total >> 10);
    }

    public static void CollectWhileThreadsCallOut()
    {
        var threads = Enumerable.Range(0, 3).Select(_ => new Thread(() =>
        {
            for (int i = 0; i < 20_000; i++)
            {
                var pair = new[] { new string('x', i % 50), "end" };
                if (abs(-i) != i || pair[0].Length != i % 50 || pair[1] != "end") Console.WriteLine("damaged");
            }
        })).ToList();
        threads.ForEach(thread => thread.Start());
        for (int i = 0; i < 20; i++) { GC.Collect(); Interlocked.MemoryBarrierProcessWide(); }
        threads.ForEach(thread => thread.Join());
        Console.WriteLine("done");
    }

    // With no native memory, a filter is first run, an exception is thrown through many frames, and the heap is collected.
    public static void Starve()
    {
        var live = Enumerable.Range(0, 20_000).Select(i => GCHandle.Alloc(new int[] { i })).ToArray();
        var thrown = new InvalidOperationException();
        Throw(0, null);
        try { Throw(0, thrown); } catch (InvalidOperationException) { }
        Filtered(null);
        Console.WriteLine(Starving(thrown, really: false) + " " + Starving(thrown, really: true));
        Console.WriteLine(live.Sum(handle => (long)((int[])handle.Target)[0]));
    }

    static int cleanups;
    static void Throw(int depth, Exception e) { try { if (depth > 0) Throw(depth - 1, e); else if (e != null) throw e; } finally { cleanups++; } }
    static bool Filtered(Exception e) { try { Throw(e == null ? 0 : 20, e); return false; } catch (Exception caught) when (caught == e) { return true; } }

    static string Starving(Exception thrown, bool really)
    {
        ulong* usual = stackalloc ulong[2], none = stackalloc ulong[2];
        getrlimit(9, usual);
        (none[0], none[1]) = (really ? 1 << 20 : usual[0], usual[1]);
        setrlimit(9, none);
        void** taken = null;
        for (nint size = 1 << 16; size >= 8; size -= size > 1024 ? size / 8 : 8)
            for (void** block; (really || taken == null) && (block = (void**)malloc(size)) != null; taken = block) *block = taken;
        cleanups = 0;
        bool wasCaught = Filtered(really ? thrown : null);
        GC.Collect();
        setrlimit(9, usual);
        for (void** next; taken != null; taken = next) { next = (void**)*taken; free(taken); }
        return $"{wasCaught}:{cleanups}";
    }

    public static void ExitFromHandler()
    {
        AppDomain.CurrentDomain.ProcessExit += (_, _) => { Console.WriteLine("handler"); Environment.Exit(7); };
        Environment.Exit(5);
    }

    // Gives a native an object whose field holds the wrong class.
    public static void Mistype()
    {
        var error = new Exception();
        Unsafe.As<string, object>(ref MessageOf(error)) = new object();
        lock (error) Console.WriteLine(RuntimeHelpers.GetHashCode(error) != 0);
    }

    [UnsafeAccessor(UnsafeAccessorKind.Field, Name = "_message")] static extern ref string MessageOf(Exception error);

    static readonly nint self = NativeLibrary.GetMainProgramHandle();
    static readonly delegate* unmanaged<nint, void*> malloc = (delegate* unmanaged<nint, void*>)NativeLibrary.GetExport(self, "malloc");
    static readonly delegate* unmanaged<void*, void> free = (delegate* unmanaged<void*, void>)NativeLibrary.GetExport(self, "free");
    [DllImport("libc")] static extern int abs(int value);
    [DllImport("libc")] static extern int getrlimit(int resource, ulong* limits);
    [DllImport("libc")] static extern int setrlimit(int resource, ulong* limits);
}
