// Types for the loader's unit tests, which read this assembly and run none of it.
#pragma warning disable CS0169, CS0649
using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

struct Empty { }
struct Padded { public byte A; public long B; public short C; }
[StructLayout(LayoutKind.Sequential, Pack = 2)] struct Packed { public byte A; public long B; public short C; }
[StructLayout(LayoutKind.Auto)] struct Sorted { public byte A; public long B; public short C; }
[StructLayout(LayoutKind.Sequential, Size = 13)] struct Sized { public int A; }
[StructLayout(LayoutKind.Explicit)] struct Union { [FieldOffset(0)] public int A; [FieldOffset(2)] public short B; [FieldOffset(8)] public string C; }
[StructLayout(LayoutKind.Explicit)] struct Forged { [FieldOffset(0)] public long A; [FieldOffset(0)] public string B; }
struct WithReferences { public int A; public string B; public KeyValuePair<int, object> C; }
[InlineArray(3)] struct Three<T> { T first; }
struct Wide { public byte A; public Int128 B; }
ref struct Cursor { public string Text; public ref int Position; }
class Base { public byte A; }
class Derived : Base { public object B; public byte C; public static string Shared; [ThreadStatic] public static int Own; }
class Finalizable { ~Finalizable() { } }
class StillFinalizable : Finalizable { }
enum Small : byte { One = 1 }

struct Cell<T> { public T Value; }
struct Tree<T> { public static Cell<Tree<T>> Root; public T Item; }
class Entity<T> { }
class Order<T> : Entity<Order<T>> { }
class Expanding<T> : Entity<Expanding<Expanding<T>>> { }
class Outer<T> { public class Inner<U> { } }
class Constrained<T> where T : struct, IComparable<T> { }
interface IIn<in T> { }
class Circular : IIn<IIn<Circular>> { }

class Animal
{
    public virtual void Speak() { }
    public virtual Animal Breed() => null;
    public virtual T Echo<T>(T value) => value;
}
class Dog : Animal
{
    public override void Speak() { }
    public override Dog Breed() => null;
    public override T Echo<T>(T value) => value;
}
class Puppy : Dog { public override Dog Breed() => null; }
class Impostor : Dog { public new virtual void Speak() { } }

interface IRun { void Run(); }
class Runner : IRun { public virtual void Run() { } }
class FastRunner : Runner { public override void Run() { } }
class HidingRunner : Runner { public new virtual void Run() { } }
class RelistingRunner : Runner, IRun { public new virtual void Run() { } }
class ExplicitRunner : IRun { void IRun.Run() { } public virtual void Run() { } }
class Walker { public virtual void Run() { } }
class InheritingRunner : Walker, IRun { }
struct StructRunner : IRun { public void Run() { } }

interface ITake<T> { void Take(T value); }
class Taker<T> : ITake<T> { public virtual void Take(int value) { } public virtual void Take(T value) { } }
interface ISource<out T> { T Next(); }
class DogSource : ISource<Dog> { public Dog Next() => null; }

interface IGreet { void Greet() { } }
interface ILoud : IGreet { void IGreet.Greet() { } }
class Plain : IGreet { }
class Loud : IGreet, ILoud { }
interface IZero<T> { static abstract T Zero(); static virtual T One() => default; }
struct Number : IZero<Number> { public static Number Zero() => default; }

static class Program
{
    static void Main()
    {
        try { Console.WriteLine("text"); } finally { Console.WriteLine(); }
    }
}
