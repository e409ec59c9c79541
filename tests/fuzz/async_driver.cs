// Compiled with driver.cs. One thread ends all waits, in the order that they began.
using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using System.Threading;
using System.Threading.Tasks;
using System.Threading.Tasks.Sources;

namespace System.Runtime.CompilerServices
{
    // The compiler knows this by name, and gives such a method a state machine.
    sealed class RuntimeAsyncMethodGenerationAttribute(bool runtimeAsync) : Attribute;
}

sealed class Loop : SynchronizationContext
{
    static readonly Queue<Action> Work = new();

    public static void Add(Action action) => Work.Enqueue(action);

    public override void Post(SendOrPostCallback callback, object state)
    {
        Trace.Mix(Work.Count);
        Add(() => callback(state));
    }

    public static int Run(bool hasContext, Func<Task<int>> start)
    {
        SetSynchronizationContext(hasContext ? new Loop() : null);
        Task<int> task = start();
        Trace.Mix((int)task.Status);
        while (Work.TryDequeue(out Action action))
            action();
        if (!task.IsCompleted)
            Environment.FailFast("a continuation was lost, or went to another thread");
        return task.GetAwaiter().GetResult();
    }

    public static Task<T> Later<T>(T value)
    {
        var source = new TaskCompletionSource<T>();
        Add(() => source.SetResult(value));
        return source.Task;
    }

    public static Task<int> Fails(Exception error, bool waits)
    {
        if (!waits)
            return Task.FromException<int>(error);
        var source = new TaskCompletionSource<int>();
        Add(() => source.SetException(error));
        return source.Task;
    }
}

readonly struct Paused(bool waits) : ICriticalNotifyCompletion
{
    public Paused GetAwaiter() => this;
    public bool IsCompleted => !waits;
    public void GetResult() { }
    public void OnCompleted(Action next) => throw new NotSupportedException();
    public void UnsafeOnCompleted(Action next) => Loop.Add(next);
}

sealed class Source<T> : IValueTaskSource<T>
{
    ManualResetValueTaskSourceCore<T> core;

    public static ValueTask<T> Of(T value, bool waits)
    {
        var source = new Source<T>();
        if (waits)
            Loop.Add(() => source.core.SetResult(value));
        else
            source.core.SetResult(value);
        return new(source, source.core.Version);
    }

    public T GetResult(short token) => core.GetResult(token);
    public ValueTaskSourceStatus GetStatus(short token) => core.GetStatus(token);

    public void OnCompleted(Action<object> next, object state, short token, ValueTaskSourceOnCompletedFlags flags) =>
        core.OnCompleted(next, state, token, flags);
}
