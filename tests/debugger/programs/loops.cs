using System.Diagnostics;

static class Loops
{
    static volatile bool isOver;
    static long ticks;

    static int Counted(int i, string word)
    {
        return i + word.Length; // :counted
    }

    public static void Count(string word)
    {
        int total = 0;
        for (int i = 0; i < 10000; i++)
        {
            total += Counted(i, word); // :count
        }
        Console.WriteLine(total); // :total
    }

    static long Mix(long sum, long turns)
    {
        return sum + (turns & 3); // :mix
    }

    public static void Spin()
    {
        long sum = 0, turns = 0;
        Func<long, long, long> mix = Mix;
        while (!isOver)
        {
            sum = mix(sum, turns); // :spin
            if (++turns == 50_000_000) Console.WriteLine("hot"); // :turn
        }
        long expected = turns / 4 * 6 + (turns % 4 == 3 ? 3 : turns % 4 == 2 ? 1 : 0);
        Console.WriteLine($"sum is right: {sum == expected}");
    }

    static long Outer(long turns)
    {
        return Mix(1, turns); // :outer
    }

    static void Heat()
    {
        for (int round = 0; round < 20; round++)
        {
            for (int i = 0; i < 50_000; i++) ticks += Outer(i);
            Thread.Sleep(20);
        }
    }

    public static void Warm()
    {
        Heat();
        ticks = Outer(3); // :warmed
    }

    static void Sleep(object dream)
    {
        Thread.Sleep(Timeout.Infinite); // :sleep
        GC.KeepAlive(dream);
    }

    public static void Threads()
    {
        var sleeper = new Thread(Sleep) { Name = "sleeper", IsBackground = true };
        sleeper.Start("sheep");
        while ((sleeper.ThreadState & System.Threading.ThreadState.WaitSleepJoin) == 0) Thread.Yield();
        new Thread(() => { while (!isOver) Interlocked.Increment(ref ticks); }).Start();
        Spin();
    }

    static void Raced(int number)
    {
        Interlocked.Add(ref ticks, number); // :raced
    }

    public static void Race()
    {
        for (int thread = 0; thread < 4; thread++)
            new Thread(first => { for (int i = 0; i < 5; i++) Raced((int)first + i); }).Start(5 * thread);
    }

    static void Handle(int turn)
    {
        ticks += turn; // :handle
    }

    public static void Serve()
    {
        for (int turn = 0; !isOver; turn++)
        {
            Handle(turn); // :served
            if (turn == 600) Console.WriteLine("ready");
            if (turn > 600) Thread.Sleep(100);
        }
        Console.WriteLine($"attached: {Debugger.IsAttached}");
    }

    public static void Ask()
    {
        int before = 41;
        Console.WriteLine("ready");
        string answer = Console.ReadLine();
        Console.WriteLine(answer + before); // :answered
    }
}
