using System;
using System.Collections.Generic;

class Entity<T> where T : Entity<T> { public static T Last; }
class Order<T> : Entity<Order<T>>, IEquatable<T[]> { public bool Equals(T[] other) => Last == this; }
struct Cell<A, B> { public A First; public B Second; public Cell<B, A>[] Others; }
struct Grows<T> { public Cell<T, Cell<T, long>> Inner; public static Grows<Grows<T>>[] Next; }

static class Generics
{
    static void Main() { }

    static T Make<T>() where T : new() => new T();

    static int Deeper<T, U>(T a, U b, int n) where U : T => n == 0 ? a.GetHashCode() : Deeper<T[], T[]>([a], [b], n - 1);

    static object Casts<T>(object o, T t) => t is int i ? i : t == null ? (T)o : typeof(T) == typeof(string) ? o as T[] : t;

    static int Uses(List<Cell<int, string>> list, Grows<float> g) =>
        list[0].First + (int)g.Inner.First + Make<int>() + Deeper(1, 2, 3) + (int)Casts<long?>(list, null);

    static string Arrays(string[,] a, Cell<byte, byte>[,,] b, int[][] c)
    {
        a[0, 1] = (new string[2, 3])[1, c[0][1]];
        b[1, 2, 3].First++;
        return new string('a', 3);
    }
}
