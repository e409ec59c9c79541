// What the JIT builds in place of a call: short constant blocks, literals in any case, nullable boxes and tests of GetType.
using System;
using System.Runtime.CompilerServices;
using static System.Runtime.CompilerServices.MethodImplOptions;

public static class Program
{
    [MethodImpl(NoInlining)]
    static int Keyword(ReadOnlySpan<char> word) =>
        word switch { "" => 1, "a" => 2, "abc" => 3, "abcde" => 4, "abcdefghijklmnop" => 5, "abcdefghijklmnopq" => 6, _ => 0 };

    [MethodImpl(NoInlining)]
    static int KeywordInAnyCase(string word)
    {
        const StringComparison AnyCase = StringComparison.OrdinalIgnoreCase;
        return word.Equals("k", AnyCase) ? 1 : "a@[".Equals(word, AnyCase) ? 2 : word.StartsWith("Content-S", AnyCase) ? 3
            : word.EndsWith("zé", AnyCase) ? 4 : 0;
    }

    [MethodImpl(NoInlining)]
    static string Shuffle(byte[] bytes)
    {
        bytes.AsSpan(0, 3).CopyTo(bytes.AsSpan(1));
        bytes.AsSpan(5, 13).CopyTo(bytes.AsSpan(3));
        bytes.AsSpan(2, 41).CopyTo(bytes.AsSpan(9));
        bytes.AsSpan(52, 7).Clear();
        return Convert.ToHexString(bytes);
    }

    [MethodImpl(NoInlining)] static object Box((string, long)? value) => value;

    [MethodImpl(NoInlining)]
    static string Unbox(object value)
    {
        try { return $"[{(int?)value}]"; }
        catch (InvalidCastException error) { return error.Message; }
    }

    [MethodImpl(NoInlining)]
    static string Describe(object value)
    {
        try { return value.GetType() == typeof(string) ? "text" : value.GetType().Name; }
        catch (NullReferenceException) { return "null"; }
    }

    [MethodImpl(NoInlining)]
    static unsafe string ReadAt(short* start, nint index)
    {
        try { return start[index].ToString(); }
        catch (NullReferenceException) { return "null"; }
    }

    // Runs once, so each of its loops is entered from tier 0, the innermost first.
    static long Nested()
    {
        long sum = 0;
        for (int i = 0; i < 4; i++)
        {
            for (int j = 0; j < 5; j++)
            {
                try
                {
                    for (int k = 0; k < 3000; k++) sum += k == 2900 && j == 3 ? throw new InvalidOperationException() : i * j ^ k;
                }
                catch (InvalidOperationException) when (i % 2 == sum % 2 || j == 3) { sum -= j; }
                finally { sum++; }
            }
        }
        return sum;
    }

    public static void Main()
    {
        string last = null;
        for (int round = 0; round < 50; round++)
        {
            byte[] bytes = new byte[64];
            for (int i = 0; i < bytes.Length; i++) bytes[i] = (byte)(i + 1);
            string[] words = ["", "a", "b", "abc", "abd", "abcde", "xbcde", "abcdx", "abcdefghijklmnop", "abcdefghXjklmnop", "abcdefghijklmnopq"];
            last = string.Join('\n', string.Concat(Array.ConvertAll(words, word => Keyword(word))), Shuffle(bytes), Box(("x", 2)), Box(null) is null,
                Unbox(7), Unbox(null), Unbox(DayOfWeek.Friday), Describe(""), Describe(1.5), Describe(null));
        }
        Console.WriteLine(last);
        string[] cases = ["K", "k", "\u212A", "\u016B", "A@[", "a`[", "a@{", "CONTENT-sIZE", "content\rs", "content-\u017F", "content-", "aZÉ"];
        Console.WriteLine(string.Concat(Array.ConvertAll(cases, KeywordInAnyCase)));
        unsafe
        {
            short number = 7;
            Console.WriteLine(ReadAt(null, 0) + ReadAt(null, 9) + ReadAt(null, (nint)(&number) / 2));
        }
        Console.WriteLine(Nested());
    }
}
