// exit: 134
// What CoreLib leaves to its natives: checks of arguments, choices of exception, and the attributes that are metadata.
#pragma warning disable CS0649, CS8500, SYSLIB0012, SYSLIB0050
using System;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Runtime.Loader;
using System.Threading;

unsafe class Program
{
    class Generic<T> { public static void Method() { } }
    class Holder { public int* Pointer; }
    struct Point { public int X; }
    class Animal { public virtual object Food => 1; }
    class Cat : Animal { public override string Food => "fish"; }
    struct Marshalled { [MarshalAs(UnmanagedType.CustomMarshaler, MarshalType = "Some.Type", MarshalCookie = "crumb")] public object Field; }
    delegate void TakesUnsigned(uint* pointer);

    public static void Open<T>() { }
    public static void TakesSigned(int* pointer) { }
    [UnmanagedCallersOnly] static void TakesInt128(Int128 value) { }

    static void Show(string name, Func<object> action)
    {
        try { Console.WriteLine($"{name}: {action() ?? "null"}"); }
        catch (Exception e) { Console.WriteLine($"{name}: {e.GetType().Name}"); }
    }

    static void Try(string name, Action action) => Show(name, () => { action(); return "done"; });

    static ModuleBuilder NewModule() =>
        AssemblyBuilder.DefineDynamicAssembly(new("Emitted"), AssemblyBuilderAccess.Run).DefineDynamicModule("Emitted");

    static CustomAttributeBuilder Attribute<T>(object argument = null, params (string Name, object Value)[] fields) => new(
        typeof(T).GetConstructor(argument == null ? [] : [argument.GetType()]), argument == null ? [] : [argument],
        fields.Select(field => typeof(T).GetField(field.Name)).ToArray(), fields.Select(field => field.Value).ToArray());

    static object EmitLayout()
    {
        TypeBuilder builder = NewModule().DefineType("Record", TypeAttributes.Sealed, typeof(ValueType));
        builder.SetCustomAttribute(Attribute<StructLayoutAttribute>(LayoutKind.Explicit, ("Size", 300), ("CharSet", CharSet.Unicode)));
        builder.SetCustomAttribute(Attribute<SerializableAttribute>());
        FieldBuilder text = builder.DefineField("Text", typeof(string), FieldAttributes.Public);
        text.SetCustomAttribute(Attribute<FieldOffsetAttribute>(8));
        text.SetCustomAttribute(Attribute<MarshalAsAttribute>(UnmanagedType.ByValTStr, ("SizeConst", 200)));
        text.SetCustomAttribute(Attribute<NonSerializedAttribute>());
        Type type = builder.CreateType();
        return $"{type.Attributes}; {type.StructLayoutAttribute.Size} {Marshal.SizeOf(type)}; {type.GetField("Text").Attributes}";
    }

    static object EmitImport()
    {
        TypeBuilder builder = NewModule().DefineType("Imports");
        MethodBuilder import = builder.DefineMethod("Length", MethodAttributes.Public | MethodAttributes.Static, typeof(int), [typeof(byte[])]);
        import.SetCustomAttribute(Attribute<DllImportAttribute>("libc", ("EntryPoint", "strlen"), ("SetLastError", true)));
        import.SetCustomAttribute(Attribute<MethodImplAttribute>(MethodImplOptions.NoInlining));
        ParameterBuilder bytes = import.DefineParameter(1, ParameterAttributes.None, "bytes");
        bytes.SetCustomAttribute(Attribute<InAttribute>());
        bytes.SetCustomAttribute(Attribute<MarshalAsAttribute>(UnmanagedType.LPArray, ("SizeConst", 3)));
        MethodInfo method = builder.CreateType().GetMethod("Length");
        DllImportAttribute read = method.GetCustomAttribute<DllImportAttribute>();
        ParameterInfo parameter = method.GetParameters()[0];
        return $"{method.Invoke(null, [new byte[] { 1, 2, 0 }])}; {(int)method.MethodImplementationFlags:x}; {read.SetLastError} " +
            $"{read.CharSet} {read.CallingConvention}; {parameter.Attributes} {parameter.GetCustomAttribute<MarshalAsAttribute>().SizeConst}";
    }

    static object EmitOutOfOrder()
    {
        ModuleBuilder module = NewModule();
        TypeBuilder outer = module.DefineType("Outer"), inner = module.DefineType("Some.Inner", TypeAttributes.Sealed, typeof(ValueType));
        outer.DefineField("Field", inner, FieldAttributes.Public);
        string asked = null;
        AppDomain.CurrentDomain.TypeResolve += (_, e) => { asked = e.Name; return inner.CreateType().Assembly; };
        return $"{outer.CreateType()} after {asked}";
    }

    static object EmitConstantTwice()
    {
        TypeBuilder builder = NewModule().DefineType("Constants");
        FieldBuilder field = builder.DefineField("Value", typeof(int), FieldAttributes.Public | FieldAttributes.Static | FieldAttributes.Literal);
        field.SetConstant(1);
        field.SetConstant(2);
        return builder.CreateType().GetField("Value").GetRawConstantValue();
    }

    static object EmitReservedFlags()
    {
        TypeBuilder builder = NewModule().DefineType("Flags");
        builder.DefineMethod("Method", MethodAttributes.Public | MethodAttributes.ReservedMask).GetILGenerator().Emit(OpCodes.Ret);
        builder.DefineProperty("Property", PropertyAttributes.ReservedMask, typeof(int), null);
        builder.DefineEvent("Event", EventAttributes.ReservedMask, typeof(Action));
        TypeInfo type = builder.CreateTypeInfo();
        return $"{type.GetMethod("Method").Attributes} {type.DeclaredProperties.Single().Attributes} {type.DeclaredEvents.Single().Attributes}";
    }

    static object EmitSizeAfterPacking()
    {
        TypeBuilder builder = NewModule().DefineType("Packed", TypeAttributes.Sealed, typeof(ValueType), PackingSize.Size2);
        builder.SetCustomAttribute(Attribute<StructLayoutAttribute>(LayoutKind.Sequential, ("Size", 32)));
        StructLayoutAttribute layout = builder.CreateType().StructLayoutAttribute;
        return $"{layout.Pack} {layout.Size}";
    }

    static object EmitUseOfUnfinishedType()
    {
        const MethodAttributes shared = MethodAttributes.Public | MethodAttributes.Static;
        TypeBuilder callee = NewModule().DefineType("Callee", TypeAttributes.Public), caller = NewModule().DefineType("Caller");
        TypeBuilder nested = callee.DefineNestedType("Nested", TypeAttributes.NestedPublic);
        Type[] parameters = [nested.MakeArrayType(2), typeof(Func<,>).MakeGenericType(callee, typeof(Environment.SpecialFolder))];
        FieldBuilder field = callee.DefineField("Field", parameters[0], [typeof(IsVolatile)], null, FieldAttributes.Public | FieldAttributes.Static);
        MethodBuilder method = callee.DefineMethod("Seven", shared, typeof(int), parameters);
        ILGenerator il = method.GetILGenerator();
        il.Emit(OpCodes.Ldc_I4_7);
        il.Emit(OpCodes.Ret);
        il = caller.DefineMethod("Call", shared, typeof(int), []).GetILGenerator();
        il.Emit(OpCodes.Ldsfld, field);
        il.Emit(OpCodes.Ldnull);
        il.Emit(OpCodes.Call, method);
        il.Emit(OpCodes.Ret);
        Type finished = caller.CreateType();
        callee.CreateType();
        nested.CreateType();
        return finished.GetMethod("Call").Invoke(null, null);
    }

    static object ReadAttribute(params byte[] blob)
    {
        TypeBuilder builder = NewModule().DefineType("Marked");
        builder.SetCustomAttribute(typeof(CLSCompliantAttribute).GetConstructors()[0], blob);
        return builder.CreateType().GetCustomAttributes(false).Length;
    }

    // Its first type needs an assembly whose resolver throws.
    static object ListTypesThatFail()
    {
        PersistedAssemblyBuilder missing = new(new("Missing"), typeof(object).Assembly), user = new(new("User"), typeof(object).Assembly);
        TypeBuilder parent = missing.DefineDynamicModule("Missing").DefineType("Parent", TypeAttributes.Public);
        ModuleBuilder module = user.DefineDynamicModule("User");
        module.DefineType("Child", TypeAttributes.Abstract | TypeAttributes.Sealed, parent).CreateType();
        module.DefineType("Other").CreateType();
        MemoryStream image = new();
        user.Save(image);
        image.Position = 0;
        AssemblyLoadContext context = new("Failing");
        context.Resolving += (_, _) => throw new InvalidDataException();
        try { return context.LoadFromStream(image).GetTypes(); }
        catch (ReflectionTypeLoadException e) { return $"{e.Types[0]} {e.Types[1] == null} {e.LoaderExceptions[0].GetType().Name}"; }
    }

    static void Main()
    {
        Show("layout attributes", EmitLayout);
        Show("import attributes", EmitImport);
        Try("misplaced attribute", () => NewModule().DefineType("Type").SetCustomAttribute(Attribute<OutAttribute>()));
        Show("type resolve", EmitOutOfOrder);
        Show("constant twice", EmitConstantTwice);
        Show("reserved flags", EmitReservedFlags);
        Show("size after packing", EmitSizeAfterPacking);
        Show("unfinished type", EmitUseOfUnfinishedType);
        Show("attribute without argument", () => ReadAttribute(1, 0));
        Show("attribute cut short", () => ReadAttribute(1, 0, 1, 1, 0, 0x54));
        Show("failing resolver", ListTypesThatFail);
        Show("code base", () => Assembly.Load(File.ReadAllBytes(typeof(Program).Assembly.Location)).CodeBase == typeof(object).Assembly.CodeBase);
        Try("update", () => System.Reflection.Metadata.MetadataUpdater.ApplyUpdate(typeof(Program).Assembly, [1], [1], []));
        Show("covariant getters", () => string.Join(" ", typeof(Cat).GetProperties().Select(p => p.GetMethod.DeclaringType.Name)));
        Show("open generic delegate", () => Delegate.CreateDelegate(typeof(Action), typeof(Program).GetMethod("Open"), false));
        foreach (object value in new object[] { (short)7, 8L, null })
            Show($"int from {value?.GetType().Name}", () => { Point point = new(); typeof(Point).GetField("X").SetValueDirect(__makeref(point), value); return point.X; });
        Show("wait for nothing", () => new SynchronizationContext().Wait([], false, 1));
        byte[] large = new byte[100_000];
        GC.Collect();
        Show("large generation", () => GC.GetGCMemoryInfo().GenerationInfo[3].SizeAfterBytes >= 100_000);
        GC.KeepAlive(large);

        foreach (uint error in new uint[] { 0x80070005, 0x80070003, 0x80131537, 0x80131620, 0x80131622, 0x8013153B, 0x80004005 })
            Show($"{error:X}", () => Marshal.GetExceptionForHR((int)error) is var e ? $"{e.GetType()} {e.HResult:X}" : null);
        Show("load message", () => new FileLoadException(null, "file").Message);
        Show("image message", () => new BadImageFormatException(null, "file").Message.Trim());
        Show("marshaler", () => typeof(Marshalled).GetField("Field").GetCustomAttribute<MarshalAsAttribute>() is var a ? $"{a.MarshalType} {a.MarshalCookie}" : null);
        Show("empty library", () => NativeLibrary.TryLoad("", out _));

        Show("distinct guids", () => new[] { typeof(Point), typeof(Holder), typeof(Generic<int>), typeof(Generic<string>), typeof(int[]) }.DistinctBy(t => t.GUID).Count());
        Show("empty module", () => typeof(Program).Assembly.GetModule(""));
        Show("global type", () => typeof(Program).Assembly.GetType("<Module>"));
        RuntimeMethodHandle open = typeof(Generic<>).GetMethod("Method").MethodHandle;
        Try("prepare open", () => RuntimeHelpers.PrepareMethod(open));
        Try("prepare closed", () => RuntimeHelpers.PrepareMethod(open, [typeof(int).TypeHandle]));
        Try("prepare too many", () => RuntimeHelpers.PrepareMethod(open, [typeof(int).TypeHandle, typeof(int).TypeHandle]));
        Show("pointer delegate", () => typeof(Program).GetMethod("TakesSigned").CreateDelegate<TakesUnsigned>());
        Show("field of another type", () => { string text = "x"; return typeof(Point).GetField("X").GetValueDirect(__makeref(text)); });
        foreach (object value in new[] { (short)7, (nint)8, Pointer.Box((void*)9, typeof(int*)) })
            Show($"pointer from {value.GetType().Name}", () => { Holder holder = new(); typeof(Holder).GetField("Pointer").SetValueDirect(__makeref(holder), value); return (nint)holder.Pointer; });

        Show("set a semaphore", () => new AutoResetEvent(false) { SafeWaitHandle = new Semaphore(0, 1).SafeWaitHandle }.Set());
        Show("reset a semaphore", () => new AutoResetEvent(false) { SafeWaitHandle = new Semaphore(1, 1).SafeWaitHandle }.Reset());
        Try("release an event", () => new Mutex { SafeWaitHandle = new AutoResetEvent(false).SafeWaitHandle }.ReleaseMutex());
        Show("thread id", () => typeof(Environment).GetProperty("CurrentManagedThreadId").GetValue(null).Equals(Thread.CurrentThread.ManagedThreadId));

        // C passes this in a way that neither runtime receives, so the call ends the process.
        ((delegate* unmanaged<long, long, void>)(void*)(delegate* unmanaged<Int128, void>)&TakesInt128)(0, 0);
    }
}
