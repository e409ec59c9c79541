// Marshal.SizeOf and OffsetOf, which describe a type as C sees it, and the copying of blittable structures.
using System;
using System.Runtime.InteropServices;

struct Empty { }
struct Plain { public byte A; public long B; public short C; }
[StructLayout(LayoutKind.Sequential, Pack = 2)] struct Packed { public byte A; public long B; public byte C; }
[StructLayout(LayoutKind.Sequential, Size = 21)] struct Sized { public int A, B; }
[StructLayout(LayoutKind.Explicit)] struct Union { [FieldOffset(2)] public int A; [FieldOffset(3)] public byte B; }
struct Flags { public bool A; [MarshalAs(UnmanagedType.U1)] public bool B; public char C; public DayOfWeek D; }
[StructLayout(LayoutKind.Sequential, CharSet = CharSet.Unicode)]
struct Wide { public char A; [MarshalAs(UnmanagedType.ByValTStr, SizeConst = 5)] public string B; public string C; }
struct Nested { public byte A; [MarshalAs(UnmanagedType.ByValArray, SizeConst = 3)] public Flags[] B; public Action C; }
struct Library { public byte A; public decimal B; public Guid C; public DateTime D; public Int128 E; }
[StructLayout(LayoutKind.Sequential)] class Base { public int A; }
[StructLayout(LayoutKind.Sequential)] class Derived : Base { public double B; }
class Automatic { public int A; }
struct Opaque { public Automatic A; }

static unsafe class Program
{
    static void Main()
    {
        foreach (Type type in new[] { typeof(Empty), typeof(Plain), typeof(Packed), typeof(Sized), typeof(Union),
            typeof(Flags), typeof(Wide), typeof(Nested), typeof(Library), typeof(Derived), typeof(Automatic),
            typeof(Opaque), typeof(bool), typeof(char), typeof(int*), typeof(string), typeof(DayOfWeek) })
        {
            try
            {
                Console.Write($"{type.Name}: {Marshal.SizeOf(type)}");
                foreach (string name in new[] { "A", "B", "C", "D", "E" })
                    if (type.GetField(name) != null) Console.Write($" {name}@{Marshal.OffsetOf(type, name)}");
                Console.WriteLine();
            }
            catch (ArgumentException e) { Console.WriteLine(e.Message); }
        }

        byte* memory = stackalloc byte[24];
        Marshal.StructureToPtr(new Plain { A = 1, B = 2, C = 3 }, (nint)memory, false);
        memory[8] += 40;
        Console.WriteLine(Marshal.PtrToStructure<Plain>((nint)memory).B);
        foreach (uint error in new[] { 0x80004001, 0x80070057, 0x80131509, 0x81234567 })
        {
            Exception e = Marshal.GetExceptionForHR((int)error);
            Console.WriteLine($"{e.GetType().Name} {e.HResult:X}");
        }
    }
}
