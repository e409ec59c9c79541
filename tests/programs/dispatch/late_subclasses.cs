// Each loop runs long enough to be optimised while its method has one implementation. Another comes in the middle of it.
using System;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;

public abstract class Shape { public abstract int Area(int x); }
class Square : Shape { public override int Area(int x) => x & 3; }
class Circle : Shape { public override int Area(int x) => 100; }

class Animal { public virtual int Legs(int x) => 4; }
class Cat : Animal;
class Dog : Animal;
class Puppy : Dog;
class Injured : Puppy { public override int Legs(int x) => 3; }

public interface IPrice { int Of(int x); }
class Flat : IPrice { public int Of(int x) => 1; }
struct Boxed : IPrice { public int Of(int x) => 50; }

interface IName { int Length(int x) => 5; }
class Short : IName;
class Plain : IName;
class Renamed : Short, IName { int IName.Length(int x) => 9; }

class Holder { public virtual int Size(int x) => 0; }
class Holder<T> : Holder { public override int Size(int x) => Unsafe.SizeOf<T>(); }

class Picker { public virtual int Pick<T>(T value) => 1; }
class Idle : Picker;
class Choosy : Picker { public override int Pick<T>(T value) => value is int ? 7 : 8; }

class Maker { public virtual object Make() => "a"; }
class Lazy : Maker;
class Narrow : Maker { public override string Make() => "abc"; }

public class Plug { public virtual int Run(int x) => 1; }
public class Loan { public virtual int Run(int x) => 1; }
public interface IInner { int Run(int x); }
public interface IOuter : IInner;
class Inner : IInner { public int Run(int x) => 1; }

public interface IRemote { int Call(int x); }
class Local : IRemote { public int Call(int x) => 1; }
public class Proxy : DispatchProxy { protected override object Invoke(MethodInfo method, object[] arguments) => 20; }

interface IClaimed { int Run(int x); }
class Honest : IClaimed { public int Run(int x) => 1; }
[DynamicInterfaceCastableImplementation]
interface IClaim : IClaimed { int IClaimed.Run(int x) => 30; }
class Claimant : IDynamicInterfaceCastable
{
    public bool IsInterfaceImplemented(RuntimeTypeHandle type, bool throws) => true;
    public RuntimeTypeHandle GetInterfaceImplementation(RuntimeTypeHandle type) => typeof(IClaim).TypeHandle;
}

class Worker { public virtual int Step() => 0; }
class Stopper : Worker { public override int Step() => 1; }

class Blank { public virtual int Constant() => 2; }

static class Program
{
    const MethodImplOptions Apart = MethodImplOptions.NoInlining;
    const int Trips = 60_000;
    static volatile Worker worker = new();
    static volatile int steps;

    static object Make(string name) => Activator.CreateInstance(Type.GetType(name));

    // Gives the background compiler time, and then brings the next object.
    [MethodImpl(Apart)]
    static T Next<T>(int trip, T current, Func<object> late)
    {
        if (trip < Trips - 1000) Thread.Sleep(2);
        return trip == Trips - 1000 ? (T)late() : current;
    }

    [MethodImpl(Apart)]
    static long Abstract(Shape shape)
    {
        long sum = 0;
        for (int i = 0; i < Trips; i++)
        {
            if (i % 8192 == 0 || i == Trips - 1000) shape = Next(i, shape, () => Make("Circle"));
            sum += shape.Area(i);
        }
        return sum;
    }

    [MethodImpl(Apart)]
    static long Inherited(Animal[] animals)
    {
        long sum = 0;
        for (int i = 0; i < Trips; i++)
        {
            if (i % 8192 == 0) Thread.Sleep(2);
            if (i == Trips - 2000) animals[0] = (Animal)Make("Puppy");
            if (i == Trips - 1000) animals[1] = (Animal)Make("Injured");
            sum += animals[i & 1].Legs(i);
        }
        return sum;
    }

    interface ICall<T> { static abstract int On(T receiver, int x); }

    [MethodImpl(Apart)]
    static long Loop<T, TCall>(T receiver, Func<object> late) where TCall : struct, ICall<T>
    {
        long sum = 0;
        for (int i = 0; i < Trips; i++)
        {
            if (i % 8192 == 0 || i == Trips - 1000) receiver = Next(i, receiver, late);
            sum += TCall.On(receiver, i);
        }
        return sum;
    }

    struct Prices : ICall<IPrice> { public static int On(IPrice it, int x) => it.Of(x); }
    struct Names : ICall<IName> { public static int On(IName it, int x) => it.Length(x); }
    struct Sizes : ICall<Holder> { public static int On(Holder it, int x) => it.Size(x); }
    struct Picks : ICall<Picker> { public static int On(Picker it, int x) => it.Pick(x) + it.Pick("x"); }
    struct Makes : ICall<Maker> { public static int On(Maker it, int x) => ((string)it.Make()).Length; }
    struct Plugs : ICall<Plug> { public static int On(Plug it, int x) => it.Run(x); }
    struct Loans : ICall<Loan> { public static int On(Loan it, int x) => it.Run(x); }
    struct Inners : ICall<IInner> { public static int On(IInner it, int x) => it.Run(x); }
    struct Remotes : ICall<IRemote> { public static int On(IRemote it, int x) => it.Call(x); }
    struct Claims : ICall<IClaimed> { public static int On(IClaimed it, int x) => it.Run(x); }
    struct Blanks : ICall<Blank> { public static int On(Blank it, int x) => it.Constant(); }

    // Its Run returns 40.
    static object Emit(AssemblyBuilderAccess access, Type parent, params Type[] interfaces)
    {
        TypeBuilder type = AssemblyBuilder.DefineDynamicAssembly(new("Late"), access).DefineDynamicModule("Late")
            .DefineType("Emitted", TypeAttributes.Public, parent);
        foreach (Type listed in interfaces) type.AddInterfaceImplementation(listed);
        ILGenerator il = type.DefineMethod("Run", MethodAttributes.Public | MethodAttributes.Virtual, typeof(int), [typeof(int)]).GetILGenerator();
        il.Emit(OpCodes.Ldc_I4, 40);
        il.Emit(OpCodes.Ret);
        return Activator.CreateInstance(type.CreateType());
    }

    // It makes no call, and ends only if it sees the override.
    [MethodImpl(Apart)]
    static void Spin()
    {
        while (worker.Step() == 0) steps++;
    }

    static void Main()
    {
        Console.WriteLine($"abstract: {Abstract(new Square())}");
        Console.WriteLine($"inherited: {Inherited([new Cat(), new Dog()])}");
        Console.WriteLine($"struct: {Loop<IPrice, Prices>(new Flat(), () => Make("Boxed"))}");
        Make("Plain");
        Console.WriteLine($"implemented again: {Loop<IName, Names>(new Short(), () => Make("Renamed"))}");
        Console.WriteLine($"generic class: {Loop<Holder, Sizes>(new Holder(), () => Make("Holder`1[System.Int64]"))}");
        Console.WriteLine($"generic method: {Loop<Picker, Picks>(new Idle(), () => Make("Choosy"))}");
        Console.WriteLine($"covariant: {Loop<Maker, Makes>(new Lazy(), () => RuntimeHelpers.GetUninitializedObject(Type.GetType("Narrow")))}");

        var spinner = new Thread(Spin);
        spinner.Start();
        while (steps < 100_000) Thread.Sleep(1);
        Thread.Sleep(30);
        worker = (Worker)Make("Stopper");
        Console.WriteLine($"another thread: {spinner.Join(60_000)}");

        try { Loop<Blank, Blanks>(new Blank(), () => null); }
        catch (NullReferenceException) { Console.WriteLine("null: throws"); }
        Console.WriteLine($"emitted: {Loop<Plug, Plugs>(new Plug(), () => Emit(AssemblyBuilderAccess.Run, typeof(Plug)))}");
        Console.WriteLine($"collectible: {Loop<Loan, Loans>(new Loan(), () => Emit(AssemblyBuilderAccess.RunAndCollect, typeof(Loan)))}");
        Console.WriteLine($"not listed: {Loop<IInner, Inners>(new Inner(), () => Emit(AssemblyBuilderAccess.Run, typeof(object), typeof(IOuter)))}");
        Console.WriteLine($"proxy: {Loop<IRemote, Remotes>(new Local(), DispatchProxy.Create<IRemote, Proxy>)}");
        Console.WriteLine($"claimed: {Loop<IClaimed, Claims>(new Honest(), () => Make("Claimant"))}");
    }
}
