// Three stages on the thread pool, joined by bounded channels: one produces orders, one prices them, and one sums them.
using System.Threading.Channels;
using System.Threading.Tasks;

readonly record struct Order(int Product, int Quantity);

interface IPriceList
{
    ValueTask<long> PriceAsync(Order order);
}

sealed class PriceList(int[] prices) : IPriceList
{
    public async ValueTask<long> PriceAsync(Order order) => (long)await UnitPriceAsync(order.Product) * order.Quantity;

    ValueTask<int> UnitPriceAsync(int product) => new(prices[product]);
}

static class Program
{
    const int Orders = 40_000;
    const int Capacity = 256;

    static int[] products;
    static IPriceList priceList;

    static void SetUp()
    {
        var random = new Lcg(73);
        priceList = new PriceList(random.Ints(500, 10_000));
        products = random.Ints(Orders, 500);
    }

    static Channel<T> Connect<T>() =>
        Channel.CreateBounded<T>(new BoundedChannelOptions(Capacity) { SingleReader = true, SingleWriter = true });

    static async Task ProduceAsync(ChannelWriter<Order> output)
    {
        foreach (int product in products)
            await output.WriteAsync(new Order(product, product % 7 + 1));
        output.Complete();
    }

    static async Task PriceAsync(ChannelReader<Order> input, ChannelWriter<long> output)
    {
        await foreach (Order order in input.ReadAllAsync())
            await output.WriteAsync(await priceList.PriceAsync(order));
        output.Complete();
    }

    static async Task<long> SumAsync(ChannelReader<long> input)
    {
        long checksum = 0;
        while (await input.WaitToReadAsync())
        {
            while (input.TryRead(out long price))
                checksum = checksum * 31 + price;
        }
        return checksum;
    }

    static async Task<long> RunAsync()
    {
        Channel<Order> orders = Connect<Order>();
        Channel<long> prices = Connect<long>();
        Task<long> sum = SumAsync(prices.Reader);
        await Task.WhenAll(PriceAsync(orders.Reader, prices.Writer), ProduceAsync(orders.Writer), sum);
        return await sum;
    }

    static long Run() => RunAsync().GetAwaiter().GetResult();

    static int Main()
    {
        SetUp();
        return Harness.Measure(Run);
    }
}
