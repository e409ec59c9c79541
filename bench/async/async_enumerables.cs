// Rows from a paged data source, through an async iterator of the program's own and the class library's LINQ operators.
// Fetching a page of 500 rows has to wait.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Threading;
using System.Threading.Tasks;

sealed record Row(int Id, int Customer, int Amount);

interface IRowReader : IAsyncDisposable
{
    Row Current { get; }
    Task<bool> ReadAsync(CancellationToken token);
}

sealed class PagedReader(Row[] table) : IRowReader
{
    const int PageSize = 500;

    int next, pageEnd;

    public Row Current { get; private set; }

    public async Task<bool> ReadAsync(CancellationToken token)
    {
        if (next == pageEnd && !await FetchPageAsync(token))
            return false;
        Current = table[next++];
        return true;
    }

    async Task<bool> FetchPageAsync(CancellationToken token)
    {
        await Task.Yield();
        token.ThrowIfCancellationRequested();
        pageEnd = Math.Min(pageEnd + PageSize, table.Length);
        return next < pageEnd;
    }

    public ValueTask DisposeAsync() => default;
}

static class Program
{
    static Row[] table;
    static int[] discounts;

    static void SetUp()
    {
        var random = new Lcg(74);
        discounts = random.Ints(200, 30);
        table = new Row[40_000];
        for (int i = 0; i < table.Length; i++)
            table[i] = new Row(i, random.Next(discounts.Length), random.Next(10_000));
    }

    static async IAsyncEnumerable<Row> QueryAsync([EnumeratorCancellation] CancellationToken token = default)
    {
        await using IRowReader reader = new PagedReader(table);
        while (await reader.ReadAsync(token))
            yield return reader.Current;
    }

    static async IAsyncEnumerable<long> RunningTotals(IAsyncEnumerable<int> amounts)
    {
        long total = 0;
        await foreach (int amount in amounts)
            yield return total += amount;
    }

    static ValueTask<int> DiscountAsync(int customer) => new(discounts[customer]);

    static async Task<long> RunAsync()
    {
        IAsyncEnumerable<int> amounts = QueryAsync()
            .Where(row => row.Amount >= 1000)
            .Select(async (Row row, CancellationToken _) => row.Amount * (100 - await DiscountAsync(row.Customer)) / 100);
        long checksum = 0;
        await foreach (long total in RunningTotals(amounts))
            checksum = checksum * 31 + total;
        return checksum + await QueryAsync().CountAsync(row => row.Customer % 3 == 0);
    }

    static long Run() => RunAsync().GetAwaiter().GetResult();

    static int Main()
    {
        SetUp();
        return Harness.Measure(Run);
    }
}
