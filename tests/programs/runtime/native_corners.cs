// Corners of the marshaller: layouts, what is pinned, odd BSTRs, LCIDs, HRESULTs and custom queries.
using System;
using System.Collections;
using System.Linq;
using System.Numerics;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

[StructLayout(LayoutKind.Explicit)] class Header { [FieldOffset(0)] public int Length; [FieldOffset(4)] public byte Kind; }
[StructLayout(LayoutKind.Explicit)] class Flagged { [FieldOffset(0)] public long Length; [FieldOffset(8)] public bool Kind; }
[StructLayout(LayoutKind.Explicit, Size = 7)] class Sized { [FieldOffset(0)] public int Length; }
[StructLayout(LayoutKind.Explicit)] class EmptyExplicit;
[StructLayout(LayoutKind.Sequential)] class Plain { public int Length; public byte Kind; }
[StructLayout(LayoutKind.Sequential)] class AfterHeader : Header { public byte Last; }
[StructLayout(LayoutKind.Sequential)] class IntAfterHeader : Header { public int Last; }
[StructLayout(LayoutKind.Sequential)] class BoolAfterHeader : Header { public bool Last; }
[StructLayout(LayoutKind.Sequential)] class AfterFlagged : Flagged { public byte Last; }
[StructLayout(LayoutKind.Sequential)] class AfterSized : Sized { public byte Last; }
[StructLayout(LayoutKind.Sequential)] class AfterEmpty : EmptyExplicit { public byte Last; }
[StructLayout(LayoutKind.Sequential)] class AfterPlain : Plain { public byte Last; }
[StructLayout(LayoutKind.Explicit)] class ExplicitAfterHeader : Header { [FieldOffset(0)] public byte Last; }
[StructLayout(LayoutKind.Explicit)] class ExplicitAfterPlain : Plain { [FieldOffset(2)] public byte Last; }
[StructLayout(LayoutKind.Explicit)] class ExplicitAfterFlagged : Flagged { [FieldOffset(2)] public byte Last; }
[StructLayout(LayoutKind.Explicit)] struct ExplicitStruct { [FieldOffset(0)] public int Length; [FieldOffset(4)] public byte Last; }
struct HoldsHeader { public byte First; public Header Header; public byte Last; }
[StructLayout(LayoutKind.Sequential, Size = 12)] struct Twelve { public nint A; public uint B; }
[StructLayout(LayoutKind.Sequential, Size = 12)] struct TwelveFlagged { public nint A; public bool B; }
[InlineArray(3)] struct Three { public Twelve Item; }
[InlineArray(3)] struct ThreeFlagged { public TwelveFlagged Item; }
struct AfterThree { public Three Items; public byte Last; }
struct AfterTwelve { public Twelve Item; public byte Last; }
struct FixedTwelves { [MarshalAs(UnmanagedType.ByValArray, SizeConst = 3)] public Twelve[] Items; public byte Last; }
struct Grid { [MarshalAs(UnmanagedType.ByValArray, SizeConst = 4)] public int[,] Cells; }
struct Pair { public int A, B; }
struct One { public int A; }
struct Nothing;
struct NothingThenFloat { public Nothing Nothing; public float Value; }
struct Named { [MarshalAs(UnmanagedType.BStr)] public string Name; }

sealed class Counting : ICustomMarshaler
{
    public static ICustomMarshaler GetInstance(string cookie) { Console.Write($"made[{cookie}] "); return new Counting(); }
    public nint MarshalManagedToNative(object value) => 5;
    public object MarshalNativeToManaged(nint value) => null;
    public void CleanUpManagedData(object value) { }
    public void CleanUpNativeData(nint value) { }
    public int GetNativeDataSize() => -1;
}

sealed unsafe class Wrappers : ComWrappers
{
    public static readonly Guid Listed = new("11111111-0000-0000-0000-000000000000");

    protected override ComInterfaceEntry* ComputeVtables(object instance, CreateComInterfaceFlags flags, out int count)
    {
        var vtable = (nint*)NativeMemory.Alloc(3, 8);
        GetIUnknownImpl(out vtable[0], out vtable[1], out vtable[2]);
        var entry = (ComInterfaceEntry*)NativeMemory.Alloc((nuint)sizeof(ComInterfaceEntry));
        *entry = new() { IID = Listed, Vtable = (nint)vtable };
        count = 1;
        return entry;
    }

    protected override object CreateObject(nint external, CreateObjectFlags flags) => null;
    protected override void ReleaseObjects(IEnumerable objects) { }
}

sealed class Answering(Func<CustomQueryInterfaceResult> answer) : ICustomQueryInterface
{
    public CustomQueryInterfaceResult GetInterface(ref Guid id, out nint result)
    {
        Console.Write("asked ");
        GC.Collect();
        result = 42;
        return answer();
    }
}

static unsafe class Program
{
    const string C = "libc.so.6";

    [DllImport(C)] static extern nint memset(decimal[] to, int value, nint count);
    [DllImport(C)] static extern nint memset(Guid[] to, int value, nint count);
    [DllImport(C)] static extern nint memset(Pair[] to, int value, nint count);
    [DllImport(C)] static extern nint memset(One[] to, int value, nint count);
    [DllImport(C)] static extern nint memset(Half[] to, int value, nint count);
    [DllImport(C)] static extern nint memset(Int128[] to, int value, nint count);
    [DllImport(C)] static extern nint memset(Vector2[] to, int value, nint count);
    [DllImport(C)] static extern nint memset(TimeSpan[] to, int value, nint count);
    [DllImport(C)] static extern nint memset(DayOfWeek[] to, int value, nint count);
    [DllImport(C)] static extern nint memset(CLong[] to, int value, nint count);
    [DllImport(C)] static extern nint memset(decimal[,] to, int value, nint count);
    [DllImport(C, EntryPoint = "memset")]
    static extern nint FillAsStructs([MarshalAs(UnmanagedType.LPArray, ArraySubType = UnmanagedType.Struct)] decimal[] to, int value, nint count);
    [DllImport(C)] static extern nint memset(ref decimal to, int value, nint count);

    [DllImport(C, EntryPoint = "labs"), LCIDConversion(0)] static extern long LcidFirst(long ignored);
    [DllImport(C, EntryPoint = "ldiv"), LCIDConversion(1)] static extern long LcidLast(long dividend);
    [DllImport(C, EntryPoint = "labs"), LCIDConversion(2)] static extern long LcidBeyond(long ignored);
    [DllImport(C, EntryPoint = "abs")] static extern int BitsOf(Half value);
    [DllImport(C, EntryPoint = "labs")] static extern long AfterFloats(NothingThenFloat ignored, long value);

    [DllImport(C, EntryPoint = "labs")]
    static extern long Custom([MarshalAs(UnmanagedType.CustomMarshaler, MarshalTypeRef = typeof(Counting), MarshalCookie = "a")] object value);
    [DllImport(C, EntryPoint = "labs")]
    static extern long SameCookie([MarshalAs(UnmanagedType.CustomMarshaler, MarshalTypeRef = typeof(Counting), MarshalCookie = "a")] string value);
    [DllImport(C, EntryPoint = "labs")]
    static extern long OtherSpelling([MarshalAs(UnmanagedType.CustomMarshaler, MarshalType = "Counting, native_corners", MarshalCookie = "a")] object value);
    [DllImport(C, EntryPoint = "labs")]
    static extern long OtherCookie([MarshalAs(UnmanagedType.CustomMarshaler, MarshalTypeRef = typeof(Counting), MarshalCookie = "b")] object value);

    delegate void TakesList(System.Collections.Generic.List<int> list);
    delegate void TakesHandle(SafeHandle handle);
    [return: MarshalAs(UnmanagedType.BStr)] delegate string Echo([MarshalAs(UnmanagedType.BStr)] string text);

    static void Try(string name, Func<object> action)
    {
        Console.Write(name + ": ");
        try { Console.WriteLine(action()); }
        catch (Exception exception) { Console.WriteLine(exception.GetType().Name); }
    }

    static void Layouts()
    {
        Type[] types = [typeof(Header), typeof(Flagged), typeof(Sized), typeof(EmptyExplicit), typeof(AfterHeader), typeof(IntAfterHeader),
            typeof(BoolAfterHeader), typeof(AfterFlagged), typeof(AfterSized), typeof(AfterEmpty), typeof(AfterPlain), typeof(ExplicitAfterHeader),
            typeof(ExplicitAfterPlain), typeof(ExplicitAfterFlagged), typeof(ExplicitStruct), typeof(HoldsHeader), typeof(Twelve), typeof(Three),
            typeof(ThreeFlagged), typeof(AfterThree), typeof(AfterTwelve), typeof(FixedTwelves), typeof(Grid)];
        foreach (Type type in types)
            Try(type.Name, () => $"{Marshal.SizeOf(type)} {(type.GetField("Last") is null ? "" : Marshal.OffsetOf(type, "Last"))}");

        byte[] bytes = new byte[48];
        string Written(object value)
        {
            Array.Clear(bytes);
            fixed (byte* start = bytes) Marshal.StructureToPtr(value, (nint)start, false);
            return Convert.ToHexString(bytes, 0, Marshal.SizeOf(value.GetType()));
        }
        Try("grid out", () => Written(new Grid { Cells = new[,] { { 1, 2 }, { 3, 4 } } }));
        Try("grid in", () => { fixed (byte* start = bytes) return Marshal.PtrToStructure<Grid>((nint)start).Cells.GetType(); });
        Try("after header", () => Written(new AfterHeader { Length = 1, Kind = 2, Last = 3 }));
        Try("after plain", () => Written(new AfterPlain { Length = 1, Kind = 2, Last = 3 }));
        Try("bool after header", () => Written(new BoolAfterHeader { Length = 1, Kind = 2, Last = true }));
        ThreeFlagged three = default;
        three[1].A = 7;
        Try("three flagged", () => Written(three));
    }

    static void Pinning()
    {
        static void Show<T>(Func<T[], int, nint, nint> fill) where T : unmanaged
        {
            T[] items = new T[2];
            fill(items, 1, 1);
            Console.WriteLine($"{typeof(T).Name}[] sees the write: {MemoryMarshal.AsBytes(items.AsSpan())[0] == 1}");
        }
        Show<decimal>(memset);
        Show<decimal>(FillAsStructs);
        Show<Guid>(memset);
        Show<Pair>(memset);
        Show<One>(memset);
        Show<Half>(memset);
        Show<Int128>(memset);
        Show<Vector2>(memset);
        Show<TimeSpan>(memset);
        Show<DayOfWeek>(memset);
        Show<CLong>(memset);
        decimal[,] table = { { 5, 6 } };
        memset(table, 0, 16);
        decimal single = 5;
        memset(ref single, 0, 16);
        Console.WriteLine($"{table[0, 0]} {table[0, 1]} {single}");
    }

    static void OddBstrs()
    {
        static nint NewBstr(ReadOnlySpan<byte> bytes)
        {
            nint text = Marshal.StringToBSTR("four");
            bytes.CopyTo(new Span<byte>((void*)text, 8));
            ((int*)text)[-1] = bytes.Length;
            return text;
        }
        static string BytesOf(nint text) => Convert.ToHexString(new ReadOnlySpan<byte>((void*)text, ((int*)text)[-1]));

        Echo echo = text => { GC.Collect(); Console.Write($"[{text}] "); return text; };
        var call = (delegate* unmanaged<nint, nint>)Marshal.GetFunctionPointerForDelegate(echo);
        foreach (byte[] bytes in (byte[][])[[65, 0, 66], [9], [], [65, 0], [65, 0, 0]]) Console.WriteLine(BytesOf(call(NewBstr(bytes))));
        GC.KeepAlive(echo);

        nint field = NewBstr([65, 0, 7]);
        Marshal.StructureToPtr(Marshal.PtrToStructure<Named>((nint)(&field)), (nint)(&field), true);
        Console.WriteLine(BytesOf(field));
    }

    static void Queries()
    {
        Func<CustomQueryInterfaceResult>[] answers = [() => CustomQueryInterfaceResult.Handled, () => CustomQueryInterfaceResult.NotHandled,
            () => CustomQueryInterfaceResult.Failed, () => throw new InvalidOperationException()];
        foreach (object instance in answers.Select(answer => new Answering(answer)).Append(new object()))
        {
            nint unknown = new Wrappers().GetOrCreateComInterfaceForObject(instance, CreateComInterfaceFlags.None);
            foreach (Guid id in (Guid[])[Wrappers.Listed, Guid.Empty, new("00000000-0000-0000-C000-000000000046")])
            {
                int status = Marshal.QueryInterface(unknown, id, out nint found);
                Console.Write($"{status:X} {(status != 0 ? "" : found == 42 ? "custom" : "own")}, ");
            }
            Console.WriteLine(Marshal.AddRef(unknown));
        }
    }

    static object SharedMarshaler()
    {
        var assembly = new PersistedAssemblyBuilder(new("other"), typeof(object).Assembly);
        TypeBuilder type = assembly.DefineDynamicModule("other").DefineType("Other");
        MethodBuilder method = type.DefinePInvokeMethod("labs", C, MethodAttributes.Public | MethodAttributes.Static, CallingConventions.Standard,
            typeof(long), [typeof(object)], CallingConvention.Cdecl, CharSet.Ansi);
        method.SetImplementationFlags(MethodImplAttributes.PreserveSig);
        Type attribute = typeof(MarshalAsAttribute);
        method.DefineParameter(1, ParameterAttributes.None, "value").SetCustomAttribute(new(attribute.GetConstructor([typeof(UnmanagedType)]),
            [UnmanagedType.CustomMarshaler], [attribute.GetField("MarshalType"), attribute.GetField("MarshalCookie")], ["Counting, native_corners", "a"]));
        type.CreateType();
        var file = new System.IO.MemoryStream();
        assembly.Save(file);
        return Assembly.Load(file.ToArray()).GetType("Other").GetMethod("labs").Invoke(null, [""]);
    }

    static void Main()
    {
        Layouts();
        Pinning();
        OddBstrs();
        Queries();

        Try("LCID first", () => LcidFirst(5));
        Try("LCID last", () => LcidLast(1270));
        Try("LCID beyond", () => LcidBeyond(5));
        Try("Half", () => BitsOf((Half)1));
        if (RuntimeInformation.ProcessArchitecture == Architecture.X64 && AfterFloats(default, 7) != 7) Console.WriteLine("an empty field took a register");
        Try("marshalers", () => Custom("") + Custom("") + SameCookie("") + OtherSpelling("") + OtherCookie(""));

        Try("another assembly's", SharedMarshaler);

        nint function = NativeLibrary.GetExport(NativeLibrary.Load(C), "labs");
        Try("bad delegate", () => Marshal.GetDelegateForFunctionPointer<TakesList>(function).GetType());
        Try("bad callback", () => Marshal.GetFunctionPointerForDelegate<TakesList>(_ => { }) != 0);
        Try("handle callback", () => Marshal.GetFunctionPointerForDelegate<TakesHandle>(_ => { }) != 0);

        foreach (uint error in (uint[])[0x80004005, 0x80004004, 0x80040154, 0x800A0006, 0x80131509, 0x80070057, 0x8000211D, 0x80131525, 0x80131530, 0x80131534, 0x80131542, 0x80131604])
        {
            Exception exception = Marshal.GetExceptionForHR((int)error);
            Console.WriteLine($"{exception.GetType().Name} {exception.HResult:X} {exception.Message}");
        }
        // The sentences are our own, so only their presence is compared.
        foreach (uint error in (uint[])[0x80070003, 0x80070006, 0x80070070, 0x800705B4, 0x801311E6, 0x80131040, 0x8000FFFF])
        {
            Exception exception = Marshal.GetExceptionForHR((int)error);
            Console.WriteLine($"{exception.GetType().Name} {exception.HResult:X} is explained: {!exception.Message.StartsWith("Error 21")}");
        }
    }
}
