// The file's name becomes the assembly's.
using System.Runtime.CompilerServices;
using System.Threading;

public static class Script
{
    [MethodImpl(MethodImplOptions.InternalCall)] static extern void UnderWay();

    static int catches;

    static void Main() { }
    public static void Sleep() { try { UnderWay(); Thread.Sleep(Timeout.Infinite); } catch { catches++; } }
    public static int Catches() => catches;
}
