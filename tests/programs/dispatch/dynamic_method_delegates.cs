// Delegates over dynamic methods pass every kind of argument, both at first and once they have been called often.
using System;
using System.Linq;
using System.Reflection.Emit;

delegate void Changer(ref int value, string text);

static class Program
{
    public static long Five(int a, long b, string c, byte d, object e) => a + b * 2 + c.Length * 3 + d * 4 + (int)e * 5;
    public static long Seven(int a, int b, int c, int d, int e, int f, int g) => a + b * 2 + c * 3 + d * 4 + e * 5 + f * 6 + g * 7;
    public static long Eight(int a, int b, int c, int d, int e, int f, int g, int h) => Seven(a, b, c, d, e, f, g) + h * 8;
    public static double Mixed(double a, int b, float c, long d) => a + b * 2 + c * 3 + d * 4;
    public static (long, long, long, long, long) Wide((int, int) pair, int c) => (pair.Item1, pair.Item2, c, 4, 5);
    public static void Change(ref int value, string text) => value += text.Length;
    public static int Fail(int x) => x % 100 == 0 ? throw new InvalidOperationException() : x;
    public static int Collect() { GC.Collect(); return 7; }

    static T Over<T>(string name) where T : Delegate
    {
        var target = typeof(Program).GetMethod(name);
        Type[] parameters = [.. target.GetParameters().Select(parameter => parameter.ParameterType)];
        var method = new DynamicMethod(name, target.ReturnType, parameters, typeof(Program));
        ILGenerator il = method.GetILGenerator();
        for (short i = 0; i < parameters.Length; i++) il.Emit(OpCodes.Ldarg, i);
        il.Emit(OpCodes.Call, target);
        il.Emit(OpCodes.Ret);
        return method.CreateDelegate<T>();
    }

    static void Show(string name, Func<int, double> call) => Console.WriteLine($"{name}: {Enumerable.Range(1, 600).Sum(call)}");

    static void Main()
    {
        var five = Over<Func<int, long, string, byte, object, long>>(nameof(Five));
        Show("five", i => five(i, i + 1, "abc", (byte)i, i + 2));
        var seven = Over<Func<int, int, int, int, int, int, int, long>>(nameof(Seven));
        Show("seven", i => seven(i, 2, 3, 4, 5, 6, -i));
        var eight = Over<Func<int, int, int, int, int, int, int, int, long>>(nameof(Eight));
        Show("eight", i => eight(i, 2, 3, 4, 5, 6, 7, -i));
        var mixed = Over<Func<double, int, float, long, double>>(nameof(Mixed));
        Show("mixed", i => mixed(i / 2.0, i, 0.25f, -i));
        var wide = Over<Func<(int, int), int, (long, long, long, long, long)>>(nameof(Wide));
        Show("wide", i => wide((i, 2), 3) is var (a, b, c, d, e) ? a * b + c + d * e : 0);
        Changer twice = Over<Changer>(nameof(Change)) + Over<Changer>(nameof(Change));
        Show("multicast", i => { twice(ref i, "four"); return i; });
        var fail = Over<Func<int, int>>(nameof(Fail));
        Show("throwing", i => { try { return fail(i); } catch (InvalidOperationException) { return -1; } });
        Console.WriteLine($"unheld: {Enumerable.Range(0, 5).Sum(_ => Over<Func<int>>(nameof(Collect))())}");
    }
}
