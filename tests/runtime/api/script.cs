// What the tests of the C API call.
using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using System.Runtime.Loader;

[assembly: Game.Tag("whole")]

public struct Vector { public float X, Y; public Vector(float x, float y) { X = x; Y = y; } public void Scale(float by) { X *= by; Y *= by; } }
public struct Wide { public long A, B, C, D, E; }
public struct Named { public string Name; public int Rank; public override string ToString() => Name + Rank; }
public enum Mood : byte { Calm, Angry = 200 }

namespace Game
{
    [AttributeUsage(AttributeTargets.All)]
    public class TagAttribute(string name) : Attribute { public string Name = name; }

    public interface INoisy { string Sound(); }

    [Tag("base")]
    public abstract class Creature : INoisy
    {
        [Tag("field")] public int Health = 10;
        public Vector Position;
        public object Target;
        [Tag("property")] public virtual string Title { get; set; } = "creature";
        public int Twice => Health * 2;
        public virtual string Sound() => "...";
        [Tag("method")] public abstract int Attack(int power, Creature victim);
        [MethodImpl(MethodImplOptions.InternalCall)] public extern int HostHealth();
    }

    public class Wolf : Creature
    {
        public Wolf() { }
        public Wolf(int health) { Health = health; }
        public Wolf(string title) { Title = title; }
        public Wolf(int health, long a) { }
        public Wolf(int health, short a) { Health = -health; }
        public override string Sound() => "howl";
        public override int Attack(int power, Creature victim) => victim == null ? 0 : victim.Health -= power;
        class Pup { }
    }

    public class Finalized { ~Finalized() { } }
    public class Pen<T> where T : Creature { }
    public static class Broken { public static int Value = int.Parse("x"); }
}

public static unsafe class Script
{
    public const long Big = -5_000_000_000;
    public const string Greeting = "héllo";
    public static readonly int Fixed = 7;
    public static int Counter;
    public static int? Maybe;
    [ThreadStatic] public static int PerThread;
    static int cell = 41;

    public static int Main() => 3;
    public static int Add(int a, int b) => a + b;
    public static int Pick(int a) => 1;
    public static int Pick(string a) => 2;
    public static int Count() => ++Counter;
    public static string Show(bool a, char b, sbyte c, ushort d, uint e, long f, ulong g, float h, double i, Mood j, int? k, int* l) =>
        $"{a} {b} {c} {d} {e} {f} {g} {h} {i} {j} {k} {*l}";
    public static ulong Largest() => ulong.MaxValue;
    public static int? Half(int? x) => x / 2;
    public static string Join(string a, object b) { GC.Collect(); return a + b; }
    public static Vector Flip(Vector v) => new(v.Y, v.X);
    public static Named Promote(Named named) { GC.Collect(); return new() { Name = named.Name + "!", Rank = named.Rank + 1 }; }
    public static void Outputs(ref int a, out string b, ref Vector c) { a++; b = "out"; c.Scale(2); GC.Collect(); }
    public static ref int Cell() => ref cell;
    public static int Length(ReadOnlySpan<char> text) => text.Length;
    public static string NameOf<T>(T value) where T : struct => typeof(T).Name + value;
    public static Func<int, int> Adder(int amount) => x => x + amount;
    public static int Apply(Func<int, int, int> function) => function(20, 22);
    public static Type WolfType() => typeof(Game.Wolf);
    public static string Setting(string name) => (string)AppContext.GetData(name);
    public static string ContextName() => AssemblyLoadContext.GetLoadContext(typeof(Script).Assembly).Name;
    public static int Sum(int[] values) { int sum = 0; foreach (int value in values) sum += value; return sum; }
    public static int Churn(int count) { var list = new List<int[]>(); for (int i = 0; i < count; i++) list.Add(new int[100]); return list.Count; }
    public static int Recurse(int depth) => Recurse(depth + 1) ^ Counter;
    public static int ThreadId() => Environment.CurrentManagedThreadId;

    public static double Mix(sbyte a, double b, Vector c, bool d, Wide e, long f, float g, ushort h, int i, int j, int k, ref int l) =>
        a + b + c.X + c.Y + (d ? 1 : 0) + e.A + e.E + f + g + h + i + j + k + l++;
    public static Wide Widen(long x) => new() { A = x, E = -x };

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Fail(string message) => throw new InvalidOperationException(message, new FormatException("inner"));
    public static int Dereference(Game.Creature creature) => creature.Health;

    public static void Leak() => AppContext.SetData("leak", new Game.Wolf());
    public static void Unleak() => AppContext.SetData("leak", null);
    public static void UnleakWhenUnloading() => AssemblyLoadContext.GetLoadContext(typeof(Script).Assembly).Unloading += _ => Unleak();

    [MethodImpl(MethodImplOptions.InternalCall)] public static extern int HostAdd(int a, int b);
    [MethodImpl(MethodImplOptions.InternalCall)] public static extern string HostText(string text, object other);
    [MethodImpl(MethodImplOptions.InternalCall)] public static extern Wide HostMix(Vector a, double b, Wide c, bool d, ref int e);
    [MethodImpl(MethodImplOptions.InternalCall)] public static extern void HostAct(int what);
    [MethodImpl(MethodImplOptions.InternalCall)] public static extern void HostSpan(Span<int> values);

    public static void PassSpan() => HostSpan([]);
    public static int SumByHost(int count) { int sum = 0; for (int i = 0; i < count; i++) sum = HostAdd(sum, 1); return sum; }
    public static string MixByHost() { int[] e = [5]; Wide w = HostMix(new(1, 2), 0.5, new() { A = 3, E = 4 }, true, ref e[0]); return $"{w.A} {w.E} {e[0]}"; }
    public static string Catch(int what)
    {
        try { HostAct(what); return "nothing"; }
        catch (Exception e) { return e.GetType().Name + ": " + e.Message; }
    }

    [System.Runtime.InteropServices.DllImport("libc")] static extern void* malloc(nuint size);
    [System.Runtime.InteropServices.DllImport("libc")] static extern void free(void* block);
    public static void* Allocate(bool byMarshal) => byMarshal ? (void*)System.Runtime.InteropServices.Marshal.AllocHGlobal(100) : malloc(100);
    public static void Free(void* block, bool byMarshal) { if (byMarshal) System.Runtime.InteropServices.Marshal.FreeHGlobal((nint)block); else free(block); }
}
