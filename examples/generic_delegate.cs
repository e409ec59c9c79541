// Two hot loops that call generic methods through delegates. Neither loop can know its target, so Hunch watches
// the calls, guesses Relay.Id<int> and Relay.Id<string>, and inlines each behind a check of the guess.
using System;
using System.Diagnostics;
using System.Runtime.CompilerServices;

class Relay
{
    public T Id<T>(T value) => value;
}

static class Program
{
    const int CallsPerRound = 100_000;
    const int Rounds = 1_000;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long SumNumbers(Func<int, int> function)
    {
        long sum = 0;
        for (int i = 0; i < CallsPerRound; i++)
            sum += function(i);
        return sum;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long SumLengths(Func<string, string> function, string word)
    {
        long sum = 0;
        for (int i = 0; i < CallsPerRound; i++)
            sum += function(word).Length;
        return sum;
    }

    static void Time(string title, Func<long> round)
    {
        long sum = 0;
        long start = Stopwatch.GetTimestamp();
        for (int i = 0; i < Rounds; i++)
            sum += round();
        double milliseconds = Stopwatch.GetElapsedTime(start).TotalMilliseconds;
        Console.WriteLine($"  {title,-18}{Rounds * CallsPerRound:N0} calls in {milliseconds,4:F0} ms (sum {sum})");
    }

    static void Main()
    {
        var relay = new Relay();
        Time("Relay.Id<int>", () => SumNumbers(relay.Id<int>));
        Time("Relay.Id<string>", () => SumLengths(relay.Id<string>, "hunch"));
    }
}
