// Spends its time in an inlined method that has no safepoint, and behind a call whose guess misses.
using System;
using System.Runtime.CompilerServices;
using System.Threading;

abstract class Stove { public abstract ulong Heat(ulong state); }
sealed class Usual : Stove { public override ulong Heat(ulong state) => state + 1; }

sealed class Rare<T> : Stove
{
    public override ulong Heat(ulong state)
    {
        for (int i = 0; i < 60000; i++) state = Burning.Stir(state);
        return state;
    }
}

static class Burning
{
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static ulong Stir(ulong state)
    {
        state = (state ^ state >> 30) * 0xBF58476D1CE4E5B9;
        state = (state ^ state >> 27) * 0x94D049BB133111EB;
        return (state ^ state >> 31) * 0xD6E8FEB86659FD93;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static ulong Cook(Stove stove, ulong state) => stove.Heat(state) + 1;

    static void Doze() => Thread.Sleep(Timeout.Infinite);

    static void Main()
    {
        new Thread(Doze) { IsBackground = true }.Start();
        Stove usual = new Usual(), rare = new Rare<int>();
        ulong state = 1;
        for (int i = 0; i < 10000; i++) state = Cook(usual, state);
        // Too few misses for the guess to go stale.
        for (int i = 0; i < 1000; i++) state = Cook(rare, state);
        Console.WriteLine(state != 0);
    }
}
