// An MVC controller that binds a route and a query, and answers in JSON. It prints its address on the loopback
// interface, and serves until its input is closed.
using System.Net;
using Microsoft.AspNetCore.Mvc;

var builder = WebApplication.CreateBuilder();
builder.Logging.ClearProviders();
builder.WebHost.ConfigureKestrel(server => server.Listen(IPAddress.Loopback, 0));
builder.Services.AddSingleton<IOrders, Orders>().AddControllers();

var app = builder.Build();
app.MapControllers();
await app.StartAsync();
Console.WriteLine(app.Urls.First());
Console.In.ReadToEnd();
await app.StopAsync();

public sealed record Order(int Number, string Product, decimal Price, DateOnly Placed, bool IsPaid);

public interface IOrders
{
    ValueTask<Order[]> OfCustomerAsync(int customer);
}

sealed class Orders : IOrders
{
    readonly Dictionary<int, Order[]> byCustomer = Enumerable.Range(0, 2000)
        .Select(n => new Order(n, $"Product {n % 37}", n * 1.25m, new DateOnly(2020, 1, 1).AddDays(n), n % 3 != 0))
        .GroupBy(order => order.Number % 100).ToDictionary(group => group.Key, group => group.ToArray());

    public ValueTask<Order[]> OfCustomerAsync(int customer) => new(byCustomer.GetValueOrDefault(customer, []));
}

[ApiController, Route("customers/{customer:int}/orders")]
public sealed class OrdersController(IOrders orders) : ControllerBase
{
    [HttpGet]
    public async Task<ActionResult<List<Order>>> List(int customer, bool paid, int limit) =>
        (await orders.OfCustomerAsync(customer)).Where(order => order.IsPaid == paid).Take(limit).ToList();
}
