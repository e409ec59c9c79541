// The class library's vectorised paths on messages of mixed lengths: UTF-8, Base64 and hexadecimal there and back, a
// checksum, and searches for characters and words.
using System;
using System.Buffers;
using System.Buffers.Text;
using System.Numerics;
using System.Runtime.InteropServices;
using System.Text;

static class Program
{
    const int Messages = 1_000;
    const int Rounds = 12;
    const int MostBytes = 16 * 1024;

    static readonly SearchValues<char> Punctuation = SearchValues.Create("<>&\"'");
    static readonly byte[] Utf8Buffer = new byte[MostBytes];
    static readonly byte[] EncodedBuffer = new byte[MostBytes];
    static readonly char[] CharBuffer = new char[MostBytes];

    static string[] messages;
    static SearchValues<string> keywords;

    // One message in four has words that are not ASCII.
    static void SetUp()
    {
        var random = new Lcg(41);
        string[] words = random.Words(512);
        string[] foreign = ["größer", "привет", "日本語"];
        keywords = SearchValues.Create(words.AsSpan(0, 6), StringComparison.OrdinalIgnoreCase);
        messages = new string[Messages];
        for (int i = 0; i < Messages; i++)
        {
            var text = new StringBuilder();
            for (int left = 2 << random.Next(8); left > 0; left--)
            {
                bool isForeign = i % 4 == 0 && random.Next(8) == 0;
                text.Append(isForeign ? foreign[random.Next(foreign.Length)] : words[random.Next(words.Length)]);
                text.Append(random.Next(40) == 0 ? '&' : ' ');
            }
            messages[i] = text.ToString();
        }
    }

    static long Transcode(string message)
    {
        Span<byte> utf8 = Utf8Buffer.AsSpan(0, Encoding.UTF8.GetBytes(message, Utf8Buffer));
        Base64.EncodeToUtf8(utf8, EncodedBuffer, out _, out int encoded);
        Base64.DecodeFromUtf8(EncodedBuffer.AsSpan(0, encoded), utf8, out _, out _);
        Convert.TryToHexString(utf8, CharBuffer, out int digits);
        Convert.FromHexString(CharBuffer.AsSpan(0, digits), utf8, out _, out _);

        uint crc = 0;
        foreach (ulong word in MemoryMarshal.Cast<byte, ulong>(utf8))
            crc = BitOperations.Crc32C(crc, word);
        return crc + Encoding.UTF8.GetChars(utf8, CharBuffer);
    }

    static long Search(ReadOnlySpan<char> text)
    {
        long result = text.IndexOfAny(keywords) + text.IndexOfAnyInRange('0', '9') + text.Count(' ');
        for (int at; (at = text.IndexOfAny(Punctuation)) >= 0; text = text[(at + 1)..])
            result = result * 31 + at;
        return result;
    }

    static long Run()
    {
        long checksum = 0;
        for (int round = 0; round < Rounds; round++)
        {
            foreach (string message in messages)
                checksum = (checksum * 31 + Transcode(message)) * 31 + Search(message);
        }
        return checksum;
    }

    static int Main()
    {
        SetUp();
        return Harness.Measure(Run);
    }
}
