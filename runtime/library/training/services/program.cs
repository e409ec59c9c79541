// Services on ASP.NET Core's framework. Each runs in a process of its own, in an empty folder, and is its own client
// on a free loopback port. With no argument this lists them.
using System.ComponentModel.DataAnnotations;
using System.Net;
using System.Net.Http.Headers;
using System.Security.Claims;
using System.Security.Cryptography;
using System.Security.Cryptography.X509Certificates;
using System.Text.RegularExpressions;
using Microsoft.AspNetCore.Authentication;
using Microsoft.Extensions.Caching.Memory;
using Microsoft.Extensions.Options;

if (args is [])
{
    Console.WriteLine("worker minimal secure controllers views");
    return 0;
}
File.WriteAllText("appsettings.json", """
    { "Logging": { "LogLevel": { "Default": "Information", "Microsoft.AspNetCore": "Warning" } }, "AllowedHosts": "*",
      "Shop": { "Name": "Corner", "Limit": 50, "Delay": "00:00:00.001", "IsOpen": true, "Regions": ["north", "south"] } }
    """);
switch (args[0])
{
    case "worker": await RunWorker(); break;
    case "minimal": await RunMinimalApi(secure: false); break;
    case "secure": await RunMinimalApi(secure: true); break;
    case "controllers": await RunControllers(); break;
    case "views": await RunViews(); break;
    default: return 2;
}
return 0;

static async Task RunWorker()
{
    HostApplicationBuilder builder = Host.CreateApplicationBuilder(["--Shop:Limit=40"]);
    AddShop(builder);
    builder.Services.AddHostedService<Worker>().AddHttpClient();
    await builder.Build().RunAsync();
    using IHost older = Host.CreateDefaultBuilder().ConfigureServices(services => services.AddTransient<Orders>()).Build();
    await older.StartAsync();
    await older.StopAsync();
}

static async Task RunMinimalApi(bool secure)
{
    WebApplicationBuilder builder = CreateBuilder(secure);
    builder.Services.AddProblemDetails().AddCors().AddResponseCompression().AddEndpointsApiExplorer().AddHealthChecks();
    WebApplication app = builder.Build();
    app.UseExceptionHandler().UseResponseCompression().UseCors(policy => policy.AllowAnyOrigin());
    app.Use(async (context, next) => { context.Response.Headers["X-Id"] = context.TraceIdentifier; await next(context); });
    app.MapHealthChecks("/health");
    app.MapGet("/", () => "Hello");
    app.MapGet("/fails", IResult () => throw new InvalidOperationException("on purpose"));
    RouteGroupBuilder api = app.MapGroup("/api/orders").WithTags("orders");
    api.MapGet("/", (Orders orders, int? take, string customer) => orders.All.Take(take ?? 9));
    api.MapGet("/{id:int}", async (int id, Orders orders, CancellationToken _) => await orders.Find(id) is { } order ? Results.Ok(order) : Results.NotFound()).WithName("order");
    api.MapPost("/", (Order order, Orders orders) => TypedResults.Created($"/api/orders/{orders.Add(order)}", order)).AddEndpointFilter((context, next) => next(context));
    api.MapDelete("/{id}", (int id, HttpContext context) => Results.NoContent());
    await Serve(app, async client =>
    {
        if (secure) client.DefaultRequestVersion = HttpVersion.Version20;
        await Get(client, "/", HttpStatusCode.OK);
        await Get(client, "/health", HttpStatusCode.OK);
        await Get(client, "/fails", HttpStatusCode.InternalServerError);
        await UseOrders(client);
    });
}

static async Task RunControllers()
{
    WebApplicationBuilder builder = CreateBuilder(secure: false);
    builder.Services.AddControllers();
    builder.Services.AddAuthorization().AddHttpContextAccessor().AddSignalR();
    WebApplication app = builder.Build();
    app.UseHttpsRedirection().UseAuthorization();
    app.MapControllers();
    await Serve(app, async client =>
    {
        await UseOrders(client);
        Expect(await client.PostAsJsonAsync("/api/orders", new Order()), HttpStatusCode.BadRequest);
    });
}

static async Task RunViews()
{
    Directory.CreateDirectory("wwwroot");
    File.WriteAllText("wwwroot/site.css", "body { margin: 0 }");
    WebApplicationBuilder builder = CreateBuilder(secure: false);
    builder.Services.AddControllersWithViews();
    builder.Services.AddRazorPages();
    builder.Services.AddAuthentication("Cookies").AddCookie();
    WebApplication app = builder.Build();
    app.UseExceptionHandler("/about").UseHsts().UseStaticFiles().UseRouting().UseAuthentication().UseAuthorization();
    app.MapControllerRoute("default", "{controller=Orders}/{action=Index}/{id?}");
    app.MapRazorPages();
    app.MapGet("/login", (HttpContext context) => context.SignInAsync(new ClaimsPrincipal(new ClaimsIdentity([new(ClaimTypes.Name, "Ada")], "Cookies"))));
    await Serve(app, async client =>
    {
        foreach (string path in (string[])["/", "/site.css", "/about", "/login"]) await Get(client, path, HttpStatusCode.OK);
        for (int i = 0; i < 10; i++)
        {
            string token = Regex.Match(await client.GetStringAsync("/orders/edit"), "Token\" type=\"hidden\" value=\"(.*?)\"").Groups[1].Value;
            Dictionary<string, string> form = new() { ["Customer"] = i == 0 ? "" : "Ada", ["Quantity"] = "2", ["__RequestVerificationToken"] = token };
            Expect(await client.PostAsync("/orders/edit", new FormUrlEncodedContent(form)), HttpStatusCode.OK);
        }
    });
}

static void AddShop(IHostApplicationBuilder builder)
{
    builder.Services.AddOptions<Shop>().Bind(builder.Configuration.GetSection("Shop")).ValidateDataAnnotations().ValidateOnStart();
    builder.Services.AddMemoryCache().AddSingleton<Orders>().AddScoped(_ => new Order { Quantity = builder.Configuration.GetValue<int>("Shop:Limit") });
}

static WebApplicationBuilder CreateBuilder(bool secure)
{
    WebApplicationBuilder builder = WebApplication.CreateBuilder();
    AddShop(builder);
    if (!secure)
    {
        builder.WebHost.UseUrls("http://127.0.0.1:0");
        return builder;
    }
    X509Certificate2 certificate = new CertificateRequest("CN=localhost", ECDsa.Create(ECCurve.NamedCurves.nistP256), HashAlgorithmName.SHA256).CreateSelfSigned(DateTimeOffset.Now.AddDays(-1), DateTimeOffset.Now.AddDays(1));
    builder.WebHost.ConfigureKestrel(server => server.Listen(IPAddress.Loopback, 0, port => port.UseHttps(certificate)));
    return builder;
}

static async Task Serve(WebApplication app, Func<HttpClient, Task> visit)
{
    Task running = app.RunAsync();
    var started = new TaskCompletionSource(TaskCreationOptions.RunContinuationsAsynchronously);
    app.Lifetime.ApplicationStarted.Register(started.SetResult);
    await await Task.WhenAny(started.Task, running);
    var handler = new HttpClientHandler { AutomaticDecompression = DecompressionMethods.GZip, ServerCertificateCustomValidationCallback = (_, certificate, _, _) => certificate.Subject == "CN=localhost" };
    using (var client = new HttpClient(handler) { BaseAddress = new Uri(app.Urls.First()) }) await visit(client);
    app.Lifetime.StopApplication();
    await running;
}

static async Task UseOrders(HttpClient client)
{
    client.DefaultRequestHeaders.Authorization = new AuthenticationHeaderValue("Bearer", "none");
    for (int i = 0; i < 35; i++)
    {
        Expect(await client.PostAsJsonAsync("/api/orders", new Order { Customer = "Ada", Quantity = 1 + i }), HttpStatusCode.Created);
        await client.GetFromJsonAsync<Order>($"/api/orders/{i}");
    }
    await client.GetFromJsonAsync<List<Order>>("/api/orders?take=5&customer=Ada%20L");
    await Get(client, "/api/orders/999", HttpStatusCode.NotFound);
    await Get(client, "/no/such/page", HttpStatusCode.NotFound);
    Expect(await client.DeleteAsync("/api/orders/1"), HttpStatusCode.NoContent);
}

static async Task Get(HttpClient client, string path, HttpStatusCode status) => Expect(await client.GetAsync(path), status);

static void Expect(HttpResponseMessage response, HttpStatusCode status)
{
    using (response)
        if (response.StatusCode != status) throw new InvalidOperationException($"{response.RequestMessage.RequestUri}: {response.StatusCode}");
}

public class Shop
{
    [Required] public string Name { get; set; }
    public int Limit { get; set; }
    public TimeSpan Delay { get; set; }
    public bool IsOpen { get; set; }
    public List<string> Regions { get; set; }
}

public class Order
{
    [Required, StringLength(30), Display(Name = "Who")] public string Customer { get; set; }
    [Range(1, 100)] public int Quantity { get; set; }
    public decimal Price { get; set; } = 9.5m;
    public DateTime Placed { get; set; } = DateTime.UtcNow;
    public bool IsPaid { get; set; }
    public DayOfWeek? Delivery { get; set; }
}

public partial class Orders(ILogger<Orders> logger, IMemoryCache cache = null)
{
    public List<Order> All { get; } = [];

    public int Add(Order order)
    {
        using (logger.BeginScope("Customer {Customer}", order.Customer)) logger.LogInformation("Order {Number} for {Quantity}", All.Count, order.Quantity);
        All.Add(order);
        return All.Count - 1;
    }

    public Task<Order> Find(int id) => cache.GetOrCreateAsync(id, entry =>
    {
        entry.SlidingExpiration = TimeSpan.FromMinutes(1);
        LogMiss(id);
        return Task.FromResult(All.ElementAtOrDefault(id));
    });

    [LoggerMessage(LogLevel.Information, "Order {Id} was not cached")]
    private partial void LogMiss(int id);
}

class Worker(IServiceScopeFactory scopes, IOptionsMonitor<Shop> shop, IHttpClientFactory clients, IHostApplicationLifetime lifetime) : BackgroundService
{
    protected override async Task ExecuteAsync(CancellationToken stopping)
    {
        clients.CreateClient("unused").Dispose();
        for (int i = 0; i < shop.CurrentValue.Limit; i++)
        {
            await using AsyncServiceScope scope = scopes.CreateAsyncScope();
            var orders = scope.ServiceProvider.GetRequiredService<Orders>();
            await orders.Find(orders.Add(scope.ServiceProvider.GetRequiredService<Order>()));
            await Task.Delay(shop.CurrentValue.Delay, stopping);
        }
        lifetime.StopApplication();
    }
}
