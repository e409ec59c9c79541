// Objects claim an interface that their class lacks. Two of one class may answer differently, so every cast must ask.
using System;
using System.Runtime.InteropServices;

interface IGreeter
{
    int Greet(int times);
    string Tag<T>(T value) => "default";
}

[DynamicInterfaceCastableImplementation]
interface IQuiet : IGreeter
{
    int IGreeter.Greet(int times) => times + ((Shapeshifter)(object)this).Bias;
}

[DynamicInterfaceCastableImplementation]
interface ILoud : IGreeter
{
    int IGreeter.Greet(int times) => times * 100;
    string IGreeter.Tag<T>(T value) => $"loud {value}";
}

class Shapeshifter(Type shape) : IDynamicInterfaceCastable
{
    public static int Questions;
    public int Bias = 7;

    public bool IsInterfaceImplemented(RuntimeTypeHandle wanted, bool throwIfNotImplemented)
    {
        Questions++;
        return shape != null && wanted.Equals(typeof(IGreeter).TypeHandle);
    }

    public RuntimeTypeHandle GetInterfaceImplementation(RuntimeTypeHandle wanted) => shape.TypeHandle;
}

class Shouter() : Shapeshifter(typeof(ILoud));
class Impostor() : Shapeshifter(typeof(IDisposable));

class Fickle : IDynamicInterfaceCastable
{
    public Type Shape;

    public bool IsInterfaceImplemented(RuntimeTypeHandle wanted, bool throwIfNotImplemented) => true;

    public RuntimeTypeHandle GetInterfaceImplementation(RuntimeTypeHandle wanted)
    {
        try { return (Shape ?? throw new FormatException("no shape")).TypeHandle; }
        finally { Console.WriteLine("asked"); }
    }
}

class Undecided : Fickle;

static class Program
{
    static int Visit(object value) => value is IGreeter greeter ? greeter.Greet(2) : -1;

    static void Try(Func<object> action)
    {
        try { Console.WriteLine(action()); }
        catch (Exception e) { Console.WriteLine($"{e.GetType().Name}: {e.Message}"); }
    }

    static bool Filter()
    {
        Console.WriteLine("filter");
        return true;
    }

    static void Main()
    {
        object quiet = new Shapeshifter(typeof(IQuiet)), loud = new Shouter();
        object shapeless = new Shapeshifter(null);
        int sum = 0;
        for (int i = 0; i < 3000; i++) sum += Visit(i < 2900 ? quiet : i % 2 == 0 ? loud : shapeless);
        Console.WriteLine($"{sum} after {Shapeshifter.Questions} questions");

        Try(() => ((IGreeter)quiet).Tag(1) + ", " + ((IGreeter)loud).Tag(1));
        Try(() => new Func<int, int>(((IGreeter)loud).Greet)(3));
        Try(() => (object)new Shapeshifter(typeof(IQuiet)) is IGreeter);
        Try(() => (IGreeter)shapeless);
        Try(() => ((IGreeter)(object)new Impostor()).Greet(1));
        Try(() => typeof(IGreeter).IsInstanceOfType(quiet) + " " + typeof(IGreeter).IsInstanceOfType(shapeless));
        Try(() => typeof(IGreeter).IsAssignableFrom(typeof(Shapeshifter)));
        Try(() => typeof(IGreeter).GetMethod("Greet").Invoke(loud, [4]));
        object[] greeters = new IGreeter[1];
        Try(() => greeters[0] = quiet);
        Try(() => greeters[0] = shapeless);

        // A delegate asks once, when it is made.
        var fickle = new Fickle { Shape = typeof(ILoud) };
        var greeter = (IGreeter)(object)fickle;
        Func<int, int> greet = greeter.Greet;
        Func<int, string> tag = greeter.Tag;
        fickle.Shape = null;
        Try(() => $"{greet.Method.DeclaringType} {greet.Method} {greet(2)} {tag.Method} {tag(2)}");
        Try(() => new Func<int, int>(greeter.Greet)(3));

        try { ((IGreeter)(object)new Undecided()).Greet(1); }
        catch (FormatException) when (Filter()) { Console.WriteLine("caught"); }
    }
}
