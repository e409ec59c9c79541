using System.Collections.Concurrent;
using System.Threading.Channels;
using System.Threading.Tasks.Dataflow;

static class Concurrency
{
    public static async Task UseTasks()
    {
        using var stop = new CancellationTokenSource(TimeSpan.FromMinutes(5));
        using var gate = new SemaphoreSlim(2);
        var ambient = new AsyncLocal<string> { Value = "outer" };
        await Task.WhenAll(Words(200).Select(async word =>
        {
            using var linked = CancellationTokenSource.CreateLinkedTokenSource(stop.Token);
            using var registration = linked.Token.Register(() => { });
            await gate.WaitAsync(linked.Token).ConfigureAwait(false);
            ambient.Value = word;
            await Task.Run(() => Use(ambient.Value));
            gate.Release();
        }));
        await Results("text"); await Results(1); await Results(true); await Results(new object());
        await Task.WhenAny(Task.Delay(1), Task.Delay(60_000, stop.Token));
        await Task.Run(async () => await Task.Delay(TimeSpan.FromMilliseconds(1))).WaitAsync(TimeSpan.FromMinutes(1));
        await Task.Factory.StartNew(() => { }, TaskCreationOptions.LongRunning).ContinueWith(_ => { }, TaskScheduler.Default);
        await Task.Factory.StartNew(() => Task.CompletedTask).Unwrap();
        Task.WaitAll(Task.Run(() => Thread.Sleep(5)), Task.Run(() => { }));
        await Parallel.ForEachAsync(Words(50), async (_, _) => await Task.Yield());

        foreach (Channel<string> channel in (Channel<string>[])[Channel.CreateUnbounded<string>(), Channel.CreateBounded<string>(4)])
        {
            Task reading = Task.Run(async () => { await foreach (string word in channel.Reader.ReadAllAsync()) Use(word); });
            foreach (string word in Words(100)) await channel.Writer.WriteAsync(word);
            channel.Writer.Complete();
            await reading;
        }
        var block = new ActionBlock<string>(word => Use(word));
        block.Post("x");
        block.Complete();
        await block.Completion;

        using var ticks = new PeriodicTimer(TimeSpan.FromMilliseconds(1));
        await ticks.WaitForNextTickAsync();
        Task cancelled = Task.Delay(Timeout.Infinite, stop.Token);
        stop.Cancel();
        try { await cancelled; } catch (OperationCanceledException exception) { Use(exception.Message); }
        try { await Task.Run(() => throw new InvalidOperationException()); } catch (InvalidOperationException exception) { Use(exception.ToString()); }
        try { Task.Run(stop.Token.ThrowIfCancellationRequested).Wait(); } catch (AggregateException exception) { Use(exception.Flatten().Message); }
    }

    private static async Task Results<T>(T value)
    {
        for (int i = 0; i < 50; i++)
        {
            var source = new TaskCompletionSource<T>(TaskCreationOptions.RunContinuationsAsynchronously);
            ThreadPool.QueueUserWorkItem(_ => source.TrySetResult(value));
            Use(await source.Task.ConfigureAwait(false), await Task.FromResult(value), await Later(i), await Soon(i), await Task.WhenAll(Task.Run(() => value), Later(1)), Task.Run(() => Later(1)).Result);
        }

        async Task<T> Later(int i) { if (i % 2 == 1) await Task.Yield(); return value; }
        async ValueTask<T> Soon(int i) => await Later(i);
    }

    [ThreadStatic] private static int perThread;

    public static void UseThreads()
    {
        var (monitor, gate, shared) = (new object(), new Lock(), new ReaderWriterLockSlim());
        using var queue = new BlockingCollection<string>(16);
        using var local = new ThreadLocal<int>(() => 1);
        using var done = new CountdownEvent(2);
        using var slim = new ManualResetEventSlim();
        using var manual = new ManualResetEvent(false);
        using var automatic = new AutoResetEvent(false);
        using var mutex = new Mutex();
        int count = 0;
        Thread[] threads = [new(Consume) { IsBackground = true, Name = "worker" }, new(Consume, 1 << 20)];
        foreach (Thread thread in threads) thread.Start();
        foreach (string word in Words()) queue.Add(word);
        queue.CompleteAdding();
        done.Wait();
        foreach (Thread thread in threads) thread.Join();
        using (new Timer(_ => { slim.Set(); automatic.Set(); }, null, 5, Timeout.Infinite)) slim.Wait();
        Use(WaitHandle.WaitAny([manual, automatic]), manual.Set(), manual.WaitOne(1), manual.Reset(), mutex.WaitOne(), SpinWait.SpinUntil(() => count > 0, 1), Thread.CurrentThread.ManagedThreadId, SynchronizationContext.Current);
        mutex.ReleaseMutex();
        lock (monitor) Monitor.Wait(monitor, 1);
        var (bag, stack) = (new ConcurrentBag<string>(), new ConcurrentStack<string>());
        Parallel.For(0, 500, i => Interlocked.Add(ref count, i));
        Parallel.ForEach(Words(), new ParallelOptions { MaxDegreeOfParallelism = 2 }, bag.Add);
        Parallel.Invoke(() => stack.Push("a"), () => stack.TryPop(out _));
        Use(bag.ToArray(), Words().AsParallel().Select(word => word.Length).Sum(), GC.GetTotalMemory(true), GC.CollectionCount(0), GC.GetGCMemoryInfo().HeapSizeBytes);
        GC.WaitForPendingFinalizers();

        void Consume()
        {
            foreach (string word in queue.GetConsumingEnumerable())
            {
                lock (monitor) { perThread += local.Value; Monitor.PulseAll(monitor); }
                lock (gate) Interlocked.CompareExchange(ref count, Volatile.Read(ref count) + 1, count);
                shared.EnterReadLock();
                shared.ExitReadLock();
                shared.EnterWriteLock();
                shared.ExitWriteLock();
                Interlocked.Increment(ref count);
            }
            done.Signal();
        }
    }
}
