// AngleSharp parses a shop's page of about 60 KB, queries it with CSS selectors, and writes it out again.
using AngleSharp;
using AngleSharp.Html.Parser;

static class Program
{
    static readonly Lcg random = new(47);
    static readonly string[] vocabulary = random.Words(300);

    static string Word() => vocabulary[random.Next(vocabulary.Length)];

    static string Repeat(int most, Func<string> part) =>
        string.Join(' ', Enumerable.Range(0, random.Next(2, most + 1)).Select(_ => part()));

    static string Inline() => random.Next(12) switch
    {
        0 => $"<a href=\"/{Word()}?page={random.Next(9)}&amp;sort={Word()}\">{Word()}</a>",
        1 => $"<em>{Word()}</em>",
        _ => Word(),
    };

    static string Product(int number) => $"""
        <article id="p{number}" class="card {(random.Next(4) == 0 ? "sale" : Word())}" data-stock="{random.Next(50)}">
          <h2>{Word()} {Word()}</h2><img src="/{Word()}.png" alt="{Word()}">
          <p>{Repeat(30, Inline)}
          <ul>{Repeat(5, () => $"<li>{Word()}")}</ul>
          <table><tr><th>Price<td class="price">{random.Next(10_000)}</table>
        </article>
        """;

    static long Scrape(HtmlParser parser, string page)
    {
        using var document = parser.ParseDocument(page);
        long checksum = document.QuerySelectorAll("article.sale td.price").Sum(cell => int.Parse(cell.TextContent));
        foreach (var link in document.QuerySelectorAll("p > a[href^='/'], ul li:first-child"))
            checksum = checksum * 31 + link.TextContent.Length;
        return checksum * 31 + document.ToHtml().Length;
    }

    static int Main()
    {
        string page = $"<!DOCTYPE html><title>Shop</title><main>{string.Concat(Enumerable.Range(0, 120).Select(Product))}</main>";
        var parser = new HtmlParser();
        return Harness.Measure(() => Scrape(parser, page));
    }
}
