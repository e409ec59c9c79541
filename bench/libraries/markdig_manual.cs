// Markdig, with its advanced extensions, turns a manual of about 130 KB into HTML.
using Markdig;

static class Program
{
    static readonly Lcg random = new(43);
    static readonly string[] vocabulary = random.Words(500);

    static string Word() => vocabulary[random.Next(vocabulary.Length)];

    static string Repeat(int most, string separator, Func<string> part) =>
        string.Join(separator, Enumerable.Range(0, random.Next(2, most + 1)).Select(_ => part()));

    static string Inline() => random.Next(40) switch
    {
        0 => $"*{Word()}*",
        1 => $"**{Word()} {Word()}**",
        2 or 3 => $"`{Word()}<T>`",
        4 => $"[{Word()}](/{Word()}.html#{Word()})",
        5 => $"{Word()} &amp; {Word()},",
        _ => Word(),
    };

    static string Sentence() => Repeat(18, " ", Inline) + ".";

    static string Block() => random.Next(10) switch
    {
        0 => Repeat(6, "\n", () => $"- {Sentence()}"),
        1 => Repeat(4, "\n", () => $"1. {Sentence()}\n   - [x] {Word()}"),
        2 => $"```csharp\n{Repeat(10, "\n", () => $"if ({Word()} < {random.Next(100)}) {Word()}(\"{Word()}\");")}\n```",
        3 => $"| Name | Size |\n|---|--:|\n{Repeat(8, "\n", () => $"| {Inline()} | {random.Next(10_000)} |")}",
        4 => Repeat(3, "\n", () => $"> {Sentence()}"),
        _ => Repeat(6, "\n", Sentence),
    };

    static long Digest(string html)
    {
        long checksum = html.Length;
        foreach (char character in html)
            checksum = checksum * 31 + character;
        return checksum;
    }

    static int Main()
    {
        string manual = string.Concat(Enumerable.Range(0, 100).Select(_ => $"## {Word()} {Word()}\n\n{Repeat(6, "\n\n", Block)}\n\n"));
        var pipeline = new MarkdownPipelineBuilder().UseAdvancedExtensions().Build();
        return Harness.Measure(() => Digest(Markdown.ToHtml(manual, pipeline)));
    }
}
