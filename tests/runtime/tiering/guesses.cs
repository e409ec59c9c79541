// One hot call site for each kind of target. Each site is in a method of its own, named after the case.
using System;
using System.Runtime.CompilerServices;
using static System.Runtime.CompilerServices.MethodImplOptions;

interface IShape { int Area(int scale); }
interface IGreeter { int Greet(int n) => n + 1; }
class Greeter : IGreeter { }
class Square : IShape { public int Area(int scale) => scale * 4; }
class Circle : IShape { public int Area(int scale) => scale * 3; }
class Stripe : IShape { public int Area(int scale) => scale; }
struct Dot : IShape { public int Size; public int Area(int scale) => Size + scale; }

class Animal
{
    public virtual int Legs(int n) => n;
    public virtual T Pick<T>(T first, T second) => first;
}

class Cat<TToy> : Animal
{
    public override int Legs(int n) => n * 4;
    public override T Pick<T>(T first, T second) => second;
}

class Relay
{
    public T Id<T>(T value) => value;
    public static T Same<T>(T value) => value;
    public int Twice(int n) => 2 * n;
    [MethodImpl(NoInlining)] public int Stubborn(int n) => n;
}

class Holder<T> { public T Echo(T value) => value; }

static class Text { public static int Plus(this string text, int n) => text.Length + n; }

static unsafe class Sites
{
    [MethodImpl(NoInlining)] static int InstanceGenericInt(Func<int, int> f) => f(1);
    [MethodImpl(NoInlining)] static int InstanceGenericString(Func<string, string> f) => f("ab").Length;
    [MethodImpl(NoInlining)] static int StaticGeneric(Func<string, string> f) => f("ab").Length;
    [MethodImpl(NoInlining)] static int GenericClass(Func<string, string> f) => f("ab").Length;
    [MethodImpl(NoInlining)] static int Static(Func<int, int> f) => f(1);
    [MethodImpl(NoInlining)] static int ClosedStatic(Func<int, int> f) => f(1);
    [MethodImpl(NoInlining)] static int StructMethod(Func<int, int> f) => f(1);
    [MethodImpl(NoInlining)] static int BoundInterface(Func<int, int> f) => f(1);
    [MethodImpl(NoInlining)] static int BoundVirtual(Func<int, int> f) => f(1);
    [MethodImpl(NoInlining)] static int Closure(Func<int, int> f) => f(1);
    [MethodImpl(NoInlining)] static int OpenInstance(Func<Relay, int, int> f, Relay relay) => f(relay, 1);
    [MethodImpl(NoInlining)] static int OpenVirtual(Func<Animal, int, int> f, Animal animal) => f(animal, 1);
    [MethodImpl(NoInlining)] static int Refused(Func<int, int> f) => f(1);
    [MethodImpl(NoInlining)] static int Pointer(delegate*<int, int> f) => f(1);
    [MethodImpl(NoInlining)] static int Virtual(Animal animal) => animal.Legs(1);
    [MethodImpl(NoInlining)] static int GenericVirtual(Animal animal) => animal.Pick("a", "bc").Length;
    [MethodImpl(NoInlining)] static int Interface(IShape shape) => shape.Area(1);
    [MethodImpl(NoInlining)] static int BoxedInterface(IShape shape) => shape.Area(1);
    [MethodImpl(NoInlining)] static int DefaultInterface(IGreeter greeter) => greeter.Greet(1);
    [MethodImpl(NoInlining)] static int ThreeClasses(IShape shape) => shape.Area(1);

    static int Negate(int n) => -n;

    static int Main(string[] args)
    {
        var relay = new Relay();
        Animal cat = new Cat<string>();
        IShape dot = new Dot { Size = 2 };
        IShape[] shapes = [new Square(), new Circle(), new Stripe()];
        var twice = typeof(Relay).GetMethod("Twice").CreateDelegate<Func<Relay, int, int>>();
        var legs = typeof(Animal).GetMethod("Legs").CreateDelegate<Func<Animal, int, int>>();
        int captured = args.Length;
        int sum = 0;
        for (int i = 0; i < 30; i++)
        {
            sum += InstanceGenericInt(relay.Id<int>) + InstanceGenericString(relay.Id<string>);
            sum += StaticGeneric(Relay.Same<string>) + GenericClass(new Holder<string>().Echo);
            sum += Static(Negate) + ClosedStatic("abc".Plus) + StructMethod(new Dot { Size = 5 }.Area);
            sum += BoundInterface(dot.Area) + BoundVirtual(cat.Legs) + Closure(n => n + captured);
            sum += OpenInstance(twice, relay) + OpenVirtual(legs, cat) + Refused(relay.Stubborn) + Pointer(&Negate);
            sum += Virtual(cat) + GenericVirtual(cat) + Interface(shapes[0]) + BoxedInterface(dot);
            sum += DefaultInterface(new Greeter()) + ThreeClasses(shapes[i % 3]);
        }
        Console.WriteLine(sum);
        return 0;
    }
}
