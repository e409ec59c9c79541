// A meal needs no allocation only while its animal is guessed and inlined. So each loop can tell when its guess is right.
using System;
using System.Runtime.CompilerServices;

sealed class Meal { public int Size; }
interface IAnimal { int Eat(Meal meal); }
sealed class Dog : IAnimal { public int Eat(Meal meal) => meal.Size * 4; }
sealed class Hen : IAnimal { public int Eat(Meal meal) => meal.Size * 2; }
sealed class Ant : IAnimal { public int Eat(Meal meal) => meal.Size; }

class Clock { public virtual int Tick() => 1; }

static class Farm
{
    static Clock clock = new();
    static int finallys;
    static bool wasFedAtOnce;

    // Goes on to the next animal whenever a thousand meals of this one have allocated nothing. Returns how many did so.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Feed(IAnimal[] animals, int rounds)
    {
        int fed = 0;
        try
        {
            for (int round = 0; round < rounds && fed < animals.Length; round++)
            {
                IAnimal animal = animals[fed];
                int portion = animal.Eat(new Meal { Size = 1 }), eaten = 0;
                long before = GC.GetAllocatedBytesForCurrentThread();
                for (int i = 0; i < 1000; i++) eaten += animal.Eat(new Meal { Size = i });
                if (eaten != 499_500 * portion) throw new Exception("the wrong animal ate");
                if (GC.GetAllocatedBytesForCurrentThread() == before) fed++;
                if (round == 0) wasFedAtOnce = fed == 1;
            }
            return fed;
        }
        finally { finallys++; }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int FeedOne(IAnimal animal) => animal.Eat(new Meal { Size = 1 });

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int FeedIfAny(IAnimal animal) => animal == null ? 0 : FeedOne(animal);

    static string FeedUntilGuessed(IAnimal animal)
    {
        for (long end = Environment.TickCount64 + 20_000; Environment.TickCount64 < end;)
        {
            long before = GC.GetAllocatedBytesForCurrentThread();
            for (int i = 0; i < 1000; i++) FeedIfAny(animal);
            if (GC.GetAllocatedBytesForCurrentThread() == before) return "guessed";
        }
        return "never guessed";
    }

    static void Main(string[] args)
    {
        IAnimal[] all = [new Dog(), new Hen(), new Ant()];
        const int patience = 200_000;
        if (args[0] == "wait")
        {
            // No class comes, so only stress can make the assumption about Tick fail.
            for (int ticks = 0; ticks < 300; ticks += clock.Tick()) System.Threading.Thread.Sleep(1);
            Console.WriteLine("waited");
            return;
        }
        if (args[0] == "late callee")
        {
            for (int call = 0; call < 100_000; call++) FeedIfAny(null);
            System.Threading.Thread.Sleep(100);
            Console.WriteLine($"dogs {FeedUntilGuessed(all[0])}, hens {FeedUntilGuessed(all[1])}");
            return;
        }
        if (args[0] == "dogs")
        {
            for (int call = 0; call < 3000; call++) Feed([all[0]], 1);
            while (Feed([all[0]], 1) == 0) continue;
            return;
        }
        Console.WriteLine($"{Feed(all, patience)} fed, the first {(wasFedAtOnce ? "at once" : "later")}, {finallys} finally");
    }
}
