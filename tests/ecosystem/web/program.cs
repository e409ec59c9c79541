// A minimal API on a free loopback port, and a client that calls it. The framework binds each handler's parameters by
// their names, which it reads through Delegate.Method.
using System.Collections.Concurrent;
using System.Net;
using System.Text;

var builder = WebApplication.CreateBuilder();
builder.Logging.ClearProviders();
builder.WebHost.ConfigureKestrel(server => server.Listen(IPAddress.Loopback, 0));
builder.Services.AddSingleton<Shelf>();

var app = builder.Build();
app.UseExceptionHandler(errors => errors.Run(context => context.Response.WriteAsync("it went wrong")));
app.MapGet("/hello/{name}", (string name, int? times) => string.Concat(Enumerable.Repeat($"Hello, {name}! ", times ?? 1)));
app.MapGet("/square/{value:int}", Shelf.Square);
app.MapGet("/echo/{value}", Shelf.Echo<Guid>);
app.MapGet("/broken", string () => throw new InvalidOperationException());
var books = app.MapGroup("/books").AddEndpointFilter(async (context, next) =>
    context.Arguments.OfType<Book>().Any(book => book.Pages < 0) ? Results.BadRequest("too thin") : await next(context));
books.MapPut("/{id}", (int id, Book book, Shelf shelf) => TypedResults.Created($"/books/{id}", shelf[id] = book));
books.MapGet("/{id}", (int id, Shelf shelf) => shelf.TryGetValue(id, out var book) ? Results.Ok(book) : Results.NotFound());
books.MapGet("/", (Shelf shelf) => shelf.Titles());
await app.StartAsync();

if (args is ["serve"])
{
    // For scripts/soak.py, which brings its own clients. Each line of input asks how much of the heap is alive.
    Console.WriteLine(app.Urls.Single());
    while (Console.ReadLine() is not null) Console.WriteLine(GC.GetTotalMemory(forceFullCollection: true));
    await app.StopAsync();
    return;
}

using var client = new HttpClient(new SocketsHttpHandler { UseProxy = false }) { BaseAddress = new Uri(app.Urls.Single()) };
await Show(HttpMethod.Get, "/hello/Zoë?times=2");
await Show(HttpMethod.Get, "/hello/you?times=many");
await Show(HttpMethod.Get, "/echo/00000001-0002-0003-0004-000000000005");
await Show(HttpMethod.Put, "/books/1", """{"title": "Ulysses", "pages": 730}""");
await Show(HttpMethod.Put, "/books/2", """{"title": "Nothing", "pages": -1}""");
await Show(HttpMethod.Put, "/books/3", "{");
await Show(HttpMethod.Get, "/books/1");
await Show(HttpMethod.Get, "/books/2");
await Show(HttpMethod.Get, "/books");
await Show(HttpMethod.Delete, "/books/1");
await Show(HttpMethod.Get, "/broken");

long total = 0;
await Parallel.ForAsync(0, 2000, new ParallelOptions { MaxDegreeOfParallelism = 8 }, async (value, cancellation) =>
    Interlocked.Add(ref total, await client.GetFromJsonAsync<long>($"/square/{value}", cancellation)));
Console.WriteLine($"the squares add up to {total}");
await app.StopAsync();

async Task Show(HttpMethod method, string path, string json = null)
{
    var content = json is null ? null : new StringContent(json, Encoding.UTF8, "application/json");
    using var response = await client.SendAsync(new HttpRequestMessage(method, path) { Content = content });
    Console.WriteLine($"{method} {path}: {response.StatusCode} {response.Content.Headers.ContentType} {await response.Content.ReadAsStringAsync()}");
}

record Book(string Title, int Pages);

class Shelf : ConcurrentDictionary<int, Book>
{
    public static long Square(int value) => (long)value * value;

    public static T Echo<T>(T value) => value;

    public async IAsyncEnumerable<string> Titles()
    {
        foreach (Book book in Values)
        {
            await Task.Yield();
            yield return book.Title;
        }
    }
}
