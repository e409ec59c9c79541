// A service that reads through a generic cache behind an interface. One look-up in 200 misses, takes a lock and waits
// for the store.
using System;
using System.Collections.Concurrent;
using System.Threading;
using System.Threading.Tasks;

sealed record Product(int Id, int Price, int Category);

interface ICache<TKey, TValue>
{
    ValueTask<TValue> GetOrCreateAsync(TKey key, Func<TKey, CancellationToken, Task<TValue>> create, CancellationToken token);
    void Remove(TKey key);
}

sealed class MemoryCache<TKey, TValue> : ICache<TKey, TValue>
{
    readonly ConcurrentDictionary<TKey, TValue> entries = new();
    readonly SemaphoreSlim gate = new(1);

    public async ValueTask<TValue> GetOrCreateAsync(
        TKey key, Func<TKey, CancellationToken, Task<TValue>> create, CancellationToken token)
    {
        if (entries.TryGetValue(key, out TValue value))
            return value;
        await gate.WaitAsync(token);
        try
        {
            return entries.TryGetValue(key, out value) ? value : entries[key] = await create(key, token);
        }
        finally
        {
            gate.Release();
        }
    }

    public void Remove(TKey key) => entries.TryRemove(key, out _);
}

interface ICatalog
{
    Task<int> PriceWithTaxAsync(int id, CancellationToken token);
}

sealed class Catalog(ICache<int, Product> products, ICache<int, int> taxRates) : ICatalog
{
    public async Task<int> PriceWithTaxAsync(int id, CancellationToken token)
    {
        Product product = await products.GetOrCreateAsync(id, LoadProductAsync, token);
        int rate = await taxRates.GetOrCreateAsync(product.Category, LoadTaxRateAsync, token);
        return product.Price * (100 + rate) / 100;
    }

    static async Task<Product> LoadProductAsync(int id, CancellationToken token)
    {
        await Task.Yield();
        return new Product(id, id * 37 % 9000 + 100, id % 12);
    }

    static async Task<int> LoadTaxRateAsync(int category, CancellationToken token)
    {
        await Task.Yield();
        return 5 + category;
    }
}

static class Program
{
    const int BasketSize = 10;

    static int[] ids;
    static ICache<int, Product> products;
    static ICatalog catalog;

    static void SetUp()
    {
        ids = new Lcg(76).Ints(100_000, 1000);
        products = new MemoryCache<int, Product>();
        catalog = new Catalog(products, new MemoryCache<int, int>());
    }

    static async Task<long> PriceBasketAsync(int start, CancellationToken token)
    {
        long total = 0;
        for (int i = start; i < start + BasketSize; i++)
            total += await catalog.PriceWithTaxAsync(ids[i], token);
        return total;
    }

    static async Task<long> RunAsync()
    {
        long checksum = 0;
        for (int start = 0; start < ids.Length; start += BasketSize)
        {
            if (start % 100 == 0)
                products.Remove(ids[start]);
            checksum = checksum * 31 + await PriceBasketAsync(start, CancellationToken.None);
        }
        return checksum;
    }

    static long Run() => RunAsync().GetAwaiter().GetResult();

    static int Main()
    {
        SetUp();
        return Harness.Measure(Run);
    }
}
