using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Text;

[assembly: TypeForwardedTo(typeof(Version))]

[StructLayout(LayoutKind.Sequential, Pack = 2, CharSet = CharSet.Unicode)]
struct Record
{
    [MarshalAs(UnmanagedType.ByValTStr, SizeConst = 8)] public string Name;
    [MarshalAs(UnmanagedType.ByValArray, SizeConst = 3)] public Point[] Corners;
    public bool IsSet;
}

struct Point { public float X; public long Y; }
[StructLayout(LayoutKind.Sequential)] class Boxed { public Point Inner; public char Letter; }
delegate int Compare(string a, ref Point b);

static unsafe class Native
{
    static void Main() { }

    [DllImport("libc", SetLastError = true)]
    static extern Point Plain(Point p, int* q, double d);

    [DllImport("libc")]
    static extern string Texts([MarshalAs(UnmanagedType.LPWStr)] string a, StringBuilder b, out string c);

    [DllImport("libc", PreserveSig = false)]
    static extern int Records(ref Record r, Boxed b, [MarshalAs(UnmanagedType.LPArray, SizeParamIndex = 3)] bool[] a, int n);

    [DllImport("libc")]
    static extern Compare Others(Compare c, SafeHandle h, decimal d);

    [UnmanagedCallersOnly]
    static int Callback(Point p) => (int)p.Y;

    static nint Address() => (nint)(delegate* unmanaged<Point, int>)&Callback;
}
