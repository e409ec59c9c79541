// dotnet: 11
// Reflection sees one ordinary method that returns a task, and can call it and emit others.
using System;
using System.Diagnostics;
using System.Linq;
using System.Linq.Expressions;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Threading.Tasks;

public interface ISubject
{
    Task<int> Add(int a);
}

public class Subject : ISubject
{
    const MethodImplOptions Framed = MethodImplOptions.NoInlining;

    public virtual async Task<int> Add(int a) => await Maybe.Of(a) + 1;
    public static async ValueTask<T> Echo<T>(T value) => await Maybe.Value(value);
    public static async ValueTask Fails() { await Maybe.Pause(); throw new Boom(3); }
    public static Task<int> Plain(int a) => Maybe.Of(a);

    public static async Task<string> Current()
    {
        MethodBase before = MethodBase.GetCurrentMethod();
        await Maybe.Pause();
        return $"{before} {before == MethodBase.GetCurrentMethod()} {before == typeof(Subject).GetMethod("Current")}";
    }

    [MethodImpl(Framed)]
    static string Frames() => string.Join(" < ", new StackTrace().GetFrames().Select(frame => frame.GetMethod())
        .Where(method => method?.DeclaringType == typeof(Subject)).Select(method => $"{method.Name}:{((MethodInfo)method).ReturnType.Name}"));

    [MethodImpl(Framed)]
    static async Task<string> Inner()
    {
        string before = Frames();
        await Maybe.Pause();
        return $"{before}; then {Frames()}; in {new StackFrame().GetMethod().Name} of {Assembly.GetExecutingAssembly().GetName().Name}";
    }

    [MethodImpl(Framed)]
    public static async ValueTask<string> Outer() => await Inner() + "; last " + Frames();
}

public struct Wrapped(int value)
{
    public async Task<int> Get() => value += await Maybe.Of(1);
}

public class Proxy : DispatchProxy
{
    protected override object Invoke(MethodInfo method, object[] arguments) => method.Invoke(new Subject(), arguments);
}

static class Program
{
    const BindingFlags Declared = BindingFlags.DeclaredOnly | BindingFlags.Public | BindingFlags.NonPublic | BindingFlags.Static | BindingFlags.Instance;

    [UnsafeAccessor(UnsafeAccessorKind.StaticMethod, Name = "Inner")]
    static extern Task<string> Accessed(Subject owner);

    static MethodInfo Method(string name) => typeof(Subject).GetMethod(name);

    static void Describe()
    {
        foreach (MethodInfo method in typeof(Subject).GetMethods(Declared).OrderBy(method => method.MetadataToken))
        {
            Console.WriteLine($"{method}: {method.MethodImplementationFlags}, a body {method.GetMethodBody().GetILAsByteArray().Length > 0}, " +
                $"{method.GetCustomAttributes().Count()} attributes, {method.Module.ResolveMethod(method.MetadataToken) == method}");
        }
        InterfaceMapping map = typeof(Subject).GetInterfaceMap(typeof(ISubject));
        Console.WriteLine($"map: {string.Join(", ", map.InterfaceMethods.Zip(map.TargetMethods))}");
        Func<int, Task<int>> bound = ((ISubject)new Subject()).Add;
        Console.WriteLine($"delegate: {bound.Method == Method("Add")} {MethodBase.GetMethodFromHandle(bound.Method.MethodHandle)}");
        RuntimeHelpers.PrepareMethod(Method("Fails").MethodHandle);
    }

    static unsafe Task<int> ThroughPointer(int a) =>
        ((delegate*<int, ValueTask<int>>)Method("Echo").MakeGenericMethod(typeof(int)).MethodHandle.GetFunctionPointer())(a).AsTask();

    static async Task<long> Call(int i)
    {
        long sum = await (Task<int>)Method("Add").Invoke(new Subject(), [i]);
        sum += (await (ValueTask<string>)Method("Echo").MakeGenericMethod(typeof(string)).Invoke(null, ["abc"])).Length;
        sum += await (Task<int>)typeof(Wrapped).GetMethod("Get").Invoke(new Wrapped(i), null);
        sum += await (Task<int>)MethodInvoker.Create(typeof(ISubject).GetMethod("Add")).Invoke(new Subject(), i);
        sum += await Method("Add").CreateDelegate<Func<int, Task<int>>>(new Subject())(i);
        sum += await ThroughPointer(i) + (await Accessed(null)).Length * 0 + await DispatchProxy.Create<ISubject, Proxy>().Add(i);
        try { await (ValueTask)Method("Fails").Invoke(null, null); }
        catch (Boom boom) { sum += boom.Code; }
        return sum;
    }

    // return 5 + await Subject.Plain(argument) + await new Subject().Add(argument);
    static void EmitBody(ILGenerator il, bool isStatic)
    {
        MethodInfo await = typeof(AsyncHelpers).GetMethods().Single(method => method.Name == "Await" && method.IsGenericMethod &&
            method.GetParameters()[0].ParameterType.Name == "Task`1").MakeGenericMethod(typeof(int));
        OpCode argument = isStatic ? OpCodes.Ldarg_0 : OpCodes.Ldarg_1;
        il.Emit(OpCodes.Ldc_I4_5);
        il.Emit(argument);
        il.Emit(OpCodes.Call, Method("Plain"));
        il.Emit(OpCodes.Call, await);
        il.Emit(OpCodes.Add);
        il.Emit(OpCodes.Newobj, typeof(Subject).GetConstructor([]));
        il.Emit(argument);
        il.Emit(OpCodes.Callvirt, Method("Add"));
        il.Emit(OpCodes.Call, await);
        il.Emit(OpCodes.Add);
        il.Emit(OpCodes.Ret);
    }

    static Subject EmitOverride(AssemblyBuilderAccess access)
    {
        TypeBuilder type = AssemblyBuilder.DefineDynamicAssembly(new("Emitted"), access).DefineDynamicModule("Emitted")
            .DefineType("Emitted", TypeAttributes.Public, typeof(Subject));
        MethodBuilder method = type.DefineMethod("Add", MethodAttributes.Public | MethodAttributes.Virtual, typeof(Task<int>), [typeof(int)]);
        method.SetImplementationFlags(MethodImplAttributes.Async);
        EmitBody(method.GetILGenerator(), isStatic: false);
        return (Subject)Activator.CreateInstance(type.CreateType());
    }

    static void Main()
    {
        Describe();
        foreach (Pace pace in new[] { Pace.Never, Pace.Always })
        {
            Maybe.Pace = pace;
            Console.WriteLine(Loop.Run(Subject.Current()));
            Console.WriteLine(Loop.Run(Subject.Outer()));
            Hot.Check("calls", Call, rounds: 30);
        }

        Maybe.Pace = Pace.Late;
        foreach (AssemblyBuilderAccess access in new[] { AssemblyBuilderAccess.Run, AssemblyBuilderAccess.RunAndCollect })
        {
            Subject emitted = EmitOverride(access);
            Hot.Check("emitted to " + access, async i => await emitted.Add(i));
        }
        ParameterExpression parameter = Expression.Parameter(typeof(int));
        Func<int, Task<int>> compiled =
            Expression.Lambda<Func<int, Task<int>>>(Expression.Call(Expression.New(typeof(Subject)), Method("Add"), parameter), parameter).Compile();
        Hot.Check("expression", async i => await compiled(i));
    }
}
