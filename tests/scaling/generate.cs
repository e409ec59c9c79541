// generate FOLDER SHAPE:SIZE... writes FOLDER/SHAPE_SIZE.dll, which is large in that one way.
using System;
using System.Linq;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;

static class Generate
{
    const MethodAttributes Static = MethodAttributes.Public | MethodAttributes.Static;

    static ModuleBuilder module;
    static TypeBuilder program;
    static MethodBuilder opaque, small, choosy;
    static FieldBuilder data;
    static ILGenerator il;

    static void Main(string[] args)
    {
        foreach (string[] request in args.Skip(1).Select(text => text.Split(':')))
        {
            string name = string.Join('_', request);
            var assembly = new PersistedAssemblyBuilder(new AssemblyName(name), typeof(object).Assembly);
            module = assembly.DefineDynamicModule(name);
            program = module.DefineType("Program");
            opaque = Begin(program, "Opaque");
            opaque.SetImplementationFlags(MethodImplAttributes.NoInlining);
            End();
            data = program.DefineField("data", typeof(int[]), FieldAttributes.Static);
            small = Begin(program, "Small");
            Statement(1);
            End();
            choosy = Begin(program, "Choosy");
            Branches(1);
            End();
            choosy.SetImplementationFlags(MethodImplAttributes.AggressiveInlining);
            Begin(program, "Large");
            typeof(Generate).GetMethod(request[0], BindingFlags.Public | BindingFlags.Static | BindingFlags.IgnoreCase)
                .Invoke(null, [int.Parse(request[1])]);
            End();
            program.CreateType();
            assembly.Save($"{args[0]}/{name}.dll");
        }
    }

    // static int Name(int x)
    static MethodBuilder Begin(TypeBuilder type, string name)
    {
        MethodBuilder method = type.DefineMethod(name, Static, typeof(int), [typeof(int)]);
        il = method.GetILGenerator();
        return method;
    }

    static void End()
    {
        il.Emit(OpCodes.Ldarg_0);
        il.Emit(OpCodes.Ret);
    }

    // Opaque(x ^ number)
    static void Push(int number)
    {
        il.Emit(OpCodes.Ldarg_0);
        il.Emit(OpCodes.Ldc_I4, number);
        il.Emit(OpCodes.Xor);
        il.Emit(OpCodes.Call, opaque);
    }

    static void Statement(int number)
    {
        Push(number);
        il.Emit(OpCodes.Starg_S, (byte)0);
    }

    public static void Straight(int size)
    {
        for (int i = 0; i < size; i++) Statement(i);
    }

    // x = x < i ? Opaque(x ^ i) : i
    public static void Branches(int size)
    {
        for (int i = 0; i < size; i++)
        {
            Label otherwise = il.DefineLabel(), done = il.DefineLabel();
            il.Emit(OpCodes.Ldarg_0);
            il.Emit(OpCodes.Ldc_I4, i);
            il.Emit(OpCodes.Bge, otherwise);
            Push(i);
            il.Emit(OpCodes.Br, done);
            il.MarkLabel(otherwise);
            il.Emit(OpCodes.Ldc_I4, i);
            il.MarkLabel(done);
            il.Emit(OpCodes.Starg_S, (byte)0);
        }
    }

    public static void Loops(int size)
    {
        for (int i = 0; i < size; i++)
        {
            Label top = il.DefineLabel();
            il.MarkLabel(top);
            Statement(i);
            il.Emit(OpCodes.Ldarg_0);
            il.Emit(OpCodes.Brtrue, top);
        }
    }

    // for (int i = 0; i < data.Length; i++) { body; x += data[i]; }
    static void CountedLoop(Action body)
    {
        LocalBuilder index = il.DeclareLocal(typeof(int));
        Label top = il.DefineLabel(), test = il.DefineLabel();
        il.Emit(OpCodes.Ldc_I4_0);
        il.Emit(OpCodes.Stloc, index);
        il.Emit(OpCodes.Br, test);
        il.MarkLabel(top);
        body();
        il.Emit(OpCodes.Ldsfld, data);
        il.Emit(OpCodes.Ldloc, index);
        il.Emit(OpCodes.Ldelem_I4);
        il.Emit(OpCodes.Ldarg_0);
        il.Emit(OpCodes.Add);
        il.Emit(OpCodes.Starg_S, (byte)0);
        il.Emit(OpCodes.Ldloc, index);
        il.Emit(OpCodes.Ldc_I4_1);
        il.Emit(OpCodes.Add);
        il.Emit(OpCodes.Stloc, index);
        il.MarkLabel(test);
        il.Emit(OpCodes.Ldloc, index);
        il.Emit(OpCodes.Ldsfld, data);
        il.Emit(OpCodes.Ldlen);
        il.Emit(OpCodes.Conv_I4);
        il.Emit(OpCodes.Blt, top);
    }

    public static void Counted(int size)
    {
        for (int i = 0; i < size; i++) CountedLoop(() => { });
    }

    public static void Nest(int size)
    {
        if (size > 0) CountedLoop(() => Nest(size - 1));
    }

    // if (x != i) goto target
    static void Unless(int number, Label target)
    {
        il.Emit(OpCodes.Ldarg_0);
        il.Emit(OpCodes.Ldc_I4, number);
        il.Emit(OpCodes.Bne_Un, target);
    }

    // Each lies within the one before.
    public static void Ifs(int size)
    {
        Label[] ends = Labels(size);
        for (int i = 0; i < size; i++)
        {
            Unless(i, ends[i]);
            Statement(i);
        }
        for (int i = size - 1; i >= 0; i--)
        {
            il.MarkLabel(ends[i]);
            Statement(-i);
        }
    }

    // Every statement may jump to the end.
    public static void Exits(int size)
    {
        Label end = il.DefineLabel();
        for (int i = 0; i < size; i++)
        {
            Statement(i);
            Unless(i, end);
        }
        il.MarkLabel(end);
    }

    // Each branch decides the next.
    public static void Dominoes(int size)
    {
        LocalBuilder state = il.DeclareLocal(typeof(int));
        foreach (Label next in Labels(size))
        {
            il.Emit(OpCodes.Ldloc, state);
            il.Emit(OpCodes.Brfalse, next);
            Push(0);
            il.Emit(OpCodes.Stloc, state);
            il.MarkLabel(next);
        }
    }

    // A state machine: any state may go on to the next or to one far away, so cycles have many ways in.
    public static void Gotos(int size)
    {
        Label[] states = Labels(size);
        il.Emit(OpCodes.Ldarg_0);
        il.Emit(OpCodes.Switch, states);
        for (int i = 0; i < size; i++)
        {
            il.MarkLabel(states[i]);
            Statement(i);
            Unless(i, states[i * 7 % size]);
        }
    }

    // x + 0 * (x + 1 * (x + 2 * ...))
    public static void Expression(int size)
    {
        for (int i = 0; i < size; i++)
        {
            il.Emit(OpCodes.Ldarg_0);
            il.Emit(OpCodes.Ldc_I4, i + 3);
        }
        il.Emit(OpCodes.Ldarg_0);
        for (int i = 0; i < size; i++)
        {
            il.Emit(OpCodes.Mul);
            il.Emit(OpCodes.Add);
        }
        il.Emit(OpCodes.Starg_S, (byte)0);
    }

    // p = ref Unsafe.Add(ref p, x); p = x
    public static void Pointers(int size)
    {
        il.Emit(OpCodes.Ldsfld, data);
        il.Emit(OpCodes.Ldc_I4_0);
        il.Emit(OpCodes.Ldelema, typeof(int));
        for (int i = 0; i < size; i++)
        {
            il.Emit(OpCodes.Ldarg_0);
            il.Emit(OpCodes.Conv_I);
            il.Emit(OpCodes.Add);
            il.Emit(OpCodes.Dup);
            il.Emit(OpCodes.Ldarg_0);
            il.Emit(OpCodes.Stind_I4);
        }
        il.Emit(OpCodes.Pop);
    }

    public static void Inlined(int size)
    {
        for (int i = 0; i < size; i++)
        {
            il.Emit(OpCodes.Ldarg_0);
            il.Emit(OpCodes.Call, i % 2 == 0 ? small : choosy);
            il.Emit(OpCodes.Starg_S, (byte)0);
        }
    }

    // if (x == i) a = b + x, on as many variables as there are statements in twenty, all of them live throughout.
    public static void Crowded(int size)
    {
        LocalBuilder[] locals = [.. Enumerable.Range(0, size / 20).Select(_ => il.DeclareLocal(typeof(int)))];
        for (int i = 0; i < size; i++)
        {
            Label next = il.DefineLabel();
            Unless(i, next);
            il.Emit(OpCodes.Ldloc, locals[i * 7 % locals.Length]);
            il.Emit(OpCodes.Ldarg_0);
            il.Emit(OpCodes.Add);
            il.Emit(OpCodes.Stloc, locals[i % locals.Length]);
            il.MarkLabel(next);
        }
        Sum(locals);
    }

    // Each lies within the one before.
    public static void Tries(int size)
    {
        for (int i = 0; i < size; i++)
        {
            il.BeginExceptionBlock();
            Statement(i);
        }
        for (int i = 0; i < size; i++) EndTry(i);
    }

    // Ways out of one try block, each to a place of its own, through a finally that grows with them.
    public static void Leaves(int size)
    {
        Label[] targets = Labels(size);
        il.BeginExceptionBlock();
        for (int i = 0; i < size; i++)
        {
            Label next = il.DefineLabel();
            Unless(i, next);
            il.Emit(OpCodes.Leave, targets[i]);
            il.MarkLabel(next);
        }
        il.BeginFinallyBlock();
        Straight(size / 10);
        il.EndExceptionBlock();
        for (int i = 0; i < size; i++)
        {
            il.MarkLabel(targets[i]);
            Statement(i);
        }
    }

    static Label[] Labels(int count) => [.. Enumerable.Range(0, count).Select(_ => il.DefineLabel())];

    // All of them are live at once.
    public static void Locals(int size)
    {
        LocalBuilder[] locals = [.. Enumerable.Range(0, size).Select(_ => il.DeclareLocal(typeof(int)))];
        foreach (LocalBuilder local in locals)
        {
            Push(local.LocalIndex);
            il.Emit(OpCodes.Stloc, local);
        }
        Sum(locals);
    }

    static void Sum(LocalBuilder[] locals)
    {
        foreach (LocalBuilder local in locals)
        {
            il.Emit(OpCodes.Ldloc, local);
            il.Emit(OpCodes.Ldarg_0);
            il.Emit(OpCodes.Add);
            il.Emit(OpCodes.Starg_S, (byte)0);
        }
    }

    public static void Handlers(int size)
    {
        for (int i = 0; i < size; i++)
        {
            il.BeginExceptionBlock();
            Statement(i);
            EndTry(i);
        }
    }

    static void EndTry(int number)
    {
        if (number % 2 == 0)
        {
            il.BeginFinallyBlock();
        }
        else
        {
            il.BeginCatchBlock(typeof(Exception));
            il.Emit(OpCodes.Pop);
        }
        Statement(-number);
        il.EndExceptionBlock();
    }

    public static void Switch(int size)
    {
        Label[] cases = Labels(size);
        Label done = il.DefineLabel();
        il.Emit(OpCodes.Ldarg_0);
        il.Emit(OpCodes.Switch, cases);
        for (int i = 0; i < size; i++)
        {
            il.MarkLabel(cases[i]);
            Push(i);
            il.Emit(OpCodes.Br, done);
        }
        il.MarkLabel(done);
        il.Emit(OpCodes.Starg_S, (byte)0);
    }

    // As in a large table's initializer: GC.KeepAlive(new[] { "text i", new StrongBox<int>(x), x })
    public static void Objects(int size)
    {
        for (int i = 0; i < size; i++)
        {
            il.Emit(OpCodes.Ldc_I4_3);
            il.Emit(OpCodes.Newarr, typeof(object));
            for (int index = 0; index < 3; index++)
            {
                il.Emit(OpCodes.Dup);
                il.Emit(OpCodes.Ldc_I4, index);
                if (index == 0) il.Emit(OpCodes.Ldstr, $"text {i}"); else il.Emit(OpCodes.Ldarg_0);
                if (index == 1) il.Emit(OpCodes.Newobj, typeof(StrongBox<int>).GetConstructor([typeof(int)]));
                if (index == 2) il.Emit(OpCodes.Box, typeof(int));
                il.Emit(OpCodes.Stelem_Ref);
            }
            il.Emit(OpCodes.Call, typeof(GC).GetMethod("KeepAlive"));
        }
    }

    // Classes in short chains, each with a field, an interface and a method.
    public static void Types(int size)
    {
        ILGenerator large = il;
        Type parent = typeof(object);
        for (int i = 0; i < size; i++)
        {
            TypeBuilder type = module.DefineType($"C{i}", TypeAttributes.Abstract, i % 4 == 0 ? typeof(object) : parent,
                                                 [typeof(IDisposable)]);
            type.DefineField("link", parent, FieldAttributes.Public);
            type.DefineConstructor(MethodAttributes.Private, CallingConventions.Standard, []).GetILGenerator()
                .Emit(OpCodes.Ret);
            Begin(type, "Method");
            Statement(i);
            End();
            type.CreateType();
            parent = type;
        }
        il = large;
    }

    // Each small method makes one instantiation of a class and of a struct, and calls a method of the class.
    public static void Instantiations(int size)
    {
        Type[] parts = [typeof(int), typeof(string), typeof(long), typeof(byte), typeof(object), typeof(double),
                        typeof(Guid), typeof(char), typeof(int[]), typeof(float)];
        ILGenerator large = il;
        for (int i = 0; i < size; i++)
        {
            Type tuple = typeof(ValueTuple<,,,,>).MakeGenericType([.. $"{i:D5}".Select(digit => parts[digit - '0'])]);
            Type list = typeof(System.Collections.Generic.List<>).MakeGenericType(tuple);
            Begin(program, $"Use{i}");
            il.Emit(OpCodes.Newobj, list.GetConstructor([]));
            il.Emit(OpCodes.Call, list.GetMethod("get_Count"));
            il.Emit(OpCodes.Ret);
        }
        il = large;
    }
}
