// These types are valid only through members of the class library that nothing calls, so trimming must leave those.
using System;
using System.Collections;
using System.Collections.Generic;
using System.IO;

interface IClosable { void Close(); }
class Closable : StringWriter, IClosable { }
class Order : Comparer<int> { public override int Compare(int a, int b) => b - a; }
class Untyped : IComparer { int IComparer.Compare(object a, object b) => 0; }
class Pool<T> where T : new() { }

static class Program
{
    static string Describe(Pool<Version> pool) => pool == null ? "no pool" : "a pool";

    static void Main() => Console.WriteLine($"{new Closable().NewLine.Length} {new Order().Compare(1, 3)} {new Untyped()} {Describe(null)}");
}
