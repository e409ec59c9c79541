using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;

static unsafe class Pointers
{
    static volatile int flag;

    static void Main() { }

    static int Pinned(byte[] a, string s, int n)
    {
        int* room = stackalloc int[] { 1, 2, n };
        fixed (byte* p = a) fixed (char* q = s) return p[n] + *q + room[flag] + sizeof(Guid);
    }

    static long Indirect(delegate*<int, Guid, long> f, delegate* unmanaged<float, Guid, int> g) => f(g(1, default), default);

    static int Reinterpret(ref long a, object o, Guid g) =>
        Unsafe.As<long, int>(ref Unsafe.Add(ref a, 2)) + Unsafe.As<string>(o).Length + Unsafe.SizeOf<Guid>() +
        (int)Unsafe.BitCast<long, double>(a) + Unsafe.ReadUnaligned<short>(&g) + Unsafe.Unbox<int>(o);

    static object Atomics(ref int a, ref object o, long[] all)
    {
        Volatile.Write(ref a, Interlocked.Add(ref a, 2));
        Unsafe.CopyBlock(ref *(byte*)a, ref Unsafe.As<long, byte>(ref MemoryMarshal.GetArrayDataReference(all)), 12);
        return RuntimeHelpers.IsReferenceOrContainsReferences<Guid>() ? o.GetType() : Interlocked.Exchange(ref o, all);
    }

    static bool Spans(Span<int> a, string s, DayOfWeek d) => a.Slice(1)[0] == s[2] || s == "ab" || d.HasFlag(DayOfWeek.Friday);

    [UnsafeAccessor(UnsafeAccessorKind.Field, Name = "_message")]
    static extern ref string Message(Exception e);

    [UnsafeAccessor(UnsafeAccessorKind.Constructor)]
    static extern Version Make(int major, int minor);
}
