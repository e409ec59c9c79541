// Scripts that set things going, and leave them so. Each that runs elsewhere tells the host once it is under way.
using System;
using System.Collections.Generic;
using System.ComponentModel;
using System.IO.Pipes;
using System.Linq;
using System.Reflection;
using System.Reflection.Metadata;
using System.Runtime.CompilerServices;
using System.Text.Json;
using System.Threading;
using System.Threading.Channels;
using System.Threading.Tasks;

[assembly: MetadataUpdateHandler(typeof(Registry))]

public static class Registry
{
    public static readonly List<object> Entries = [];
    public static bool IsFaulty;

    static void ClearCache(Type[] types)
    {
        if (IsFaulty) throw new Exception("from a handler");
        Entries.Clear();
    }
}

public enum Mood { Calm, Angry }
public struct Spot { public int X { get; set; } }
public record Save(string Name, Mood Mood, Spot? Spot, List<Save> Others, Dictionary<string, Spot> Spots);

public class Panel
{
    [DefaultValue(3), Description("How wide")] public int Width { get; set; }
    public Mood Mood { get; set; }
    public Spot? Spot { get; set; }
    public List<Panel> Children { get; set; }
    public event Action Closed { add { } remove { } }
}

public class Animal { public virtual int Legs() => 4; }
public class Okapi : Animal { }

public static class Script
{
    [MethodImpl(MethodImplOptions.InternalCall)] static extern void UnderWay();
    [MethodImpl(MethodImplOptions.InternalCall)] static extern void HostAct();

    const int Hour = 3_600_000;
    static readonly List<object> kept = [];
    static readonly CancellationTokenSource never = new();
    static volatile int spins;
    static int cleanups, catches;
    static string story = "";

    static void Main() { }

    public static int Add(int a, int b) => a + b;
    public static int Cleanups() => cleanups;
    public static int Catches() => catches;
    public static void Act() => HostAct();

    // ---- Threads, the pool and timers ----

    static void Spin() { UnderWay(); while (true) { } }
    static void Sleep() { UnderWay(); Thread.Sleep(Timeout.Infinite); }
    static void Start(ThreadStart body) => new Thread(body).Start();

    public static void SpinningThread() => Start(Spin);
    public static void SleepingThread() => Start(Sleep);
    public static void ReadingThread() => Start(() => { using var pipe = new AnonymousPipeServerStream(PipeDirection.In); UnderWay(); pipe.ReadByte(); });
    public static void LibraryThread() => Start(() => { UnderWay(); Enumerable.InfiniteSequence(0L, 0L).All(long.IsEvenInteger); });
    public static void ReflectingThread() => Start(() => typeof(Script).GetMethod("Spin", BindingFlags.Static | BindingFlags.NonPublic).Invoke(null, null));
    public static void ActingThread() => Start(() => { while (true) HostAct(); });
    public static void RelayOfThreads() { Relay(); UnderWay(); static void Relay() => Start(Relay); }
    public static void LongTask() => Task.Factory.StartNew(Sleep, TaskCreationOptions.LongRunning);
    public static void SpinningTask() => Task.Run(Spin);
    public static void SleepingWorkItem() => ThreadPool.QueueUserWorkItem(_ => Sleep());
    public static void RelayOfWorkItems() { WaitCallback relay = null; relay = _ => ThreadPool.QueueUserWorkItem(relay); relay(null); UnderWay(); }
    public static void Backlog() { for (int i = 0; i < 200; i++) Task.Run(Sleep); }
    public static void ParallelLoop() => Task.Run(() => Parallel.For(0, 100, _ => Sleep()));

    public static async void YieldingLoop() { UnderWay(); while (true) await Task.Yield(); }
    public static void YieldingTask() => Task.Run(async () => { UnderWay(); while (true) await Task.Yield(); });
    public static void SpinningAfterAwait() => Task.Run(async () => { await Task.Yield(); Spin(); });
    public static void DelayingLoop() => Task.Run(async () => { UnderWay(); while (true) await Task.Delay(1); });
    public static void LongDelay() { _ = Outer(); UnderWay(); static async Task Outer() => await Inner(); static async Task<Spot> Inner() { await Task.Delay(Hour, never.Token); return default; } }
    public static void ManyDelays() { for (int i = 0; i < 3000; i++) _ = Wait(); UnderWay(); static async Task Wait() => await Task.Delay(Hour, never.Token); }
    public static async void Ticker() { var timer = new PeriodicTimer(TimeSpan.FromHours(1)); UnderWay(); while (await timer.WaitForNextTickAsync()) spins++; }
    public static void BusyTimer() => kept.Add(new Timer(_ => { if (spins++ == 0) UnderWay(); }, null, 0, 1));
    public static void StuckTimer() => kept.Add(new Timer(_ => Sleep(), null, 0, Hour));
    public static void IdleTimer() { kept.Add(new Timer(_ => spins++, null, Hour, Hour)); UnderWay(); }
    public static void ComponentTimer() { var timer = new System.Timers.Timer(Hour); timer.Elapsed += (_, _) => spins++; timer.Start(); UnderWay(); }
    public static void Timeouts() { new CancellationTokenSource(Hour).Token.Register(() => spins++); UnderWay(); }

    public static void PingPong()
    {
        Channel<int> there = Channel.CreateUnbounded<int>(), back = Channel.CreateUnbounded<int>();
        _ = Pass(there, back);
        _ = Pass(back, there);
        there.Writer.TryWrite(0);
        UnderWay();
        static async Task Pass(Channel<int> from, Channel<int> to) { while (true) to.Writer.TryWrite(await from.Reader.ReadAsync() + 1); }
    }

    public static void StubbornThread() => Start(() =>
    {
        while (true)
        {
            try { try { lock (kept) Spin(); } finally { cleanups++; } }
            catch { catches++; }
        }
    });

    public static void AsyncInFinally() => Task.Run(() => { try { Sleep(); } finally { _ = Quick(); } static async Task Quick() { Thread.Sleep(1); await Task.Yield(); } });

    public static bool CanLock() { lock (kept) return true; }
    public static int UsePool() => Task.Run(async () => { await Task.Delay(1); return 42; }).Result;
    public static long TimerCount() => Timer.ActiveCount;

    // For another context to run.
    public static Action GetSleeper() => Sleep;
    public static Task RunOnThread(Action job) => Task.Factory.StartNew(() => { try { job(); } catch (Exception e) { story = e.ToString(); kept.Add(e); } }, TaskCreationOptions.LongRunning);
    public static string StoryAfter(Task task) { task.Wait(); return story; }
    public static Task SharedDelay() { Task delay = Task.Delay(Hour); _ = Await(delay); return delay; }
    public static async Task Await(Task task) { await task; spins++; }

    // ---- Caches ----

    static readonly Save save = new("a", Mood.Angry, new Spot { X = 1 }, [], new() { ["b"] = default });
    public static void UseJson() => kept.Add(JsonSerializer.Deserialize<Save>(JsonSerializer.Serialize(save)));
    public static void UseJsonOptions() => kept.Add(JsonSerializer.Serialize<object>(save, new JsonSerializerOptions { WriteIndented = true }));
    public static void UseWebJson() => kept.Add(JsonSerializer.Serialize(new { Spots = new Spot[1] }, JsonSerializerOptions.Web));

    public static void UseTypeDescriptor()
    {
        var panel = new Panel();
        foreach (PropertyDescriptor property in TypeDescriptor.GetProperties(panel)) kept.Add(property.Converter.ConvertToString(property.GetValue(panel)));
        kept.Add(TypeDescriptor.GetEvents(panel));
        kept.Add(TypeDescriptor.GetAttributes(typeof(Panel)));
        kept.Add(TypeDescriptor.GetConverter(typeof(Mood)).ConvertFromString("Angry"));
    }

    public static string Describe() => JsonSerializer.Serialize(new Spot { X = TypeDescriptor.GetProperties(typeof(Panel)).Count });
    public static void WatchRefreshes() => TypeDescriptor.Refreshed += _ => spins++;
    public static void Register(object entry, bool isFaulty) { Registry.Entries.Add(entry); Registry.IsFaulty = isFaulty; }

    // ---- The main thread ----

    static readonly AsyncLocal<string> mark = new();
    static void Tell(string what) => story += $"{what}{Environment.CurrentManagedThreadId} ";
    public static string TakeStory() => Interlocked.Exchange(ref story, "");
    public static string Mark() => mark.Value ?? "none";

    public static async void Steps(string name, int count) { for (int i = 0; i < count; i++) { await Task.Yield(); Tell(name); } }
    public static async void Work() { await Task.Run(() => Thread.Sleep(1)); await Task.Delay(1); Tell("back"); }
    public static async Task Leave() { await Task.CompletedTask.ConfigureAwait(ConfigureAwaitOptions.ForceYielding); UnderWay(); }
    public static async void FailLater() { await Task.Yield(); throw new FormatException("too late"); }
    public static async Task HangLater() { await Task.Yield(); mark.Value = "hung"; HostAct(); while (true) { } }
    public static void PostNull() => SynchronizationContext.Current.Post(null, null);
    public static void SendHere() => SynchronizationContext.Current.CreateCopy().Send(state => Tell((string)state), "here");

    public static void SendFromThread()
    {
        SynchronizationContext main = SynchronizationContext.Current;
        Start(() =>
        {
            main.Send(_ => Tell("sent"), null);
            try { main.Send(_ => throw new FormatException("thrown"), null); } catch (FormatException e) { story += e.Message; }
            UnderWay();
        });
    }

    // ---- Resolvers and profiles ----

    public static string Load(string name) => Assembly.Load(name).GetName().Name;
    public static string LoadInPool(string name) => Task.Run(() => Load(name)).Result;

    [MethodImpl(MethodImplOptions.NoInlining)] static int LegsOf(Animal animal) => animal.Legs();
    public static int CountLegs(Animal animal) { int sum = 0; for (int i = 0; i < 20_000; i++) sum += LegsOf(animal); return sum; }
}
