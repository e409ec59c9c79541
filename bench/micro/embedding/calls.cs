// What the embedding benchmarks call. Each runtime gets the quickest form that it has for a call that may block.
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

static class OnHunch
{
    static void Main() { }

    static int Add(int a, int b) => a + b;

    [MethodImpl(MethodImplOptions.InternalCall)] static extern int HostAdd(int a, int b);

    static int CallHost(int count)
    {
        int sum = 0;
        for (int i = 0; i < count; i++) sum = HostAdd(sum, 1);
        return sum;
    }
}

static unsafe class OnCoreClr
{
    [UnmanagedCallersOnly] static int Add(int a, int b) => a + b;

    [UnmanagedCallersOnly] static int CallHost(delegate* unmanaged<int, int, int> add, int count) => Loop(add, count);

    static int Loop(delegate* unmanaged<int, int, int> add, int count)
    {
        int sum = 0;
        for (int i = 0; i < count; i++) sum = add(sum, 1);
        return sum;
    }
}
