// An option type whose generic virtual methods take closures, chained for each item.
using System;

abstract class Option<T>
{
    public abstract Option<U> Bind<U>(Func<T, Option<U>> next);

    public abstract T Or(T otherwise);

    public Option<U> Map<U>(Func<T, U> change) => Bind<U>(value => new Some<U>(change(value)));
}

class Some<T>(T value) : Option<T>
{
    public override Option<U> Bind<U>(Func<T, Option<U>> next) => next(value);

    public override T Or(T otherwise) => value;
}

class None<T> : Option<T>
{
    public static readonly None<T> Instance = new();

    public override Option<U> Bind<U>(Func<T, Option<U>> next) => None<U>.Instance;

    public override T Or(T otherwise) => otherwise;
}

static class Program
{
    static readonly int[] Values = new Lcg(41).Ints(100_000, 1 << 16);

    static long Run()
    {
        long checksum = 0;
        foreach (int value in Values)
        {
            int offset = value & 7;
            checksum += new Some<int>(value)
                .Map(x => x + offset)
                .Bind<long>(x => x % 5 == 0 ? None<long>.Instance : new Some<long>(2L * x))
                .Map(x => x - offset)
                .Or(1);
        }
        return checksum;
    }

    static int Main() => Harness.Measure(Run);
}
