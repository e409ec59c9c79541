// Optimised code knows the class, the length and the delegate target of what a static readonly field holds.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading;

interface IShape { int Sides(); }
class Square : IShape { public int Sides() => 4; }

static class Program
{
    static readonly IShape Shape = new Square();
    static readonly object Text = new string('x', 3);
    static readonly object[] Covariant = new string[2];
    static readonly int[] Table = [3, 1, 4];
    static readonly int[,] Grid = new int[2, 3];
    static readonly Func<int, int> Twice = x => 2 * x;
    static readonly Func<string, int> Open = typeof(string).GetProperty("Length").GetMethod.CreateDelegate<Func<string, int>>();
    static readonly Action<List<int>> Both = (Action<List<int>>)(list => list.Add(1)) + (list => list.Add(2));
    static readonly IShape Missing = null;

    static string Outcome(Func<object> action)
    {
        try { return action().ToString(); }
        catch (Exception error) { return error.GetType().Name; }
    }

    static string Round(int i)
    {
        var list = new List<int>();
        Both(list);
        return string.Join(' ', Shape.Sides(), Text is string, Text is IShape, ((string)Text).Length, Grid.Length,
            Twice(i), Open("four"), list.Sum(), Outcome(() => Table[i % 4]), Outcome(() => Covariant[0] = i),
            Outcome(() => (int[])Text), Outcome(() => Missing.Sides()));
    }

    static IEnumerable<int> Numbers()
    {
        yield return 1;
    }

    // An iterator is its own enumerator only on the thread that made it.
    static bool IsOwnEnumerator(IEnumerable<int> numbers) => ReferenceEquals(numbers, numbers.GetEnumerator());

    static void Main()
    {
        for (int i = 0; i < 600; i++)
        {
            string line = Round(i) + " " + IsOwnEnumerator(Numbers());
            if (i >= 596)
                Console.WriteLine(line);
        }
        IEnumerable<int> numbers = Numbers();
        var thread = new Thread(() => Console.WriteLine(IsOwnEnumerator(numbers)));
        thread.Start();
        thread.Join();
    }
}
