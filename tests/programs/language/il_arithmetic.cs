// Every arithmetic, comparison, branch and conversion opcode, over edge values of every stack type: once on
// arguments, and once on constants, which the JIT folds. Each line sums up the results of one opcode.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection.Emit;
using static System.Reflection.Emit.OpCodes;

static class Program
{
    static readonly int[] Ints = [0, 1, -1, 7, -128, 255, 65536, int.MaxValue, int.MinValue];
    static readonly long[] Longs = [0, -1, 10, 200, -40000, uint.MaxValue, 0x20000020000001, long.MaxValue, long.MinValue];
    static readonly double[] Doubles =
        [0, -0.9, 2.5, -129, 255.9, 2147483647.5, -2147483649, 4294967296, 0x4000000000000000 * 2.0,
         0x4000000000000000 * -2.0, 1.8e19, 2e19, double.NegativeInfinity, double.NaN];
    static readonly float[] Floats = [0, -0.9f, 2.5f, 70000, 3e9f, -3e9f, 1e19f, float.PositiveInfinity, float.NaN];

    static uint digest;

    static void Record<T>(Func<T> compute)
    {
        string text;
        try { text = compute().ToString(); }
        catch (ArithmeticException e) { text = e.GetType().Name; }
        foreach (char c in text + ";")
            digest = digest * 31 + c;
    }

    static TDelegate Build<TDelegate>(Action<ILGenerator> body) where TDelegate : Delegate
    {
        Type[] types = typeof(TDelegate).GetGenericArguments();
        var method = new DynamicMethod("Test", types[^1], types[..^1]);
        ILGenerator il = method.GetILGenerator();
        body(il);
        il.Emit(Ret);
        return method.CreateDelegate<TDelegate>();
    }

    static void Push(ILGenerator il, object value)
    {
        if (value is int i) il.Emit(Ldc_I4, i);
        if (value is long l) il.Emit(Ldc_I8, l);
        if (value is float f) il.Emit(Ldc_R4, f);
        if (value is double d) il.Emit(Ldc_R8, d);
    }

    static void Apply(ILGenerator il, OpCode op)
    {
        if (op.FlowControl != FlowControl.Cond_Branch)
        {
            il.Emit(op);
            return;
        }
        Label taken = il.DefineLabel();
        il.Emit(op, taken);
        il.Emit(Ldc_I4_0);
        il.Emit(Ret);
        il.MarkLabel(taken);
        il.Emit(Ldc_I4_1);
    }

    static void Unary<T, R>(OpCode op, T[] values)
    {
        var variable = Build<Func<T, R>>(il => { il.Emit(Ldarg_0); Apply(il, op); });
        foreach (T a in values)
        {
            Record(() => variable(a));
            Record(Build<Func<R>>(il => { Push(il, a); Apply(il, op); }));
        }
    }

    static void Binary<T, U, R>(OpCode op, T[] lefts, U[] rights)
    {
        var variable = Build<Func<T, U, R>>(il => { il.Emit(Ldarg_0); il.Emit(Ldarg_1); Apply(il, op); });
        foreach (U b in rights)
        {
            var half = Build<Func<T, R>>(il => { il.Emit(Ldarg_0); Push(il, b); Apply(il, op); });
            foreach (T a in lefts)
            {
                Record(() => variable(a, b));
                Record(() => half(a));
            }
            Record(Build<Func<R>>(il => { Push(il, lefts[^1]); Push(il, b); Apply(il, op); }));
        }
    }

    static void Convert<R>(OpCode op)
    {
        Unary<int, R>(op, Ints);
        Unary<long, R>(op, Longs);
        if (op == Conv_R_Un)
            return;
        Unary<float, R>(op, Floats);
        Unary<double, R>(op, Doubles);
    }

    static void Each(OpCode[] ops, Action<OpCode> test)
    {
        foreach (OpCode op in ops)
        {
            digest = 0;
            test(op);
            Console.WriteLine($"{op.Name} {digest:x8}");
        }
    }

    static void Main()
    {
        Each([Add, Sub, Mul, Div, Div_Un, Rem, Rem_Un, And, Or, Xor, Add_Ovf, Add_Ovf_Un, Sub_Ovf, Sub_Ovf_Un, Mul_Ovf,
              Mul_Ovf_Un], op => { Binary<int, int, int>(op, Ints, Ints); Binary<long, long, long>(op, Longs, Longs); });
        Each([Add, Sub, Mul, Div, Rem],
             op => { Binary<float, float, float>(op, Floats, Floats); Binary<double, double, double>(op, Doubles, Doubles); });
        Each([Shl, Shr, Shr_Un],
             op => { Binary<int, int, int>(op, Ints, [0, 1, 31]); Binary<long, int, long>(op, Longs, [0, 32, 63]); });
        Each([Ceq, Cgt, Cgt_Un, Clt, Clt_Un, Beq, Bge, Bgt, Ble, Blt, Bne_Un, Bge_Un, Bgt_Un, Ble_Un, Blt_Un_S], op =>
        {
            Binary<int, int, int>(op, Ints, [0, -1, 255]);
            Binary<long, long, int>(op, Longs, [0, uint.MaxValue, long.MinValue]);
            Binary<float, float, int>(op, Floats, [2.5f, float.NaN]);
            Binary<double, double, int>(op, Doubles, [0, double.NaN]);
        });
        Each([Neg, Not], op => { Unary<int, int>(op, Ints); Unary<long, long>(op, Longs); });
        Each([Neg, Ckfinite], op => { Unary<float, float>(op, Floats); Unary<double, double>(op, Doubles); });
        Each([Brtrue, Brfalse], op => { Unary<int, int>(op, Ints); Unary<long, int>(op, Longs); });

        IEnumerable<OpCode> all = typeof(OpCodes).GetFields().Select(field => (OpCode)field.GetValue(null));
        Each([.. all.Where(op => op.Name.StartsWith("conv.")).OrderBy(op => op.Name, StringComparer.Ordinal)], op =>
        {
            string target = op.Name.Replace(".ovf", "").Split('.')[1];
            if (target is "r" or "r8") Convert<double>(op);
            else if (target is "r4") Convert<float>(op);
            else if (target is "i" or "u") Convert<nint>(op);
            else if (target is "i8" or "u8") Convert<long>(op);
            else Convert<int>(op);
        });
    }
}
