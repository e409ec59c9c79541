using System.Linq.Expressions;
using System.Text;
using System.Text.Json;
using System.Xml.Linq;
using Accounts;

const string Sample = """
    2024-01-03 *Bakery
        Expenses:Food  4.20 EUR
        Assets:Cash
    2024-01-31 Employer
        Assets:Bank  2500 EUR
        Income:Salary
    """;

var ledger = new Ledger();
int disputed = 0;
ledger.Added += (_, transaction) => disputed += transaction.Marks.HasFlag(Marks.Disputed) ? 1 : 0;
try
{
    await using var journal = new Journal(args is [var path, ..] ? File.OpenText(path) : new StringReader(Sample), ledger);
    await foreach (Transaction transaction in journal.ReadAsync()) ledger.Add(transaction);
}
catch (Exception exception) when (exception is JournalException or IOException)
{
    Console.Error.WriteLine(exception.Message);
    return 1;
}

var balances =
    from transaction in ledger
    from posting in transaction.Postings
    let month = (transaction.Date.Year, transaction.Date.Month)
    group posting.Money by new { month, posting.Account } into sums
    orderby sums.Key.month, sums.Key.Account.Path descending
    select new Row($"{sums.Key.month.Year}-{sums.Key.month.Month:00}", sums.Key.Account, sums.Total());

Expression<Func<Row, bool>> isLarge = row => Math.Abs(row.Balance.Amount) > 100 && row.Account.Kind != Kind.Liability;
Row[] rows = [.. balances.AsQueryable().Where(isLarge), new("", ledger["Equity"], default)];
IReport[] reports = [new TextReport(width: 30), new JsonReport(), new XmlReport()];
foreach (string text in await Task.WhenAll(reports.Select(report => Task.Run(() => report.Render(rows))))) Console.WriteLine(text);
return disputed;

record Row(string Month, Account Account, Money Balance);

interface IReport
{
    string Title => GetType().Name[..^"Report".Length];

    string Render(params IReadOnlyList<Row> rows);
}

class TextReport(int width) : IReport
{
    public string Render(IReadOnlyList<Row> rows)
    {
        var text = new StringBuilder(((IReport)this).Title).AppendLine();
        foreach (var (index, (month, account, balance)) in rows.Index())
            text.AppendLine($"{index + 1,3} {month} {Fit(account.Path)} {balance,16:N2}");
        return text.ToString();

        string Fit(string name) => name.Length > width ? $"…{name[^(width - 1)..]}" : name.PadRight(width);
    }
}

class JsonReport : IReport
{
    public string Render(IReadOnlyList<Row> rows) =>
        JsonSerializer.Serialize(rows.ToLookup(row => row.Month).ToDictionary(month => month.Key, month => month.Select(row => new { row.Account.Path, row.Balance })));
}

class XmlReport : IReport
{
    public string Render(IReadOnlyList<Row> rows) =>
        new XElement("balances", rows.Select(row => new XElement("row", new XAttribute("account", row.Account.Path), row.Balance.Amount))).ToString();
}
