// The classic marshaller. Its other end is the C library or an [UnmanagedCallersOnly] method, which sees the raw
// bytes, so that a mistake cannot cancel itself out.
using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Text;
using static System.Runtime.InteropServices.UnmanagedType;

record struct Point(int X, int Y);
record struct Tagged(bool Flag, char Letter, float Weight, float Height);
record struct RawTagged(int Flag, byte Letter, float Weight, float Height);
unsafe struct Floats { public fixed float Values[3]; }
record struct RawFloats(float A, float B, float C);

struct Record
{
    [MarshalAs(ByValTStr, SizeConst = 4)] public string Code;
    [MarshalAs(U1)] public bool Small;
    [MarshalAs(ByValArray, SizeConst = 2)] public short[] Numbers;
    [MarshalAs(ByValArray, SizeConst = 2)] public Tagged[] Tags;
    public DateTime When;
    public Plain Inner;
    public override string ToString() => $"{Code} {Small} {string.Join(",", Numbers)} {Tags[1]} {When:s} {Inner.A}";
}

[StructLayout(LayoutKind.Sequential, CharSet = CharSet.Unicode)]
struct Texts
{
    public string Wide;
    [MarshalAs(LPUTF8Str)] public string Narrow;
    [MarshalAs(BStr)] public string Counted;
    [MarshalAs(ByValTStr, SizeConst = 3)] public string Inline;
    [MarshalAs(ByValArray, SizeConst = 2, ArraySubType = LPStr)] public string[] Names;
    public Unary Function;
}

[StructLayout(LayoutKind.Sequential)] class Plain { public int A; }
[StructLayout(LayoutKind.Sequential)] class Longer : Plain { public bool B; }
[StructLayout(LayoutKind.Sequential)] class Flagged { public bool A; public char B; }
struct HoldsHandle { public Memory Handle; }
struct BadField { public int[] Items; }
delegate int Unary(int x);

class Memory() : SafeHandle(0, true)
{
    public override bool IsInvalid => handle == 0;
    protected override bool ReleaseHandle() { Console.WriteLine("released"); Marshal.FreeHGlobal(handle); return true; }
}

class Critical() : CriticalHandle(0)
{
    public override bool IsInvalid => handle == 0;
    protected override bool ReleaseHandle() { Marshal.FreeHGlobal(handle); return true; }
}

class Shouting(string suffix) : ICustomMarshaler
{
    public static ICustomMarshaler GetInstance(string cookie) { Console.WriteLine($"made {cookie}"); return new Shouting(cookie); }
    public nint MarshalManagedToNative(object o) => Marshal.StringToHGlobalAnsi(o + suffix);
    public object MarshalNativeToManaged(nint p) => Marshal.PtrToStringAnsi(p).ToUpperInvariant();
    public void CleanUpNativeData(nint p) { Console.WriteLine($"freeing {Marshal.PtrToStringAnsi(p)}"); Marshal.FreeHGlobal(p); }
    public void CleanUpManagedData(object o) => Console.WriteLine($"done with {o}");
    public int GetNativeDataSize() => -1;
}

static unsafe class Program
{
    const string C = "libc.so.6";

    // Reading what the marshaller sent.
    [DllImport(C, EntryPoint = "memcpy", CharSet = CharSet.Unicode)] static extern void Wide(byte[] to, string from, nint n);
    [DllImport(C, EntryPoint = "memcpy")] static extern void Read(byte[] to, bool[] from, nint n);
    [DllImport(C, EntryPoint = "memcpy")] static extern void Read(byte[] to, int[,] from, nint n);
    [DllImport(C, EntryPoint = "memcpy")] static extern void Read(byte[] to, in Record from, nint n);
    [DllImport(C, EntryPoint = "memcpy")] static extern void Read(byte[] to, Plain from, nint n);
    [DllImport(C, EntryPoint = "memcpy")] static extern void Read(byte[] to, [MarshalAs(LPStruct)] Guid from, nint n);
    [DllImport(C, EntryPoint = "memcpy")] static extern void Read(byte[] to, ref decimal from, nint n);
    [DllImport(C, EntryPoint = "memcpy")] static extern void Read(byte[] to, HandleRef from, nint n);
    [DllImport(C, EntryPoint = "memcpy")] static extern void Read(byte[] to, [In, Out] ArrayWithOffset from, nint n);
    [DllImport(C, EntryPoint = "memcpy")] static extern void Any(byte[] to, [MarshalAs(AsAny)] object from, nint n);

    // Seeing what comes back.
    [DllImport(C, EntryPoint = "memcpy")] static extern void Write(out Record to, byte[] from, nint n);
    [DllImport(C, EntryPoint = "memcpy")] static extern void Write(Point[] to, byte[] from, nint n);
    [DllImport(C, EntryPoint = "memcpy")] static extern void Write(char[] to, byte[] from, nint n);
    [DllImport(C, EntryPoint = "memcpy")] static extern void Write(Plain to, byte[] from, nint n);
    [DllImport(C, EntryPoint = "memcpy")] static extern void Write(Flagged to, byte[] from, nint n);
    [DllImport(C, EntryPoint = "memcpy")] static extern void Write([MarshalAs(LPWStr)] StringBuilder to, byte[] from, nint n);
    [DllImport(C, EntryPoint = "memcpy")] static extern void WriteOut([Out] char[] to, byte[] from, nint n);
    [DllImport(C, EntryPoint = "memcpy")] static extern void WriteOut([In, Out] Flagged to, byte[] from, nint n);
    [DllImport(C, EntryPoint = "memcpy")] static extern void WriteAny([In, Out, MarshalAs(AsAny)] object to, byte[] from, nint n);
    [DllImport(C, EntryPoint = "strdup")] static extern Flagged AsFlagged(string bytes);
    [DllImport(C)] static extern void qsort([In, Out] string[] items, nint count, nint size, Order order);
    delegate int Order(in string a, in string b);

    [DllImport(C)] static extern Memory strdup(string text);
    [DllImport(C, EntryPoint = "strdup")] static extern Critical CriticalCopy(string text);
    [DllImport(C)] static extern nint strlen(SafeHandle text);
    [DllImport(C)] static extern nint strlen(CriticalHandle text);
    [DllImport(C)] static extern nint strlen(string text);
    [DllImport(C)] static extern int posix_memalign(out Memory memory, nint alignment, nint size);
    [DllImport(C, EntryPoint = "getpid")] static extern void Ignore(ref Memory memory, ref HoldsHandle holder);
    [DllImport(C, EntryPoint = "getpid")] static extern void Ignore(Memory first, [MarshalAs(CustomMarshaler, MarshalTypeRef = typeof(Shouting), MarshalCookie = "!")] string second, Record third);
    [DllImport(C, EntryPoint = "strdup")] [return: MarshalAs(CustomMarshaler, MarshalTypeRef = typeof(Shouting), MarshalCookie = "?")]
    static extern string Shout([MarshalAs(CustomMarshaler, MarshalTypeRef = typeof(Shouting), MarshalCookie = "!")] string text);
    [DllImport(C, EntryPoint = "atoi", PreserveSig = false)] static extern void Check(string hresult);
    [DllImport(C, EntryPoint = "pthread_setcancelstate", PreserveSig = false)] static extern bool SwapCancelState(int state);

    static class Refused
    {
        [DllImport(C, EntryPoint = "getpid")] public static extern void Mismatch([MarshalAs(I8)] int x);
        [DllImport(C, EntryPoint = "getpid")] public static extern int[] ArrayResult();
        [DllImport(C, EntryPoint = "getpid")] public static extern void Jagged(int x, int[][] y);
        [DllImport(C, EntryPoint = "getpid")] public static extern void Generic(Func<int> x);
        [DllImport(C, EntryPoint = "getpid")] public static extern void Optional(int? x);
        [DllImport(C, EntryPoint = "getpid")] public static extern void Variant(object x);
        [DllImport(C, EntryPoint = "getpid")] public static extern void NoLayout(Random x);
        [DllImport(C, EntryPoint = "getpid")] public static extern void Automatic(DateTimeOffset x);
        [DllImport(C, EntryPoint = "getpid")] public static extern void Huge(Int128 x);
        [DllImport(C, EntryPoint = "getpid")] public static extern SafeHandle Abstract();
        [DllImport(C, EntryPoint = "getpid")] public static extern void Reference(ref HandleRef x);
        [DllImport(C, EntryPoint = "getpid")] public static extern void Field(BadField x);
    }

    static void Attempt(Action action)
    {
        try { action(); Console.WriteLine("no exception"); }
        catch (Exception e) { Console.WriteLine($"{e.GetType().Name}: {e.Message.Split('\n')[0]}"); }
    }

    static byte[] Show(int size, Action<byte[], nint> read)
    {
        var bytes = new byte[size];
        read(bytes, size);
        Console.WriteLine(Convert.ToHexString(bytes));
        return bytes;
    }

    static void Parameters()
    {
        var record = new Record { Code = "abcdef", Small = true, Numbers = [1, -2, 3], Tags = [default, new(true, 'z', 1, 2)], When = new(2020, 2, 3, 12, 0, 0), Inner = new() { A = 7 } };
        byte[] bytes = Show(Marshal.SizeOf<Record>(), (to, n) => Read(to, record, n));
        Write(out record, bytes, bytes.Length);
        Console.WriteLine(record);
        Show(6, (to, n) => Wide(to, "é€", n));
        Show(8, (to, n) => Read(to, [true, false], n));
        Show(8, (to, n) => Read(to, new[,] { { 1 }, { 2 } }, n));
        Show(8, (to, n) => Read(to, new Longer { A = 5, B = true }, n));
        Show(16, (to, n) => Read(to, new Guid("01020304-0506-0708-090a-0b0c0d0e0f10"), n));
        Show(16, (to, n) => { decimal d = -1.25m; Read(to, ref d, n); });
        Show(2, (to, n) => { fixed (byte* p = "hi"u8) Read(to, new HandleRef(to, (nint)p), n); });
        Show(2, (to, n) => Read(to, new ArrayWithOffset(new byte[] { 1, 2, 3 }, 1), n));
        foreach (object any in new object[] { "text", new StringBuilder("more"), new[] { 'a', 'b', 'c', 'd' }, new[] { true }, new short[] { 1, 2 }, new Flagged { A = true } })
            Show(4, (to, n) => Any(to, any, n));

        bytes = [65, 0, 66, 0, 67, 0, 0, 0];
        var (points, ignored, chars, plain, unchanged, flagged, builder, flags) = (new Point[1], "..".ToCharArray(), new char[3], new Plain(), new Flagged(), new Flagged(), new StringBuilder(4), new bool[2]);
        Write(points, bytes, 8);
        Write(ignored, bytes, 1);
        WriteOut(chars, bytes, 3);
        Write(plain, bytes, 1);
        Write(unchanged, bytes, 5);
        WriteOut(flagged, bytes, 5);
        Write(builder, bytes, 8);
        WriteAny(flags, bytes, 4);
        Console.WriteLine($"{points[0]} {ignored[0]} {chars[2]} {plain.A} {unchanged.A} {flagged.A} {flagged.B} {builder} {flags[0]} {flags[1]}");
        Console.WriteLine($"{AsFlagged("....xyz").B} {strlen(new string('€', 256))} {strlen(new string('€', 5000))}");

        string[] names = ["pear", null, "élan", "apple"];
        qsort(names, names.Length, sizeof(nint), (in a, in b) => { GC.Collect(0); return string.CompareOrdinal(a, b); });
        Console.WriteLine(string.Join(",", names));
        Console.WriteLine(Shout("hey") + Shout("you"));
        Attempt(() => Check("1"));
        Attempt(() => { try { Check("-2147024809"); } catch (ArgumentException e) { Console.WriteLine(e.HResult); } });
        Console.WriteLine($"{SwapCancelState(1)} {SwapCancelState(0)}");
    }

    static void Handles()
    {
        Memory text = strdup("four");
        using Critical critical = CriticalCopy("seven..");
        Console.WriteLine($"{strlen(text)} {strlen(critical)} {posix_memalign(out Memory aligned, 256, 8)} {aligned.DangerousGetHandle() % 256}");
        var (same, holder) = (text, new HoldsHandle { Handle = aligned });
        Ignore(ref same, ref holder);
        Console.WriteLine($"{same == text} {holder.Handle == aligned}");
        aligned.Dispose();
        // The third argument fails, so the first two must be given back.
        Attempt(() => Ignore(text, "second", new Record { Numbers = [1] }));
        text.Dispose();
        try { strlen(text); } catch (ObjectDisposedException) { Console.WriteLine("closed"); }
        try { strlen((SafeHandle)null); } catch (ArgumentNullException) { Console.WriteLine("null"); }
    }

    delegate Tagged Mix(Tagged a, [MarshalAs(U1)] bool b, Floats c, DateTime d);
    [UnmanagedCallersOnly]
    static RawTagged RawMix(RawTagged a, byte b, RawFloats c, double d) => new(a.Flag + 255, (byte)(a.Letter + b), a.Weight + c.A, c.C + (float)d);

    delegate void Produce([MarshalAs(LPArray, SizeParamIndex = 1)] out string[] items, out int count, ref string text);
    [UnmanagedCallersOnly]
    static void RawProduce(nint** items, int* count, nint* text)
    {
        *items = (nint*)Marshal.AllocCoTaskMem(16);
        ((*items)[0], (*items)[1], *count) = (*text, 0, 2);
        *text = Marshal.StringToCoTaskMemUTF8("replaced");
    }

    [UnmanagedFunctionPointer(CallingConvention.Cdecl, CharSet = CharSet.Unicode, SetLastError = true)]
    delegate string Listen(string a, char b, [In, Out, MarshalAs(LPArray, SizeParamIndex = 3)] int[] c, byte count, ref bool d, StringBuilder e, Flagged f);
    [UnmanagedFunctionPointer(CallingConvention.Cdecl, SetLastError = true)] delegate int Close(int descriptor);

    static T Wrap<T>(void* function) => Marshal.GetDelegateForFunctionPointer<T>((nint)function);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static nint PointerToShortLived(int n)
    {
        Unary add = x => x + n;
        nint pointer = Marshal.GetFunctionPointerForDelegate(add);
        if (((delegate* unmanaged<int, int>)pointer)(1) != n + 1) Console.WriteLine("wrong delegate");
        GC.KeepAlive(add);
        return pointer;
    }

    static void Delegates()
    {
        Floats floats = default;
        (floats.Values[0], floats.Values[2]) = (10, 30);
        Console.WriteLine(Wrap<Mix>((delegate* unmanaged<RawTagged, byte, RawFloats, double, RawTagged>)&RawMix)(new(true, 'a', 1, 2), true, floats, new(1900, 1, 1)));
        string text = "given";
        Wrap<Produce>((delegate* unmanaged<nint**, int*, nint*, void>)&RawProduce)(out string[] items, out _, ref text);
        Console.WriteLine($"{string.Join("|", items)} {text}");

        Mix mix = (a, b, c, d) => new(b, a.Letter, a.Height + c.Values[1], d.Day);
        Console.WriteLine(((delegate* unmanaged<RawTagged, byte, RawFloats, double, RawTagged>)Marshal.GetFunctionPointerForDelegate(mix))(new(0, 66, 1, 2), 9, new(3, 4, 5), 10));
        Listen listen = (string a, char b, int[] c, byte count, ref bool d, StringBuilder e, Flagged f) =>
        {
            (c[1], d, e[0]) = (c[0] + c.Length, !d, f.B);
            return a + b;
        };
        int* numbers = stackalloc int[] { 40, 0, 0, 'Q' };
        char* buffer = stackalloc char[] { 'x', 'y', '\0', '\0', '\0' };
        fixed (char* a = "caf")
        {
            nint result = ((delegate* unmanaged<char*, ushort, int*, byte, int*, char*, int*, nint>)Marshal.GetFunctionPointerForDelegate(listen))(a, 'é', numbers, 2, numbers + 2, buffer, numbers + 2);
            Console.WriteLine($"{Marshal.PtrToStringUni(result)} {numbers[1]} {numbers[2]} {new string(buffer)}");
        }
        Console.WriteLine(ReferenceEquals(Marshal.GetDelegateForFunctionPointer<Mix>(Marshal.GetFunctionPointerForDelegate(mix)), mix));
        GC.KeepAlive(listen);

        nint libc = NativeLibrary.Load(C), address = NativeLibrary.GetExport(libc, "close");
        Close close = Wrap<Close>((void*)address);
        Console.WriteLine($"{(close + close)(-1)} {Marshal.GetLastPInvokeError()} {close.Method.Name} {close.Target} {close == Wrap<Close>((void*)address)} {Marshal.GetFunctionPointerForDelegate(close) == address}");
        Console.WriteLine(((delegate* unmanaged<string, bool>)NativeLibrary.GetExport(libc, "atoi"))("256"));
        Attempt(() => Marshal.GetFunctionPointerForDelegate(new Func<int>(() => 1)));

        var pointers = new HashSet<nint>();
        for (int i = 0; i < 600; i++)
        {
            pointers.Add(PointerToShortLived(i));
            if (i % 50 != 0) continue;
            GC.Collect();
            GC.WaitForPendingFinalizers();
        }
        Console.WriteLine($"pointers are reused: {pointers.Count < 400}");
    }

    static void Structures()
    {
        var texts = new Texts { Wide = "é", Narrow = "é", Counted = "a\0b", Inline = "long", Names = ["x", null], Function = x => -x };
        var memory = (nint*)NativeMemory.AllocZeroed((nuint)Marshal.SizeOf<Texts>());
        Marshal.StructureToPtr(texts, (nint)memory, false);
        Marshal.StructureToPtr(texts, (nint)memory, true);
        Console.WriteLine($"{*(ushort*)memory[0]:X} {*(ushort*)memory[1]:X} {((int*)memory[2])[-1]} {memory[3]:X} {*(byte*)memory[4]} {memory[5]} {((delegate* unmanaged<int, int>)memory[6])(3)}");
        Texts copy = Marshal.PtrToStructure<Texts>((nint)memory);
        Console.WriteLine($"{copy.Wide} {copy.Narrow} {copy.Counted.Length} {copy.Inline} {string.Join("|", copy.Names)} {ReferenceEquals(copy.Function, texts.Function)}");
        Marshal.DestroyStructure<Texts>((nint)memory);
        Marshal.StructureToPtr(true, (nint)memory, false);
        Console.WriteLine($"{memory[0]} {memory[1]} {Marshal.PtrToStructure<Longer>((nint)memory).A}");
        Attempt(() => Marshal.SizeOf<BadField>());
        Attempt(() => Marshal.StructureToPtr(new HoldsHandle { Handle = new() }, (nint)memory, false));
    }

    static void Main()
    {
        Parameters();
        Handles();
        Delegates();
        Structures();
        foreach (string name in "Mismatch ArrayResult Jagged Generic Optional Variant NoLayout Automatic Huge Abstract Reference Field".Split(' '))
            Attempt(() => Marshal.Prelink(typeof(Refused).GetMethod(name)));
        Attempt(() => Refused.Mismatch(1));
    }
}
