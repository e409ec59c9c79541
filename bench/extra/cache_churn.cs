// A large old heap: a cache of about 50 MB whose entries are replaced at random, among short-lived garbage.
using System.Collections.Generic;

sealed class Entry(int key, int version)
{
    public readonly string Name = new((char)('a' + key % 26), 8 + version % 16);
    public readonly int[] Values = new int[4 + (key + version) % 16];
}

static class Program
{
    const int Entries = 300_000;
    const int Requests = 150_000;

    static readonly Dictionary<int, Entry> cache = new(Entries);
    static readonly Lcg random = new(35);
    static Entry reply;

    static long Run()
    {
        long checksum = 0;
        for (int request = 0; request < Requests; request++)
        {
            int key = random.Next(Entries);
            if (request % 4 == 0)
                cache[key] = new Entry(key, request);
            reply = new Entry(key, request);
            checksum += reply.Name.Length + (cache[key].Name[0] == reply.Name[0] ? request : 0);
        }
        return checksum;
    }

    static int Main()
    {
        for (int key = 0; key < Entries; key++)
            cache[key] = new Entry(key, 0);
        return Harness.Measure(Run);
    }
}
