// C# never writes `tail.`, so this emits it. Each chain is far too long for the stack to hold its frames.
using System;
using System.Linq;
using System.Reflection;
using System.Reflection.Emit;

public struct Wide { public long A, B, C, D; public string Text; }
public delegate Wide Step(int left, Wide state, ref long total);

public static class Program
{
    const int Depth = 300_000;
    const MethodAttributes Static = MethodAttributes.Public | MethodAttributes.Static;
    static readonly ModuleBuilder Module =
        AssemblyBuilder.DefineDynamicAssembly(new AssemblyName("Tails"), AssemblyBuilderAccess.Run).DefineDynamicModule("Tails");

    public static Step Next;

    public static Wide Advance(int left, Wide state, ref long total)
    {
        total += left;
        if (left % 50_000 == 0) { GC.Collect(0); state.Text += "."; }
        (state.A, state.B, state.C, state.D) = (state.B, state.C, state.D, state.A + 1);
        return state;
    }

    // Returns the second argument if the first is 0. Otherwise leaves the first, less one, on the stack.
    static ILGenerator CountDown(MethodBuilder method, Action<ILGenerator> pushReceiver = null)
    {
        ILGenerator il = method.GetILGenerator();
        int first = method.IsStatic ? 0 : 1;
        Label more = il.DefineLabel();
        il.Emit(OpCodes.Ldarg, (short)first);
        il.Emit(OpCodes.Brtrue, more);
        il.Emit(OpCodes.Ldarg, (short)(first + 1));
        il.Emit(OpCodes.Ret);
        il.MarkLabel(more);
        pushReceiver?.Invoke(il);
        il.Emit(OpCodes.Ldarg, (short)first);
        il.Emit(OpCodes.Ldc_I4_1);
        il.Emit(OpCodes.Sub);
        return il;
    }

    static void Tail(ILGenerator il, OpCode call, MethodInfo target)
    {
        il.Emit(OpCodes.Tailcall);
        il.Emit(call, target);
        il.Emit(OpCodes.Ret);
    }

    // Few(n, sum) calls Many(n - 1, sum, 1, 2, ...), which adds up its arguments and calls Few through a pointer.
    static void GrowingArguments(int extra)
    {
        TypeBuilder type = Module.DefineType("Growing" + extra);
        Type[] two = [typeof(int), typeof(long)];
        MethodBuilder few = type.DefineMethod("Few", Static, typeof(long), two);
        MethodBuilder many = type.DefineMethod("Many", Static, typeof(long), [.. two, .. Enumerable.Repeat(typeof(long), extra)]);
        ILGenerator il = CountDown(few);
        il.Emit(OpCodes.Ldarg_1);
        for (long i = 1; i <= extra; i++) il.Emit(OpCodes.Ldc_I8, i);
        Tail(il, OpCodes.Call, many);

        il = CountDown(many);
        il.Emit(OpCodes.Ldarg_1);
        for (int i = 0; i < extra; i++) { il.Emit(OpCodes.Ldarg, (short)(i + 2)); il.Emit(OpCodes.Add); }
        il.Emit(OpCodes.Ldftn, few);
        il.Emit(OpCodes.Tailcall);
        il.EmitCalli(OpCodes.Calli, CallingConventions.Standard, typeof(long), two, null);
        il.Emit(OpCodes.Ret);
        Console.WriteLine($"{extra} more arguments: {type.CreateType().GetMethod("Few").Invoke(null, [Depth, 0L])}");
    }

    // Rotates twelve arguments, which overwrites the ones that came on the stack.
    static void RotatingArguments()
    {
        TypeBuilder type = Module.DefineType("Rotating");
        MethodBuilder rotate = type.DefineMethod("Rotate", Static, typeof(string), [typeof(int), .. Enumerable.Repeat(typeof(string), 11)]);
        ILGenerator il = CountDown(rotate);
        for (int i = 0; i < 11; i++) il.Emit(OpCodes.Ldarg, (short)(1 + (i + 1) % 11));
        Tail(il, OpCodes.Call, rotate);
        object[] arguments = [Depth, .. Enumerable.Range(0, 11).Select(i => "item " + i)];
        Console.WriteLine(type.CreateType().GetMethod("Rotate").Invoke(null, arguments));
    }

    // A large struct in and out, and a byref into the heap, through a delegate to a static method.
    static void ThroughDelegate()
    {
        TypeBuilder type = Module.DefineType("Stepping");
        MethodBuilder step = type.DefineMethod("Step", Static, typeof(Wide), [typeof(int), typeof(Wide), typeof(long).MakeByRefType()]);
        ILGenerator il = CountDown(step, il => il.Emit(OpCodes.Ldsfld, typeof(Program).GetField("Next")));
        for (int i = 0; i < 3; i++) il.Emit(OpCodes.Ldarg, (short)i);
        il.Emit(OpCodes.Call, typeof(Program).GetMethod("Advance"));
        il.Emit(OpCodes.Ldarg_2);
        Tail(il, OpCodes.Callvirt, typeof(Step).GetMethod("Invoke"));
        Next = type.CreateType().GetMethod("Step").CreateDelegate<Step>();
        long[] total = new long[1];
        Wide end = Next(Depth, new Wide { Text = "text" }, ref total[0]);
        Console.WriteLine($"{end.A} {end.B} {end.C} {end.D} {end.Text} {total[0]}");
    }

    public interface ICounter { double Count(int left, double sum); }
    public static ICounter Counter;

    static void ThroughBoxedStruct()
    {
        TypeBuilder type = Module.DefineType("Counter", TypeAttributes.Sealed, typeof(ValueType), [typeof(ICounter)]);
        MethodBuilder count = type.DefineMethod("Count", MethodAttributes.Public | MethodAttributes.Virtual, typeof(double), [typeof(int), typeof(double)]);
        ILGenerator il = CountDown(count, il => il.Emit(OpCodes.Ldsfld, typeof(Program).GetField("Counter")));
        il.Emit(OpCodes.Ldarg_2);
        il.Emit(OpCodes.Ldc_R8, 0.5);
        il.Emit(OpCodes.Add);
        Tail(il, OpCodes.Callvirt, typeof(ICounter).GetMethod("Count"));
        Counter = (ICounter)Activator.CreateInstance(type.CreateType());
        Console.WriteLine(Counter.Count(Depth, 0));
    }

    public static void Main()
    {
        GrowingArguments(1);
        GrowingArguments(14);
        RotatingArguments();
        ThroughDelegate();
        ThroughBoxedStruct();
    }
}
