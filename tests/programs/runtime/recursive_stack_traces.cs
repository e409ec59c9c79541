// A trace keeps every frame of a recursive method, whether filters look at it on the way or handlers rethrow it.
using System;
using System.Diagnostics;
using System.Runtime.CompilerServices;
using System.Runtime.ExceptionServices;

static class Program
{
    static bool Decline(Exception e) => e.Message.Length == 0;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Filtered(int depth)
    {
        try { return depth == 0 ? throw new Exception("x") : Filtered(depth - 1) + 1; }
        catch (Exception e) when (Decline(e)) { return 0; }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Rethrown(int depth)
    {
        try { return depth == 0 ? throw new Exception("x") : Rethrown(depth - 1) + 1; }
        catch { throw; }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Dispatched(int depth)
    {
        ExceptionDispatchInfo failure;
        try { return depth == 0 ? throw new Exception("x") : Dispatched(depth - 1) + 1; }
        catch (Exception e) { failure = ExceptionDispatchInfo.Capture(e); }
        failure.Throw();
        return 0;
    }

    static void Main()
    {
        foreach (var recurse in new Func<int, int>[] { Filtered, Rethrown, Dispatched })
        {
            try { recurse(3); }
            catch (Exception e) { Console.WriteLine(new StackTrace(e)); }
        }
    }
}
