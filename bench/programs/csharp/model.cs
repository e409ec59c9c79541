// A small double-entry ledger. It is only compiled: see scripts/bench_programs.py.
using System.Collections;
using System.Diagnostics.CodeAnalysis;
using System.Globalization;
using System.Numerics;

namespace Accounts;

public enum Kind { Asset, Liability, Income, Expense }

[Flags]
public enum Marks { None = 0, Cleared = 1, Recurring = 2, Disputed = 4 }

public readonly record struct Money(decimal Amount, string Currency)
    : IAdditionOperators<Money, Money, Money>, IComparable<Money>, IFormattable
{
    public static Money operator +(Money left, Money right) => (left, right) switch
    {
        ({ Currency: null }, _) => right,
        var (a, b) when a.Currency == b.Currency => a with { Amount = a.Amount + b.Amount },
        _ => throw new InvalidOperationException($"cannot add {right.Currency} to {left.Currency}"),
    };

    public static Money operator -(Money money) => money with { Amount = -money.Amount };

    public int CompareTo(Money other) => Amount.CompareTo(other.Amount);

    public string ToString(string format, IFormatProvider provider) => $"{Amount.ToString(format ?? "N2", provider)} {Currency}";

    public static bool TryParse(ReadOnlySpan<char> text, out Money money)
    {
        Span<Range> parts = stackalloc Range[3];
        money = default;
        if (text.Split(parts, ' ', StringSplitOptions.RemoveEmptyEntries) != 2) return false;
        if (!decimal.TryParse(text[parts[0]], CultureInfo.InvariantCulture, out decimal amount)) return false;
        money = new(amount, text[parts[1]].ToString());
        return true;
    }
}

public sealed record Account(string Path, Kind Kind)
{
    public string Parent => Path.LastIndexOf(':') is > 0 and var colon ? Path[..colon] : null;
}

public sealed record Posting(Account Account, Money Money);

public sealed class Transaction
{
    public required DateOnly Date { get; init; }
    public required string Payee { get; init => field = value.Trim(); }
    public Marks Marks { get; set; }
    public List<Posting> Postings { get; } = [];
    public bool IsBalanced => Postings.Select(posting => posting.Money).Total().Amount == 0;
}

public sealed class Ledger : IEnumerable<Transaction>
{
    private readonly SortedDictionary<DateOnly, List<Transaction>> days = [];
    private readonly Dictionary<string, Account> accounts = new(StringComparer.OrdinalIgnoreCase);
    private readonly Lock gate = new();

    public event EventHandler<Transaction> Added;

    public Account this[string path] => accounts.TryGetValue(path, out Account known) ? known : accounts[path] = new(path, KindOf(path));

    public void Add(Transaction transaction)
    {
        if (!transaction.IsBalanced) throw new ArgumentException($"{transaction.Payee} does not balance", nameof(transaction));
        lock (gate)
        {
            if (!days.TryGetValue(transaction.Date, out var list)) days.Add(transaction.Date, list = []);
            list.Add(transaction);
        }
        Added?.Invoke(this, transaction);
    }

    public bool TryFind(Predicate<Transaction> test, [NotNullWhen(true)] out Transaction found) =>
        (found = this.FirstOrDefault(test.Invoke)) is not null;

    public IEnumerator<Transaction> GetEnumerator()
    {
        foreach (var (_, list) in days)
            foreach (Transaction transaction in list) yield return transaction;
    }

    IEnumerator IEnumerable.GetEnumerator() => GetEnumerator();

    private static Kind KindOf(string path) => path.Split(':') switch
    {
        ["Assets", ..] => Kind.Asset,
        ["Debts" or "Cards", ..] => Kind.Liability,
        ["Income", _, ..] => Kind.Income,
        _ => Kind.Expense,
    };
}

public static class Sums
{
    public static T Total<T>(this IEnumerable<T> values) where T : struct, IAdditionOperators<T, T, T> =>
        values.Aggregate(default(T), (sum, value) => sum + value);
}
