using Markdig;
using Markdig.Syntax;

static class MarkdigJob
{
    static string Chapter(int number) => $$"""
        # Chapter {{number}} {#chapter-{{number}}}

        Some *emphasis*, **strong ~~struck~~ text**, `code`, "quotes" -- and a [link][home] :smile: with a note[^{{number}}].
        An address, www.example.com/{{number}}, an entity, &eacute;, and $x^{{number}}$.

        > 1. A list
        >    - [x] inside a quote
        >    - [ ] with <b>HTML</b>

        | Name | Count |
        |:-----|------:|
        | naïve | {{number * number}} |

        Term
        :   Its definition

        ```csharp
        if (a < {{number}}) return;
        ```

        [home]: /index.html "Home"
        [^{{number}}]: The note.


        """;

    public static void Run()
    {
        var pipeline = new MarkdownPipelineBuilder().UseAdvancedExtensions().UseEmojiAndSmiley().UseSmartyPants().Build();
        Console.WriteLine(Markdown.ToHtml(Chapter(1), pipeline));

        string book = string.Concat(Enumerable.Range(1, 600).Select(Chapter));
        Console.WriteLine(Program.Digest(Markdown.ToHtml(book, pipeline)));
        Console.WriteLine(Program.Digest(Markdown.ToPlainText(book, pipeline)));
        Console.WriteLine(Program.Digest(Markdown.Normalize(book)));
        foreach (var (kind, count) in Markdown.Parse(book, pipeline).Descendants().CountBy(node => node.GetType().Name))
            Console.WriteLine($"{kind}: {count}");
    }
}
