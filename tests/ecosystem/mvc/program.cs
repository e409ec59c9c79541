// An MVC app with Razor views and pages, EF Core on SQLite, a SignalR hub and a gRPC service, on two free loopback
// ports, and the clients that call them.
using System.Net;
using Grpc.Core;
using Grpc.Net.Client;
using Microsoft.AspNetCore.DataProtection;
using Microsoft.AspNetCore.Http.Connections;
using Microsoft.AspNetCore.Server.Kestrel.Core;
using Microsoft.AspNetCore.SignalR;
using Microsoft.AspNetCore.SignalR.Client;
using Microsoft.EntityFrameworkCore;

HttpClient.DefaultProxy = new WebProxy();

var builder = WebApplication.CreateBuilder();
builder.Logging.ClearProviders().AddConsole(console => console.LogToStandardErrorThreshold = LogLevel.Trace).SetMinimumLevel(LogLevel.Error);
builder.WebHost.ConfigureKestrel(server =>
{
    server.Listen(IPAddress.Loopback, 0);
    server.Listen(IPAddress.Loopback, 0, port => port.Protocols = HttpProtocols.Http2);
});
builder.Services.AddDataProtection().PersistKeysToFileSystem(new DirectoryInfo("keys"));
builder.Services.AddDbContext<Library>(options => options.UseSqlite("Data Source=library.db"));
builder.Services.AddControllersWithViews();
builder.Services.AddRazorPages();
builder.Services.AddSignalR();
builder.Services.AddGrpc();

var app = builder.Build();
app.MapDefaultControllerRoute();
app.MapRazorPages();
app.MapHub<NewsHub>("/news");
app.MapGrpcService<CatalogService>();
using (IServiceScope scope = app.Services.CreateScope()) scope.ServiceProvider.GetRequiredService<Library>().Fill();
await app.StartAsync();
if (args is ["serve"])
{
    // Another process is the client, until it closes this one's input.
    Console.WriteLine(app.Urls.First());
    Console.In.ReadToEnd();
    await app.StopAsync();
    return;
}

using var client = new HttpClient { BaseAddress = new Uri(app.Urls.First()) };
if (args is ["telemetry"])
{
    await Telemetry.Report(() => client.GetStringAsync("/books"));
    await app.StopAsync();
    return;
}

await Show(client.GetAsync("/books"));
await Show(client.GetAsync("/schema"));
await Show(AddBook("", "many"));
await UseHub(HttpTransportType.WebSockets, "Shirley");
await UseHub(HttpTransportType.LongPolling, "The Professor");
await UseGrpc();
await Show(client.GetAsync("/api/authors"));
await Show(client.DeleteAsync("/api/authors/1"));
await Show(client.DeleteAsync("/api/authors/1"));
await Show(client.GetAsync("/api/authors"));
await app.StopAsync();

Task<HttpResponseMessage> AddBook(string title, string pages) =>
    client.PostAsync("/books/add", new FormUrlEncodedContent([new("title", title), new("pages", pages), new("authorId", "1")]));

async Task Show(Task<HttpResponseMessage> request)
{
    using HttpResponseMessage response = (await request).EnsureSuccessStatusCode();
    Console.WriteLine($"{response.RequestMessage.RequestUri.PathAndQuery}: {response.StatusCode} {response.Content.Headers.ContentType}");
    Console.WriteLine(await response.Content.ReadAsStringAsync());
}

async Task UseHub(HttpTransportType transport, string newTitle)
{
    await using HubConnection hub = new HubConnectionBuilder().WithUrl(new Uri(client.BaseAddress, "news"), transport).Build();
    var heard = new TaskCompletionSource<string>(TaskCreationOptions.RunContinuationsAsynchronously);
    hub.On<string>(nameof(IReader.Added), heard.SetResult);
    await hub.StartAsync();
    Console.WriteLine($"{transport}: {await hub.InvokeAsync<int>("Count", Genre.Novel)} novels");
    await Show(AddBook(newTitle, "330"));
    Console.WriteLine($"heard of {await heard.Task}");
    await foreach (string title in hub.StreamAsync<string>("Titles")) Console.WriteLine(title);
    try { await hub.InvokeAsync("Complain"); }
    catch (HubException exception) { Console.WriteLine(exception.Message); }
}

async Task UseGrpc()
{
    using var channel = GrpcChannel.ForAddress(app.Urls.Last());
    var catalog = new Catalog.CatalogClient(channel);
    Console.WriteLine(await catalog.FindAsync(new Query { Id = 1 }));
    using var call = catalog.FindEach();
    try
    {
        for (int id = 2; ; id++)
        {
            await call.RequestStream.WriteAsync(new Query { Id = id });
            await call.ResponseStream.MoveNext();
            Console.WriteLine(call.ResponseStream.Current);
        }
    }
    catch (RpcException exception) when (exception.StatusCode == StatusCode.NotFound) { Console.WriteLine(exception.Status.Detail); }
}
