// Methods that are too large in one way for the compiler's usual treatment: finally handlers with many ways out, far more
// live variables than registers, and loops nested very deeply.
using System;
using System.Linq;
using System.Reflection.Emit;

static class Program
{
    static long trace;

    public static void Note(int value) => trace = trace * 31 + value;
    public static void Risk(int value) { if (value % 5 == 3) throw new InvalidOperationException(value.ToString()); }

    // Each way goes through two handlers. One leads back, and the inner handler may throw on the way.
    static int ManyWays(int x)
    {
    again:
        try
        {
            try
            {
                Risk(x / 16);
                switch (x % 16)
                {
                    case 0: goto a; case 1: goto b; case 2: goto c; case 3: goto d; case 4: goto e; case 5: goto f;
                    case 6: goto g; case 7: goto h; case 8: goto i; case 9: goto j; case 10: goto k;
                    case 11: x += 3; goto again;
                    case 12: goto inner;
                    case 13: return -1;
                }
            }
            finally
            {
                try { Risk(x); } catch (InvalidOperationException) when (x % 2 == 0) { Note(1); }
                if (x % 50 == 0) GC.Collect();
            }
            Note(2);
        inner:
            Note(3);
        }
        finally
        {
            Note(x);
        }
        return 0;
    a: Note(10); b: Note(11); c: Note(12); d: Note(13); e: Note(14); f: Note(15);
    g: Note(16); h: Note(17); i: Note(18); j: Note(19); k: return x;
    }

    static Func<int, int> Emit(Action<ILGenerator> body)
    {
        var method = new DynamicMethod("large", typeof(int), [typeof(int)], typeof(Program));
        ILGenerator il = method.GetILGenerator();
        body(il);
        il.Emit(OpCodes.Ldarg_0);
        il.Emit(OpCodes.Ret);
        return method.CreateDelegate<Func<int, int>>();
    }

    static void CallWithSum(ILGenerator il, string name, int number)
    {
        il.Emit(OpCodes.Ldarg_0);
        il.Emit(OpCodes.Ldc_I4, number);
        il.Emit(OpCodes.Add);
        il.Emit(OpCodes.Call, typeof(Program).GetMethod(name));
    }

    // try { if (x == level) Risk(...); } finally { Note(...); try { ... } finally { ... } }
    static void NestedFinallys(ILGenerator il, int level)
    {
        if (level == 0) return;
        il.BeginExceptionBlock();
        Label safe = il.DefineLabel();
        il.Emit(OpCodes.Ldarg_0);
        il.Emit(OpCodes.Ldc_I4, level);
        il.Emit(OpCodes.Bne_Un, safe);
        CallWithSum(il, nameof(Risk), 0);
        il.MarkLabel(safe);
        il.BeginFinallyBlock();
        NestedFinallys(il, level - 1);
        CallWithSum(il, nameof(Note), level);
        il.EndExceptionBlock();
    }

    // if ((x & bit) != 0) numbers[i] = numbers[j] + texts[k].Length, with each element a variable of its own.
    static void Crowded(ILGenerator il)
    {
        LocalBuilder[] numbers = [.. Enumerable.Range(0, 120).Select(_ => il.DeclareLocal(typeof(int)))];
        LocalBuilder[] texts = [.. Enumerable.Range(0, 20).Select(_ => il.DeclareLocal(typeof(string)))];
        foreach (LocalBuilder text in texts)
        {
            il.Emit(OpCodes.Ldc_I4, 'x');
            il.Emit(OpCodes.Ldc_I4, text.LocalIndex - 119);
            il.Emit(OpCodes.Newobj, typeof(string).GetConstructor([typeof(char), typeof(int)]));
            il.Emit(OpCodes.Stloc, text);
        }
        for (int i = 0; i < 300; i++)
        {
            Label next = il.DefineLabel();
            il.Emit(OpCodes.Ldarg_0);
            il.Emit(OpCodes.Ldc_I4, 1 << i % 6);
            il.Emit(OpCodes.And);
            il.Emit(OpCodes.Brfalse, next);
            il.Emit(OpCodes.Ldloc, numbers[i * 7 % numbers.Length]);
            il.Emit(OpCodes.Ldloc, texts[i % texts.Length]);
            il.Emit(OpCodes.Call, typeof(string).GetMethod("get_Length"));
            il.Emit(OpCodes.Add);
            il.Emit(OpCodes.Stloc, numbers[i % numbers.Length]);
            il.MarkLabel(next);
        }
        foreach (LocalBuilder number in numbers)
        {
            il.Emit(OpCodes.Ldloc, number);
            il.Emit(OpCodes.Call, typeof(Program).GetMethod(nameof(Note)));
        }
    }

    // Every tenth level makes two trips, and the others one.
    static void NestedLoops(ILGenerator il, int level)
    {
        if (level == 0) return;
        LocalBuilder left = il.DeclareLocal(typeof(int));
        Label top = il.DefineLabel();
        il.Emit(OpCodes.Ldc_I4, level % 10 == 0 ? 2 : 1);
        il.Emit(OpCodes.Stloc, left);
        il.MarkLabel(top);
        CallWithSum(il, nameof(Note), level);
        NestedLoops(il, level - 1);
        il.Emit(OpCodes.Ldloc, left);
        il.Emit(OpCodes.Ldc_I4_1);
        il.Emit(OpCodes.Sub);
        il.Emit(OpCodes.Dup);
        il.Emit(OpCodes.Stloc, left);
        il.Emit(OpCodes.Brtrue, top);
    }

    static void Run(string name, Func<int, int> method, int count)
    {
        trace = 0;
        int thrown = 0;
        for (int x = 0; x < count; x++)
        {
            try
            {
                Note(method(x));
            }
            catch (InvalidOperationException exception)
            {
                Note(int.Parse(exception.Message));
                thrown++;
            }
        }
        Console.WriteLine($"{name}: {trace}, {thrown} thrown");
    }

    static void Main()
    {
        Run("many ways", ManyWays, 160);
        Run("nested finallys", Emit(il => NestedFinallys(il, 40)), 45);
        Run("crowded", Emit(Crowded), 64);
        Run("nested loops", Emit(il => NestedLoops(il, 50)), 20);
    }
}
