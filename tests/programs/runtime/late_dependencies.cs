// A use of something that is missing fails, and the same use works once the program has supplied it.
using System;
using System.IO;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.InteropServices;
using System.Runtime.Loader;

static class Program
{
    const MethodAttributes Static = MethodAttributes.Public | MethodAttributes.Static;
    static byte[] dependency, user;

    static void Define(TypeBuilder owner, string name, Action<ILGenerator> emit)
    {
        ILGenerator il = owner.DefineMethod(name, Static, typeof(int), [typeof(bool)]).GetILGenerator();
        emit(il);
        il.Emit(OpCodes.Ret);
    }

    static byte[] Save(PersistedAssemblyBuilder assembly) { var image = new MemoryStream(); assembly.Save(image); return image.ToArray(); }

    static void Build()
    {
        PersistedAssemblyBuilder first = new(new("Dependency"), typeof(object).Assembly), second = new(new("User"), typeof(object).Assembly);
        TypeBuilder needed = first.DefineDynamicModule("Dependency").DefineType("Needed", TypeAttributes.Public);
        ConstructorBuilder constructor = needed.DefineDefaultConstructor(MethodAttributes.Public);
        FieldBuilder field = needed.DefineField("Zero", typeof(int), FieldAttributes.Public | FieldAttributes.Static);
        MethodBuilder seven = needed.DefineMethod("Seven", Static, typeof(int), []);
        seven.GetILGenerator().Emit(OpCodes.Ldc_I4_7);
        seven.GetILGenerator().Emit(OpCodes.Ret);
        needed.CreateType();

        ModuleBuilder module = second.DefineDynamicModule("User");
        TypeBuilder derived = module.DefineType("Derived", TypeAttributes.Public, needed), uses = module.DefineType("Uses", TypeAttributes.Public);
        ConstructorBuilder made = derived.DefineDefaultConstructor(MethodAttributes.Public);
        derived.CreateType();
        Define(uses, "Call", il => il.Emit(OpCodes.Call, seven));
        Define(uses, "Field", il => il.Emit(OpCodes.Ldsfld, field));
        Define(uses, "Subclass", il => { il.Emit(OpCodes.Newobj, made); il.Emit(OpCodes.Isinst, needed); il.Emit(OpCodes.Ldnull); il.Emit(OpCodes.Cgt_Un); });
        Define(uses, "Filter", il =>
        {
            LocalBuilder result = il.DeclareLocal(typeof(int));
            il.BeginExceptionBlock();
            il.ThrowException(typeof(InvalidOperationException));
            il.BeginExceptFilterBlock();
            il.Emit(OpCodes.Pop); il.Emit(OpCodes.Call, seven); il.Emit(OpCodes.Ldc_I4_7); il.Emit(OpCodes.Ceq);
            il.BeginCatchBlock(null);
            il.Emit(OpCodes.Pop); il.Emit(OpCodes.Ldc_I4_8); il.Emit(OpCodes.Stloc, result);
            il.EndExceptionBlock();
            il.Emit(OpCodes.Ldloc, result);
        });
        Define(uses, "Branch", il =>
        {
            Label use = il.DefineLabel();
            il.Emit(OpCodes.Ldarg_0); il.Emit(OpCodes.Brtrue, use); il.Emit(OpCodes.Ldc_I4_0); il.Emit(OpCodes.Ret);
            il.MarkLabel(use);
            il.Emit(OpCodes.Call, seven);
        });
        uses.CreateType();
        (dependency, user) = (Save(first), Save(second));
    }

    static string Outcome(Func<object> use)
    {
        try { return use().ToString(); }
        catch (Exception e) { return e.GetType().Name; }
    }

    static void Try(string way, Action<AssemblyLoadContext> supply)
    {
        var context = new AssemblyLoadContext(way, isCollectible: true);
        Type uses = context.LoadFromStream(new MemoryStream(user)).GetType("Uses");
        string[] names = ["Call", "Field", "Subclass", "Filter", "Branch"];
        Func<bool, int>[] methods = Array.ConvertAll(names, name => uses.GetMethod(name).CreateDelegate<Func<bool, int>>());
        // .NET fails the whole method, so only the outcome of reaching the missing part is shown.
        for (int i = 0; i < 40; i++) Outcome(() => methods[^1](false));
        string[] before = Array.ConvertAll(methods[..^1], method => Outcome(() => method(true)));
        if (way == "event") Outcome(() => methods[^1](true));
        supply(context);
        Console.WriteLine($"{way}: {string.Join(' ', before)}, then {string.Join(' ', Array.ConvertAll(methods, method => Outcome(() => method(true))))}");
    }

    [DllImport("late")] static extern int abs(int value);

    static void Main()
    {
        Build();
        Try("load", context => context.LoadFromStream(new MemoryStream(dependency)));
        Try("event", context => context.Resolving += (_, _) => context.LoadFromStream(new MemoryStream(dependency)));

        string missing = Outcome(() => abs(-3));
        NativeLibrary.SetDllImportResolver(typeof(Program).Assembly, (_, _, _) => NativeLibrary.Load("libc.so.6"));
        Console.WriteLine($"native: {missing}, then {Outcome(() => abs(-3))}");
    }
}
