// A request pipeline as ASP.NET Core builds one: delegates that wrap the next, middleware behind an interface, a router,
// and handlers that write to a buffered body. One flush in 64 has to wait.
using System;
using System.Collections.Generic;
using System.Threading.Tasks;

delegate Task RequestDelegate(HttpContext context);

sealed class HttpContext
{
    public string Path;
    public int Token, User, Status, Written;
    public readonly Body Body = new();
}

sealed class Body
{
    int buffered, flushes;

    public async ValueTask<int> WriteAsync(int length)
    {
        buffered += length;
        if (buffered >= 4096)
            await FlushAsync();
        return length;
    }

    async Task FlushAsync()
    {
        buffered = 0;
        if (++flushes % 64 == 0)
            await Task.Yield();
    }
}

interface IMiddleware
{
    Task InvokeAsync(HttpContext context, RequestDelegate next);
}

interface IAuthenticator
{
    ValueTask<int> AuthenticateAsync(int token);
}

sealed class TokenAuthenticator : IAuthenticator
{
    public async ValueTask<int> AuthenticateAsync(int token) => await IsRevokedAsync(token) ? 0 : token % 1000 + 1;

    static ValueTask<bool> IsRevokedAsync(int token) => new(token % 50 == 0);
}

sealed class ExceptionHandler : IMiddleware
{
    public async Task InvokeAsync(HttpContext context, RequestDelegate next)
    {
        try
        {
            await next(context);
        }
        catch (InvalidOperationException)
        {
            context.Status = 500;
        }
    }
}

sealed class Metrics : IMiddleware
{
    public int Active, Served;

    public async Task InvokeAsync(HttpContext context, RequestDelegate next)
    {
        Active++;
        try
        {
            await next(context);
        }
        finally
        {
            Active--;
            Served++;
        }
    }
}

sealed class Authentication(IAuthenticator authenticator) : IMiddleware
{
    public async Task InvokeAsync(HttpContext context, RequestDelegate next)
    {
        context.User = await authenticator.AuthenticateAsync(context.Token);
        await next(context);
    }
}

sealed class Authorization(RequestDelegate next)
{
    public Task Invoke(HttpContext context)
    {
        if (context.User != 0)
            return next(context);
        context.Status = 401;
        return Task.CompletedTask;
    }
}

sealed class ApplicationBuilder
{
    readonly List<Func<RequestDelegate, RequestDelegate>> components = [];

    public void Use(Func<RequestDelegate, RequestDelegate> component) => components.Add(component);
    public void Use(Func<HttpContext, RequestDelegate, Task> middleware) => Use(next => context => middleware(context, next));
    public void Use(IMiddleware middleware) => Use(next => async context => await middleware.InvokeAsync(context, next));

    public RequestDelegate Build(RequestDelegate last)
    {
        for (int i = components.Count - 1; i >= 0; i--)
            last = components[i](last);
        return last;
    }
}

static class Program
{
    const int Rounds = 40;

    static readonly string[] Paths = ["/products", "/products", "/products", "/cart", "/health", "/missing"];
    static (string Path, int Token)[] requests;
    static RequestDelegate pipeline;

    static void SetUp()
    {
        var random = new Lcg(71);
        requests = new (string, int)[1000];
        for (int i = 0; i < requests.Length; i++)
            requests[i] = (Paths[random.Next(Paths.Length)], random.Next(1 << 20));

        var routes = new Dictionary<string, RequestDelegate>
        {
            ["/products"] = async context =>
            {
                context.Written += await context.Body.WriteAsync(120);
                context.Written += await context.Body.WriteAsync(context.User % 300);
            },
            ["/cart"] = async context => context.Written += await context.Body.WriteAsync(context.User % 80),
            ["/health"] = _ => Task.CompletedTask,
        };
        var builder = new ApplicationBuilder();
        builder.Use(new ExceptionHandler());
        builder.Use(new Metrics());
        builder.Use(async (context, next) =>
        {
            context.Status = 200;
            await next(context);
            context.Written += 17;
        });
        builder.Use(new Authentication(new TokenAuthenticator()));
        builder.Use(next => new Authorization(next).Invoke);
        pipeline = builder.Build(async context =>
        {
            if (routes.TryGetValue(context.Path, out RequestDelegate endpoint))
                await endpoint(context);
            else
                context.Status = 404;
        });
    }

    static async Task<long> ServeConnectionAsync()
    {
        var context = new HttpContext();
        long checksum = 0;
        for (int round = 0; round < Rounds; round++)
        {
            foreach ((string path, int token) in requests)
            {
                (context.Path, context.Token, context.Written) = (path, token + round, 0);
                await pipeline(context);
                checksum = checksum * 31 + context.Status + context.Written;
            }
        }
        return checksum;
    }

    static long Run() => ServeConnectionAsync().GetAwaiter().GetResult();

    static int Main()
    {
        SetUp();
        return Harness.Measure(Run);
    }
}
