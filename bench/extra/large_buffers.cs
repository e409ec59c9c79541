// Short-lived large objects: buffers, a growing list and stream, and long strings.
using System;
using System.Collections.Generic;
using System.IO;

static class Program
{
    static readonly int[] sizes = new Lcg(36).Ints(16, 2_000_000);

    static long Run()
    {
        long checksum = 0;
        foreach (int size in sizes)
        {
            var buffer = new byte[100_000 + size];
            for (int i = 0; i < buffer.Length; i += 256)
                buffer[i] = (byte)(i >> 8);

            var stream = new MemoryStream();
            for (int i = 0; i + 4096 <= buffer.Length; i += 4096)
                stream.Write(buffer, i, 4096);
            byte[] copy = stream.ToArray();

            var list = new List<long>();
            for (int i = 0; i < copy.Length; i += 64)
                list.Add(copy[i]);

            string text = new string('x', size / 8) + list.Count;
            checksum = checksum * 31 + text.Length + text[^1] + list[^4];
        }
        return checksum;
    }

    static int Main() => Harness.Measure(Run);
}
