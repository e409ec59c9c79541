using System.Runtime.CompilerServices;
using System.Text.RegularExpressions;

namespace Accounts;

public class JournalException(int line, string problem, Exception cause = null) : Exception($"line {line}: {problem}", cause)
{
    public int Line => line;
}

/// <summary>Reads transactions from text: a dated heading, and then an indented line for each posting.</summary>
public sealed class Journal(TextReader reader, Ledger ledger) : IAsyncDisposable
{
    private static readonly Regex Heading = new(@"^(?<date>\d{4}-\d\d-\d\d) (?<mark>[*!]?)(?<payee>.+)$");

    private int line;

    public async IAsyncEnumerable<Transaction> ReadAsync([EnumeratorCancellation] CancellationToken cancellation = default)
    {
        Transaction current = null;
        while (await reader.ReadLineAsync(cancellation).ConfigureAwait(false) is { } text)
        {
            line++;
            switch (text)
            {
                case "" or [';', ..]:
                    continue;
                case [' ' or '\t', ..] when current is not null:
                    current.Postings.Add(ParsePosting(text.Trim(), current));
                    break;
                default:
                    if (current is not null) yield return current;
                    current = ParseHeading(text);
                    break;
            }
        }
        if (current is not null) yield return current;
    }

    public ValueTask DisposeAsync()
    {
        reader.Dispose();
        return ValueTask.CompletedTask;
    }

    private Transaction ParseHeading(string text)
    {
        if (Heading.Match(text) is not { Success: true, Groups: var groups }) throw new JournalException(line, "expected a date");
        try
        {
            Marks marks = groups["mark"].Value switch { "*" => Marks.Cleared, "!" => Marks.Disputed, _ => Marks.None };
            return new() { Date = DateOnly.Parse(groups["date"].Value), Payee = groups["payee"].Value, Marks = marks };
        }
        catch (FormatException exception) when (exception.InnerException is null)
        {
            throw new JournalException(line, "no such day", exception);
        }
    }

    private Posting ParsePosting(string text, Transaction owner)
    {
        int gap = text.IndexOf("  ", StringComparison.Ordinal);
        if (gap < 0) return new(ledger[text], -owner.Postings.Select(posting => posting.Money).Total());
        return Money.TryParse(text.AsSpan(gap), out Money money) ? new(ledger[text[..gap]], money) : throw new JournalException(line, "bad amount");
    }
}
