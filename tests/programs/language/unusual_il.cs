// IL that no C# compiler writes, valid and not.
using System;
using System.IO;
using System.Reflection;
using System.Reflection.Emit;

public static class Program
{
    static void Run(string name, Action<TypeBuilder, ILGenerator> emit)
    {
        var assembly = new PersistedAssemblyBuilder(new AssemblyName("Unusual"), typeof(object).Assembly);
        TypeBuilder type = assembly.DefineDynamicModule("Unusual").DefineType("Case");
        emit(type, type.DefineMethod("Run", MethodAttributes.Public | MethodAttributes.Static, typeof(int), []).GetILGenerator());
        type.CreateType();
        var image = new MemoryStream();
        assembly.Save(image);
        Report(name, Assembly.Load(image.ToArray()).GetType("Case").GetMethod("Run"));
    }

    static void Report(string name, MethodInfo method)
    {
        try { Console.WriteLine($"{name}: {method.CreateDelegate<Func<int>>()()}"); }
        catch (Exception exception) { Console.WriteLine($"{name}: {exception.GetType().Name}"); }
    }

    static void Emit(this ILGenerator il, params OpCode[] opcodes)
    {
        foreach (OpCode opcode in opcodes) il.Emit(opcode);
    }

    // array = new int[lower..lower + 4); array[at] = 7; return array[at]
    static void RankOne(int lower, int at)
    {
        var method = new DynamicMethod("RankOne", typeof(int), []);
        ILGenerator il = method.GetILGenerator();
        Type array = typeof(int).MakeArrayType(1);
        il.Emit(OpCodes.Ldc_I4, lower);
        il.Emit(OpCodes.Ldc_I4_4);
        il.Emit(OpCodes.Newobj, array.GetConstructor([typeof(int), typeof(int)]));
        il.Emit(OpCodes.Dup);
        il.Emit(OpCodes.Ldc_I4, at);
        il.Emit(OpCodes.Ldc_I4_7);
        il.Emit(OpCodes.Call, array.GetMethod("Set"));
        il.Emit(OpCodes.Ldc_I4, at);
        il.Emit(OpCodes.Call, array.GetMethod("Get"));
        il.Emit(OpCodes.Ret);
        Report($"int[*] from {lower}, at {at}", method);
    }

    public static void Main()
    {
        RankOne(0, 3);
        RankOne(0, 4);
        RankOne(5, 8);
        RankOne(5, 3);
        Run("a missing local in dead code", (_, il) => il.Emit(OpCodes.Ldc_I4_2, OpCodes.Ret, OpCodes.Ldloc_3, OpCodes.Ret));
        Run("a missing local in live code", (_, il) => il.Emit(OpCodes.Ldloc_3, OpCodes.Ret));
        Run("localloc over other values", (_, il) => il.Emit(OpCodes.Ldc_I4_1, OpCodes.Ldc_I4_8, OpCodes.Localloc, OpCodes.Pop, OpCodes.Ret));
        Run("leaving a filter", (_, il) =>
        {
            Label end = il.BeginExceptionBlock();
            il.Emit(OpCodes.Ldnull, OpCodes.Throw);
            il.BeginExceptFilterBlock();
            il.Emit(OpCodes.Leave, end);
            il.BeginCatchBlock(null);
            il.Emit(OpCodes.Pop);
            il.EndExceptionBlock();
            il.Emit(OpCodes.Ldc_I4_1, OpCodes.Ret);
        });
        Run("writing one field of the image through its neighbour", (type, il) =>
        {
            FieldBuilder first = type.DefineInitializedData("First", new byte[8], FieldAttributes.Static);
            FieldBuilder second = type.DefineInitializedData("Second", new byte[8], FieldAttributes.Static);
            il.Emit(OpCodes.Ldsflda, first);
            il.Emit(OpCodes.Ldc_I4_8, OpCodes.Add, OpCodes.Ldc_I4_6, OpCodes.Stind_I4);
            il.Emit(OpCodes.Ldsflda, second);
            il.Emit(OpCodes.Ldind_I4, OpCodes.Ret);
        });
    }
}
