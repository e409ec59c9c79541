// Thread-safe code on one thread: monitors, Lock, interlocked counters and thread statics.
using System;
using System.Threading;

sealed class Account
{
    readonly Lock gate = new();
    long balance;

    public long Add(long amount)
    {
        lock (gate)
            return balance += amount;
    }
}

static class Program
{
    const int Transfers = 400_000;

    static readonly int[] choices = new Lcg(37).Ints(1024, 64);
    static readonly ThreadLocal<int[]> tallies = new(() => new int[1]);
    static int transfers;

    [ThreadStatic] static long lastBalance;

    static long Transfer(Account from, Account to, long amount)
    {
        lock (from)
        {
            from.Add(-amount);
            lastBalance = to.Add(amount);
        }
        tallies.Value[0]++;
        return Interlocked.Increment(ref transfers);
    }

    static long Run()
    {
        var accounts = new Account[64];
        for (int i = 0; i < accounts.Length; i++)
            accounts[i] = new Account();
        tallies.Value[0] = transfers = 0;

        long checksum = 0;
        for (int i = 0; i < Transfers; i++)
            checksum += Transfer(accounts[choices[i % 1024]], accounts[i % 64], i & 15) + lastBalance;
        return checksum + tallies.Value[0];
    }

    static int Main() => Harness.Measure(Run);
}
