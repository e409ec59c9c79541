// Eight layers between a controller and a socket, where every call really waits. An event loop completes the reads of
// 16 connections in turn, as a socket engine does, and each request has an AsyncLocal.
using System;
using System.Collections.Generic;
using System.Threading;
using System.Threading.Tasks;
using System.Threading.Tasks.Sources;

sealed class Socket(Queue<Socket> ready) : IValueTaskSource<int>
{
    ManualResetValueTaskSourceCore<int> core;
    int request;

    public ValueTask<int> ExchangeAsync(int message)
    {
        request = message;
        core.Reset();
        ready.Enqueue(this);
        return new(this, core.Version);
    }

    public void Complete() => core.SetResult(request * 7 + 3 & 0xFFFF);

    public int GetResult(short token) => core.GetResult(token);
    public ValueTaskSourceStatus GetStatus(short token) => core.GetStatus(token);

    public void OnCompleted(Action<object> continuation, object state, short token, ValueTaskSourceOnCompletedFlags flags) =>
        core.OnCompleted(continuation, state, token, flags);
}

sealed class Protocol(Socket socket)
{
    public async ValueTask<int> RoundTripAsync(int command) => await SendFrameAsync(command << 2 | 1).ConfigureAwait(false) >> 1;

    async ValueTask<int> SendFrameAsync(int frame)
    {
        int reply = await socket.ExchangeAsync(frame).ConfigureAwait(false);
        return reply >= 0 ? reply : throw new InvalidOperationException("the connection is closed");
    }
}

abstract class Command
{
    public abstract Task<int> ExecuteScalarAsync(int key);
}

sealed class SqlCommand(Protocol protocol) : Command
{
    bool isBusy;

    public override async Task<int> ExecuteScalarAsync(int key)
    {
        if (isBusy)
            throw new InvalidOperationException("a command is in progress");
        isBusy = true;
        try
        {
            return await protocol.RoundTripAsync(key).ConfigureAwait(false);
        }
        finally
        {
            isBusy = false;
        }
    }
}

static class Retry
{
    public static async Task<T> ExecuteAsync<TState, T>(TState state, Func<TState, Task<T>> action)
    {
        for (int attempt = 1; ; attempt++)
        {
            try
            {
                return await action(state).ConfigureAwait(false);
            }
            catch (TimeoutException) when (attempt < 3)
            {
            }
        }
    }
}

sealed record Account(int Id, int Balance);

interface IRepository
{
    Task<Account> FindAsync(int id);
}

sealed class Repository(Command command) : IRepository
{
    public async Task<Account> FindAsync(int id) =>
        new(id, await Retry.ExecuteAsync((command, id), static state => state.command.ExecuteScalarAsync(state.id)));
}

sealed class AccountService(IRepository repository)
{
    public async Task<int> DifferenceAsync(int first, int second) =>
        (await repository.FindAsync(first)).Balance - (await repository.FindAsync(second)).Balance;
}

sealed class Controller(AccountService service)
{
    static readonly AsyncLocal<object> Activity = new();

    public async Task<int> GetAsync(int id)
    {
        Activity.Value = this;
        return await service.DifferenceAsync(id, id / 3) + (Activity.Value == this ? 1 : 0);
    }
}

static class Program
{
    const int Connections = 16;

    static int[] ids;

    static void SetUp() => ids = new Lcg(75).Ints(500, 1 << 16);

    static async Task<long> ServeAsync(Controller controller, int salt)
    {
        long checksum = 0;
        foreach (int id in ids)
            checksum = checksum * 31 + await controller.GetAsync(id ^ salt);
        return checksum;
    }

    static long Run()
    {
        var ready = new Queue<Socket>();
        var clients = new Task<long>[Connections];
        for (int i = 0; i < clients.Length; i++)
            clients[i] = ServeAsync(new(new(new Repository(new SqlCommand(new(new(ready)))))), i);
        while (ready.TryDequeue(out Socket socket))
            socket.Complete();
        long checksum = 0;
        foreach (Task<long> client in clients)
            checksum = checksum * 31 + client.Result;
        return checksum;
    }

    static int Main()
    {
        SetUp();
        return Harness.Measure(Run);
    }
}
