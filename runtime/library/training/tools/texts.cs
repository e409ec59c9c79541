using System.Buffers;
using System.Buffers.Binary;
using System.Buffers.Text;
using System.Globalization;
using System.Net;
using System.Numerics;
using System.Text;
using System.Text.RegularExpressions;

static partial class Texts
{
    public static void UseConsole()
    {
        var watch = System.Diagnostics.Stopwatch.StartNew();
        Console.WriteLine(42);
        Console.WriteLine(1234567890123L);
        Console.WriteLine(2.5);
        Console.WriteLine(true);
        Console.Write('c');
        Console.WriteLine();
        Console.WriteLine((object)Level.High);
        Console.WriteLine("{0} and {1,8:F2}", "text", 1.5);
        foreach (string word in Words(100)) Console.WriteLine($"{word,-20} {word.Length} {word.Length / 3.0:F1} {word[0]} {word.Length > 4} {(long)word.Length:N0}");
        Console.Error.WriteLine($"{watch.ElapsedMilliseconds} ms, {watch.Elapsed}, {watch.Elapsed.TotalSeconds:0.00}, {DateTime.Now}");
        Console.CancelKeyPress += (_, press) => press.Cancel = true;
        AppDomain.CurrentDomain.ProcessExit += (_, _) => Console.Out.Flush();
        AppDomain.CurrentDomain.UnhandledException += (_, _) => { };
        Console.ForegroundColor = ConsoleColor.Red;
        Console.Write(string.Join(", ", Environment.GetCommandLineArgs()));
        Console.ResetColor();
        Use(Console.IsOutputRedirected || Console.WindowWidth > 0, Console.IsErrorRedirected, Console.InputEncoding, Console.ForegroundColor);
        if (Console.IsInputRedirected) Use(Console.ReadLine(), Console.In.ReadToEnd());
        Console.OutputEncoding = Encoding.UTF8;
        using var output = new StreamWriter(Console.OpenStandardOutput()) { AutoFlush = true };
        Console.SetOut(output);
        Console.WriteLine(new Random().Next(10) + Random.Shared.NextDouble() + new Random(1).Next(1, 7));
        Environment.Exit(0);
    }

    public static void UseStrings()
    {
        string[] words = Words();
        var text = new StringBuilder();
        var vowels = SearchValues.Create("aeiou");
        StringComparison[] comparisons = [StringComparison.Ordinal, StringComparison.OrdinalIgnoreCase];
        string previous = "";
        foreach (string word in words)
        {
            Use(word.ToUpperInvariant(), word.ToLowerInvariant(), $" {word}\t".Trim(), word.TrimEnd('1', '2'), word.TrimStart('a'), word.Trim('x'), word.TrimEnd(), word.TrimStart());
            Use(word.Substring(1), word[..^1], word.PadLeft(12), word.PadRight(12, '.'), word.Insert(1, "-"), word.Remove(0, 1), word.Replace('/', '\\'), word.Replace("a", "aa"));
            Use(word.Split('.'), word.Split(['/', ' '], StringSplitOptions.RemoveEmptyEntries), word.Split(", ", 2, StringSplitOptions.TrimEntries), word.Split(["a", "e"], StringSplitOptions.None));
            Use(word.IndexOf('.'), word.LastIndexOf('/'), word.IndexOfAny(['*', '?']), word.IndexOfAny(['<', '>', '&']), word.IndexOfAny(['$', '@', '%', ';']), word.IndexOfAny(['(', ')', '[', ']', '{', '}', '"']), word.LastIndexOfAny(['/', '\\']));
            Use(word.Contains('x'), word.Contains("ta"), word.StartsWith('s'), word.EndsWith('1'), word == previous, word.Equals((object)previous), word.GetHashCode(), string.CompareOrdinal(word, previous), string.IsNullOrWhiteSpace(word));
            Use(word + previous, word + ":" + previous, word + "=" + previous + ";", word + "<" + previous + ">" + word, string.Concat(word.AsSpan(1), previous), string.Join('/', word, previous), new string(word.ToCharArray()), new string('-', word.Length), string.Intern(word));
            foreach (StringComparison how in comparisons)
            {
                Use(word.Equals(previous, how), string.Equals(word, word.ToUpperInvariant(), how), string.Compare(word, previous, how), string.Compare(word, 0, previous, 0, 3, how), word.StartsWith("sys", how), word.EndsWith(".CS", how));
                Use(word.IndexOf("on", how), word.LastIndexOf("a", how), word.Contains("FILE", how), word.Replace("A", "_", how), word.GetHashCode(how), word.AsSpan().Equals(previous, how), word.AsSpan().StartsWith("al", how));
            }
            ReadOnlySpan<char> span = word;
            Use(span.Trim().ToString(), span.IndexOfAny(vowels), span.IndexOfAnyExcept(vowels), span.SequenceEqual(previous), span.Count('a'), span.IndexOfAnyInRange('0', '9'), span.ContainsAnyExcept('x'), word.AsMemory(1).Span.ToArray());
            foreach (Range part in span.Split('.')) text.Append(span[part]);
            foreach (char c in word)
                if (char.IsLetterOrDigit(c) && !char.IsWhiteSpace(c) && !char.IsSurrogate(c) && !char.IsControl(c) && !char.IsPunctuation(c))
                    text.Append(char.IsUpper(c) ? char.ToLowerInvariant(c) : char.IsDigit(c) || char.IsLetter(c) && char.GetUnicodeCategory(c) > 0 ? char.ToUpperInvariant(c) : c);
            text.Append(word).Append(' ', 2).Append(word.Length).Append(word, 0, 1).Append((object)word).AppendFormat("{0}:{1}", word, 1).Append($"{word}{word.Length}").AppendLine();
            var small = new StringBuilder(word).Insert(0, "<").Replace("a", "b").Remove(0, 1);
            small.Length--;
            Use(small.Append('x')[0], small.ToString(), small.Clear());
            byte[] bytes = Encoding.UTF8.GetBytes(word);
            Use(Encoding.UTF8.GetString(bytes), Encoding.UTF8.GetByteCount(word), Encoding.Unicode.GetString(Encoding.Unicode.GetBytes(word)), Encoding.ASCII.GetString(Encoding.ASCII.GetBytes(word)), Convert.FromBase64String(Convert.ToBase64String(bytes)), Convert.ToHexString(bytes));
            Use(bytes.AsSpan().IndexOf((byte)'.'), bytes.AsSpan().SequenceEqual("alpha"u8), bytes.AsSpan().IndexOf("ta"u8), HashCode.Combine(word, word.Length));
            char[] rented = ArrayPool<char>.Shared.Rent(word.Length);
            word.CopyTo(0, rented, 0, word.Length);
            ArrayPool<char>.Shared.Return(rented);
            previous = word;
        }
        using var reader = new StringReader(text.ToString().ReplaceLineEndings("\r\n"));
        using var writer = new StringWriter();
        while (reader.ReadLine() is { } line) writer.WriteLine(line);
        Encoding.RegisterProvider(CodePagesEncodingProvider.Instance);
        Use(writer.ToString(), string.Join(",", words), string.Join(",", new List<string>(words)), string.Join(" ", new[] { 1, 2 }), string.Concat(words), Encoding.GetEncoding("utf-8"), Encoding.GetEncoding(1252).GetBytes("é"), Encoding.Latin1.GetString([200]));
        Use(WebUtility.HtmlEncode("<é>"), WebUtility.HtmlDecode("&lt;"), WebUtility.UrlEncode("a b"), WebUtility.UrlDecode("a+b%20"), new StringInfo("é").LengthInTextElements, "é".EnumerateRunes().First(), char.ConvertFromUtf32(0x1F600));
    }

    public static void UseFormats()
    {
        CultureInfo plain = CultureInfo.InvariantCulture;
        Span<byte> bytes = stackalloc byte[32];
        for (int i = 1; i < 300; i++)
        {
            Use(int.Parse(i.ToString()), long.Parse((i * -123456789L).ToString(plain), plain), uint.TryParse("x", out _), int.TryParse(i.ToString("X4"), NumberStyles.HexNumber, plain, out _), i.ToString("D5"), ((ulong)i).ToString(), ((byte)i).ToString("x2"));
            Use(double.Parse((i / 7.0).ToString(plain), plain), (i * 1.5).ToString("F2"), decimal.Parse((i * 1.01m / 3 + 1).ToString(plain), plain), Math.Round(i / 3.0, 2), Math.Max(i, 9), Math.Pow(i, 0.5), Math.Abs(-i), bool.Parse("True"), string.Format(plain, "{0} {1:N0} {2}", i, i * 1000L, "x"));
            Use(Enum.Parse<DayOfWeek>(((DayOfWeek)(i % 7)).ToString()), Enum.Parse(typeof(Level), "low", true), ((Level)(i % 3)).ToString(), Enum.IsDefined(typeof(Level), i), Convert.ToInt32((object)(long)i), Convert.ToString((object)i, plain), Guid.Parse(Guid.NewGuid().ToString()).GetHashCode(), Version.Parse($"1.{i}.0") > new Version(1, 5));
            Use(DateTime.UtcNow.AddDays(i).ToString("o"), DateTime.UtcNow - DateTime.UnixEpoch, TimeSpan.FromSeconds(i).TotalMinutes, BitConverter.ToInt32(BitConverter.GetBytes(i)), BitOperations.PopCount((uint)i));
            BinaryPrimitives.WriteInt32BigEndian(bytes, i);
            Use(BinaryPrimitives.ReadUInt16LittleEndian(bytes), Utf8Formatter.TryFormat(i, bytes, out int length), Utf8Parser.TryParse(bytes[..length], out long _, out _));
        }
        foreach (string format in (string[])["G", "N2", "E3", "P1", "C", "0.##", "#,##0.00"]) Use(1234.5.ToString(format), 1234.5f.ToString(format), 1234.5m.ToString(format), 1234.ToString(format), $"{1.5f} {2.5m} {3u} {4UL} {(short)5} {(byte)6}");
        foreach (string format in (string[])["d", "D", "g", "s", "u", "r", "T", "yyyy-MM-dd HH:mm:ss.fff", "ddd MMM d"]) Use(DateTime.TryParse(DateTime.Now.ToString(format), out _), DateTimeOffset.Now.ToString(format));
        Use(DateTime.ParseExact("20240229", "yyyyMMdd", plain).ToUniversalTime().ToLocalTime().DayOfWeek, DateTimeOffset.Parse("2024-01-01T10:00:00+02:00").ToUnixTimeSeconds(), DateOnly.Parse("2024-03-01").AddMonths(1).ToString(), TimeOnly.Parse("10:30").ToString());
        Use(TimeSpan.Parse("1.02:03:04").ToString(), TimeSpan.FromMilliseconds(1.5).ToString(@"hh\:mm\:ss"), TimeZoneInfo.Local.GetUtcOffset(DateTime.Now), TimeZoneInfo.ConvertTimeFromUtc(DateTime.UtcNow, TimeZoneInfo.Utc), float.Parse("1.5", plain), short.Parse("1"), byte.Parse("1"), ulong.Parse("1"), ushort.Parse("1"), Math.Round(2.345m, 2), (double)1.5m, (decimal)1.5, (int)7.5m);
        Use(Enum.GetValues<Level>(), Enum.GetNames(typeof(Level)), Enum.GetValues(typeof(ConsoleColor)), (FileAttributes.Hidden | FileAttributes.ReadOnly).ToString(), Enum.TryParse("High", out Level _), Enum.ToObject(typeof(Level), 1), Guid.NewGuid().ToString("N"), new Guid(Guid.Empty.ToByteArray()), new Version(1, 2, 3, 4).ToString());
        foreach (Type type in (Type[])[typeof(int), typeof(long), typeof(double), typeof(decimal), typeof(string), typeof(byte), typeof(uint)]) Use(Convert.ChangeType("12", type, plain), Convert.ChangeType(12, type), Convert.ChangeType(12.0, type), Convert.ChangeType(12L, type));
        Use((BigInteger.Pow(BigInteger.Parse("12345678901234567890"), 9) / 7 % 1000003 + 1).ToString(), (1, "a").ToString(), Tuple.Create(1, "a").GetHashCode(), Items()[1].ToString(), FormattableString.Invariant($"{1.5}"), string.Format(plain, CompositeFormat.Parse("{0}"), 1), IPAddress.Parse("127.0.0.1").ToString());
        foreach (string word in Words(60))
        {
            var uri = new Uri(new Uri("https://example.test:8080/a/b/"), $"../{Uri.EscapeDataString(word)}?q=1#top");
            Use(uri.AbsoluteUri, uri.Host, uri.LocalPath, uri.Query, uri.Segments, uri.ToString(), uri.GetHashCode(), Uri.UnescapeDataString(uri.AbsolutePath), Uri.TryCreate(word, UriKind.RelativeOrAbsolute, out _), new Uri("/tmp/" + word).IsFile, new UriBuilder(uri) { Port = 1 }.Uri == uri, new Uri("file:///a/").MakeRelativeUri(new Uri("file:///b/c")));
        }
    }

    public static void UseCultures()
    {
        string[] words = Words();
        foreach (CultureInfo culture in (CultureInfo[])[CultureInfo.CurrentCulture, CultureInfo.InvariantCulture, new("en-US"), CultureInfo.GetCultureInfo("de-DE")])
        {
            CultureInfo.CurrentCulture = CultureInfo.CurrentUICulture = culture;
            Use(culture.Parent.Name, culture.DisplayName, culture.LCID, culture.TwoLetterISOLanguageName, culture.Clone(), culture.TextInfo.ToTitleCase("two words"), culture.TextInfo.ListSeparator, 1234.5.ToString("C"), DateTime.Parse(DateTime.Now.ToString()).ToLongDateString(), double.Parse("1"));
            foreach (string word in words) Use(word.ToUpper(), word.ToLower(), char.ToUpper(word[0]), char.ToLower(word[0]), word.StartsWith("al"), word.EndsWith("1"), word.IndexOf("ta"), word.LastIndexOf("."), word.CompareTo("delta"), string.Compare(word, "BRAVO", true), word.Equals("x", StringComparison.InvariantCultureIgnoreCase));
            Array.Sort((string[])words.Clone());
            Use(new HashSet<string>(words, StringComparer.CurrentCultureIgnoreCase), new HashSet<string>(words, StringComparer.InvariantCultureIgnoreCase), "é".Normalize(System.Text.NormalizationForm.FormD));
        }
    }

    [GeneratedRegex(@"^(?<name>[a-z_]+)(?<number>\d*)$", RegexOptions.IgnoreCase)]
    private static partial Regex Generated();

    public static void UseRegex()
    {
        string[] patterns = [@"\s+", @"^(\w+)\.(json|xml|cs)\d*$", @"(?<key>[A-Za-z_][\w.]*)\s*[=,]\s*(?<value>""[^""]*""|[^,;]+)?", @"\b\d{1,3}(?:\.\d+)*\b", @"(?<!\\)/(.*?)/(?=\p{Lu})", @"\$\((.+?)\)|longer|alpha|[^\x00-\x7F]", @"(?m)^\s*#.*$"];
        List<Regex> all = [Generated()];
        foreach (RegexOptions options in (RegexOptions[])[RegexOptions.None, RegexOptions.Compiled, RegexOptions.IgnoreCase | RegexOptions.CultureInvariant | RegexOptions.Compiled, RegexOptions.IgnoreCase | RegexOptions.ExplicitCapture | RegexOptions.Singleline])
            foreach (string pattern in patterns) all.Add(new Regex(pattern, options));
        foreach (string word in Words(60))
        {
            foreach (Regex regex in all)
            {
                Match match = regex.Match(word);
                Use(regex.IsMatch(word), match.Success, match.Groups[1].Value, match.Groups["key"].Success, regex.Replace(word, "[$0]"), regex.Replace(word, found => found.Value), regex.Split(word));
                foreach (Match each in regex.Matches(word)) Use(each.Index, each.Captures.Count);
            }
            Use(Regex.IsMatch(word, "^a.*[0-9]$"), Regex.Replace(word, "[aeiou]", ""), Regex.Escape(word));
        }
    }
}
