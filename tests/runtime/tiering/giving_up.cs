using System;
using System.IO;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;

static class Methods
{
    static int Triple(int value) => value < 0 ? 0 : 3 * value;

    // Tier 1 leaves the call to a side exit, so that it need not allocate the box.
    static int Rare(int value)
    {
        var box = new StrongBox<int>(value);
        if (value < 0) Negate(box);
        return box.Value + 1;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Negate(StrongBox<int> box) => box.Value = -box.Value;

    // Calls a method that names a missing assembly on a path that it never takes, until it has been compiled three
    // times. Each compilation asks the resolver, which the background compiler must not run. Optimised, this loop could
    // inline that method without the path.
    [MethodImpl(MethodImplOptions.NoOptimization)]
    static int Main()
    {
        var builder = new PersistedAssemblyBuilder(new AssemblyName("Caller"), typeof(object).Assembly);
        var missing = new PersistedAssemblyBuilder(new AssemblyName("Missing"), typeof(object).Assembly);
        TypeBuilder absent = missing.DefineDynamicModule("Missing").DefineType("Absent");
        TypeBuilder type = builder.DefineDynamicModule("Caller").DefineType("Caller");
        ILGenerator il = type.DefineMethod("Hot", MethodAttributes.Public | MethodAttributes.Static, null, [typeof(bool)])
            .GetILGenerator();
        Label end = il.DefineLabel();
        il.Emit(OpCodes.Ldarg_0);
        il.Emit(OpCodes.Brfalse, end);
        il.Emit(OpCodes.Ldtoken, absent.CreateType());
        il.Emit(OpCodes.Pop);
        il.MarkLabel(end);
        il.Emit(OpCodes.Ret);
        type.CreateType();
        var image = new MemoryStream();
        builder.Save(image);

        var hot = Assembly.Load(image.ToArray()).GetType("Caller").GetMethod("Hot").CreateDelegate<Action<bool>>();
        int compilations = 0;
        long last = -1, calls = 0;
        AppDomain.CurrentDomain.AssemblyResolve += (_, _) =>
        {
            if (last != calls) compilations++;
            last = calls;
            return null;
        };
        for (; compilations < 3; calls++) hot(false);
        return 0;
    }
}
