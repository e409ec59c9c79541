// When variance offers several default bodies, an exact match wins, and then the most derived class's interface.
using System;

interface ISource<out T>
{
    string Name() => typeof(T).Name;
    string Pair<U>() => typeof(T).Name + typeof(U).Name;
}

class Animal { }
class Cat : Animal { }
class Dog : Animal { }
class Shelter : ISource<Animal> { }
class Cattery : Shelter, ISource<Cat> { }
class Kennel : Shelter, ISource<Dog>, ISource<Animal> { }
class Annex : Cattery { }

static class Program
{
    static void Main()
    {
        foreach (ISource<Animal> exact in new[] { new Shelter(), new Cattery(), new Kennel(), new Annex() })
        {
            ISource<object> variant = exact;
            Console.WriteLine($"{exact.Name()} {variant.Name()} {exact.Pair<int>()} {variant.Pair<string>()}");
        }
    }
}
