// Runs the same few methods over many classes.
using System;
using System.Collections.Generic;

int count = int.Parse(args[0]);
var types = new List<Type> { typeof(Seed) };
for (int i = 0; types.Count < count; i++)
{
    types.Add(typeof(Left<>).MakeGenericType(types[i]));
    types.Add(typeof(Right<>).MakeGenericType(types[i]));
}
var steps = types.ConvertAll(type => typeof(Work).GetMethod("A").MakeGenericMethod(type).CreateDelegate<Func<int>>());
int sum = 0;
foreach (Func<int> step in steps) sum += step();
Console.WriteLine(sum);

class Seed;
class Left<T>;
class Right<T>;

static class Work
{
    public static int A<T>() => B<T>() + 1;
    static int B<T>() => C<T>() + 1;
    static int C<T>() => D<T>() + 1;
    static int D<T>() => typeof(T) == typeof(Seed) ? 2 : 1;
}
