// Opcodes and shapes of IL that the C# compiler seldom or never emits, and IL that is not valid.
using System;
using System.Reflection;
using System.Reflection.Emit;
using static System.Reflection.Emit.OpCodes;

public struct Wide { public long A, B, C, D, E; public string Name; }

public static class Program
{
    public static int Counter;
    public static string Triple(int n) => (3 * n).ToString();

    static void Run(string name, Action<ILGenerator> body)
    {
        var method = new DynamicMethod(name, typeof(string), [typeof(int)], typeof(Program));
        body(method.GetILGenerator());
        try { Console.WriteLine($"{name}: {method.CreateDelegate<Func<int, string>>()(2)}"); }
        catch (Exception e) { Console.WriteLine($"{name}: {e.GetType().Name}, counter {Counter}"); }
    }

    static void Do(this ILGenerator il, params OpCode[] ops)
    {
        foreach (OpCode op in ops)
            il.Emit(op);
    }

    static void Show<T>(this ILGenerator il)
    {
        il.Emit(Box, typeof(T));
        il.Emit(Callvirt, typeof(object).GetMethod("ToString"));
        il.Emit(Ret);
    }

    static string Describe(TypedReference reference)
    {
        __refvalue(reference, int)++;
        try { return __refvalue(reference, long).ToString(); }
        catch (InvalidCastException) { return __reftype(reference).Name; }
    }

    static void Main()
    {
        MethodInfo triple = typeof(Program).GetMethod("Triple");
        FieldInfo counter = typeof(Program).GetField("Counter");
        Run("jmp", il => { il.Emit(Ldc_I4_5); il.Emit(Starg_S, (byte)0); il.Emit(Jmp, triple); });
        Run("tail", il => { il.Do(Ldarg_0, Tailcall); il.Emit(Call, triple); il.Emit(Ret); });
        Run("blocks", il =>
        {
            il.DeclareLocal(typeof(nint));
            il.Emit(Ldc_I4, 9000);
            il.Do(Localloc, Stloc_0, Ldloc_0, Ldc_I4_7, Ldc_I4_3, Initblk);
            il.Do(Ldloc_0, Ldc_I4_5, Add, Ldloc_0, Ldarg_0, Cpblk, Ldloc_0, Ldc_I4_1, Add);
            il.Emit(Unaligned, (byte)1);
            il.Do(Volatile, Ldind_I8);
            il.Show<long>();
        });
        Run("cpblk from null", il => il.Do(Ldc_I4_8, Localloc, Ldc_I4_0, Conv_U, Ldarg_0, Cpblk, Ldnull, Ret));
        Run("cpobj", il =>
        {
            LocalBuilder from = il.DeclareLocal(typeof(Wide)), to = il.DeclareLocal(typeof(Wide));
            il.Emit(Ldloca, from);
            il.Emit(Ldstr, "copied");
            il.Emit(Stfld, typeof(Wide).GetField("Name"));
            il.Emit(Ldloca, to);
            il.Emit(Ldloca, from);
            il.Emit(Cpobj, typeof(Wide));
            il.Do(Ldloc_1, Dup, Pop);
            il.Emit(Ldfld, typeof(Wide).GetField("Name"));
            il.Emit(Ret);
        });
        Run("unbox in place", il =>
        {
            il.Emit(Ldarg_0);
            il.Emit(Box, typeof(int));
            il.Emit(Dup);
            il.Emit(Unbox, typeof(int));
            il.Do(Ldc_I4_8, Stind_I4);
            il.Show<object>();
        });
        Run("fault", il =>
        {
            il.BeginExceptionBlock();
            il.Do(Ldnull, Throw);
            il.BeginFaultBlock();
            il.Emit(Ldarg_0);
            il.Emit(Stsfld, counter);
            il.EndExceptionBlock();
            il.Do(Ldnull, Ret);
        });
        Run("static field through an object", il => { il.Emit(Ldnull); il.Emit(Ldfld, counter); il.Show<int>(); });
        Run("stack carried round a loop", il =>
        {
            Label again = il.DefineLabel();
            il.Emit(Ldc_R8, 1.5);
            il.MarkLabel(again);
            il.Do(Dup, Mul, Ldarg_0, Ldc_I4_1, Sub, Dup);
            il.Emit(Starg_S, (byte)0);
            il.Emit(Brtrue, again);
            il.Show<double>();
        });
        Run("float and double meet", il =>
        {
            Label other = il.DefineLabel(), join = il.DefineLabel();
            il.Emit(Ldarg_0);
            il.Emit(Brfalse, other);
            il.Emit(Ldc_R4, 0.5f);
            il.Emit(Br, join);
            il.MarkLabel(other);
            il.Emit(Ldc_R8, 0.1);
            il.MarkLabel(join);
            il.Show<double>();
        });
        Run("int and native int", il => { il.Do(Ldc_I4_M1, Ldarg_0, Conv_I, Mul, Conv_I8); il.Show<long>(); });
        Run("native index", il =>
        {
            il.Emit(Ldc_I4_3);
            il.Emit(Newarr, typeof(int));
            il.Emit(Ldc_I8, 0x100000001);
            il.Do(Conv_I, Ldelem_I4);
            il.Show<int>();
        });
        Run("store narrows", il =>
        {
            il.DeclareLocal(typeof(sbyte));
            il.Emit(Ldc_I4, 0x1FE);
            il.Do(Stloc_0, Nop, Ldloc_0);
            il.Show<int>();
        });
        Run("sizeof", il => { il.Emit(Sizeof, typeof(Wide)); il.Emit(Sizeof, typeof(string)); il.Emit(Add); il.Show<int>(); });
        Run("underflow", il => il.Do(Add, Ret));
        Run("no return", il => il.Do(Nop));
        Run("no such local", il => il.Do(Ldloc_3, Ret));

        int number = 41;
        Console.WriteLine($"typed reference: {Describe(__makeref(number))} {number}");
    }
}
