// Instantiations that differ only in reference types may get copies of one another's tier-0 code. Each case runs for
// several classes in turn, of which a later one must not behave as an earlier one does.
using System;
using System.Collections.Generic;

Cases.Run<Cat, Dog>();
Cases.Run<Dog, Cat>();
Cases.Run<Fish, Bird>();
Cases.Run<Bird, Bird>();
Cases.Run<Kitten, Cat>();
Cases.Run<Cat, Kitten>();
Cases.Run<Stone, Fish>();
Cases.Run<IPet, Dog>();
Cases.Run<string, object>();
Cases.Run<object, string>();
Cases.Run<Cat[], Cat>();
Cases.Run<List<Cat>, Cat>();
Cases.Run<List<Dog>, Fish>();
Cases.Run<Action, List<Dog>>();

Console.WriteLine(string.Join(' ', Cases.Sound<Cat>(), Cases.Sound<Kitten>(), Cases.Sound<Dog>(), Cases.Sound<Fish>()));
Console.WriteLine(string.Join(' ', Cases.Catches<Mild>(), Cases.Catches<Grave>(), Cases.Catches<Fatal>()));
Console.WriteLine(string.Join(' ', Cases.Filters<Mild>(), Cases.Filters<Grave>(), Cases.Filters<Fatal>()));
Console.WriteLine(string.Join(' ', Cases.Make<Cat>(), Cases.Make<Dog>(), Cases.Make<Fish>(), Cases.Make<Kitten>()));

interface IPet { static virtual string Sound() => "..."; }
class Cat : IPet { public static string Sound() => "miaow"; }
class Kitten : Cat;
class Dog : IPet { public static string Sound() => "woof"; }
class Fish : IPet;
class Bird;
sealed class Stone;

class Mild : Exception;
class Grave : Exception;
class Fatal : Grave;

interface ITaker<T> { string Take(); }

struct Taker<T> : ITaker<T>
{
    public T Held;
    public string Take() => typeof(T).Name;
}

struct Large<T> { public T A, B, C, D, E; }

static class Statics<T>
{
    public static readonly string Name;
    public static int Count;
    [ThreadStatic] public static int OwnCount;

    static Statics()
    {
        Name = typeof(T).Name;
        Statics<Dog>.Count += 100;
    }
}

static class Cases
{
    public static void Run<T, U>() where T : class where U : class
    {
        Console.WriteLine(string.Join(' ', Statics<T>.Name, Statics<U>.Name + ":", IsDog<T>(), IsString<T>(), AreSame<T, U>(),
            IsListOf<T, U>(), IsTypeOfText<T>(), NamesCat<T>(), NamesArrayOfCat<T>(), NewCatIs<T>(), Is<T>(new Kitten()),
            Is<T>("text"), Cast<T>(new Dog()), ArrayIs<T, U>(), StoreCat<T>(), Address<T>(), BoxIsTaker<T>(),
            Take(new Taker<T>()), Count<T>(), CountOwn<U>(), Lambda<T, U>(), Grid<T>(), Copy<T>()));
    }

    static int IsDog<T>() => typeof(T) == typeof(Dog) ? 1 : 0;
    static int IsString<T>() => typeof(T) == typeof(string) ? 1 : 0;
    static int AreSame<T, U>() => typeof(T) == typeof(U) ? 1 : 0;
    static int IsListOf<T, U>() => typeof(T) == typeof(List<U>) ? 1 : 0;
    static int IsTypeOfText<T>() => "text".GetType() == typeof(T) ? 1 : 0;
    static string NamesCat<T>() => new List<Cat>().GetType().GenericTypeArguments[0].Name;
    static string NamesArrayOfCat<T>() => new Cat[1].GetType().Name;
    static int NewCatIs<T>() => new Cat() is T ? 1 : 0;
    static int Is<T>(object value) => value is T ? 1 : 0;
    static int ArrayIs<T, U>() => (object)new T[1] is U[] ? 1 : 0;
    static int BoxIsTaker<T>() => (object)new Taker<T>() is ITaker<Bird> ? 1 : 0;
    static string Take<T>(Taker<T> taker) => TakeFrom<Taker<T>, T>(taker);
    static string TakeFrom<S, T>(S taker) where S : ITaker<T> => taker.Take();
    static int Count<T>() => ++Statics<T>.Count;
    static int CountOwn<T>() => ++Statics<T>.OwnCount;
    static string Lambda<T, U>() => ((Func<string>)(() => typeof(T).Name + typeof(U).Name))();
    static string Grid<T>() => new T[1, 2] { { default, default } }.GetType().Name;
    static Large<T> Fresh<T>() => default;
    static int Copy<T>() => (Fresh<T>().E == null ? 1 : 0) + (Fresh<Fish>().A == null ? 1 : 0);

    static int Cast<T>(object value) where T : class
    {
        try { return (T)value != null ? 1 : 2; }
        catch (InvalidCastException) { return 0; }
    }

    static int StoreCat<T>() where T : class
    {
        try { ((object[])new T[1])[0] = new Cat(); return 1; }
        catch (ArrayTypeMismatchException) { return 0; }
    }

    static int Address<T>() where T : class
    {
        try { return new Kitten[1] is T[] items ? IsNull(ref items[0]) : 2; }
        catch (ArrayTypeMismatchException) { return 0; }
    }

    static int IsNull<T>(ref T place) => place == null ? 1 : 3;

    public static string Sound<T>() where T : IPet => T.Sound();
    public static string Make<T>() where T : new() => new T().GetType().Name;

    public static int Catches<T>() where T : Exception
    {
        try { throw new Grave(); }
        catch (T) { return 1; }
        catch (Exception) { return 0; }
    }

    public static int Filters<T>()
    {
        try { throw new Grave(); }
        catch (Exception exception) when (exception is T) { return 1; }
        catch (Exception) { return 0; }
    }
}
