// The corners of reflection: special receivers and results, refusals and their exceptions, modifiers, accessors.
#pragma warning disable CS0169, CS0414, CS0649
using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

enum Shade : sbyte { Dark = -1, Light = 1 }

[AttributeUsage(AttributeTargets.All, AllowMultiple = true)]
class TagAttribute(object value, params Type[] types) : Attribute
{
    public object Extra { get; set; }
    public Shade[] Shades;
    public override string ToString() => $"{value} [{string.Join<Type>(",", types ?? [])}] {Extra} {Shades?[0]}";
}

[Tag(Shade.Dark, typeof(List<int>), typeof(int[,]), Extra = 2.5), Tag(null, null, Shades = [Shade.Light])]
[Guid("01234567-89ab-cdef-0123-456789abcdef")]
unsafe class Subject
{
    static readonly int Frozen = 1;
    static (long, string) Pair = (1, "one");
    [ThreadStatic] static string Own;
    int? maybe = 3;
    int* pointer = (int*)16;
    int number = 7;
    [MarshalAs(UnmanagedType.ByValArray, SizeConst = 4)] public int[] Marshalled;
    public delegate* unmanaged[Cdecl, SuppressGCTransition]<in int, void> Callback;

    private Subject(int start) => number = start;
    public Subject() { }
    public ref int Number() => ref number;
    public static int? Twice(int? value, ref int? copy) => copy = value * 2;
    public static void Numeric<T>() where T : struct { }
    string Secret(string text) => text + number;
}

class ThrowingContext : System.Runtime.Loader.AssemblyLoadContext
{
    protected override Assembly Load(AssemblyName name) => throw new InvalidOperationException();
}

class Größe { void Ändern() { } }
abstract class Abstract { }
class Broken { public static int Value = int.Parse("x"); static Broken() { } }
struct Seeded { public int Value; public Seeded() => Value = 9; }
struct Mixed { public string Name; public double Weight; }

static unsafe class Program
{
    const BindingFlags Any = BindingFlags.Public | BindingFlags.NonPublic | BindingFlags.Static | BindingFlags.Instance;

    [UnsafeAccessor(UnsafeAccessorKind.Constructor)] static extern Subject Create(int start);
    [UnsafeAccessor(UnsafeAccessorKind.Field, Name = "number")] static extern ref int NumberOf(Subject subject);
    [UnsafeAccessor(UnsafeAccessorKind.Method)] static extern string Secret([UnsafeAccessorType("Subject")] object subject, string text);
    [UnsafeAccessor(UnsafeAccessorKind.Method)] static extern void Absent(Subject subject);

    static void Show(string label, Func<object> action)
    {
        try
        {
            Console.WriteLine($"{label}: {action() ?? "null"}");
        }
        catch (Exception e)
        {
            Console.WriteLine($"{label}: {e.GetType().Name} {e.InnerException?.GetType().Name}".TrimEnd());
        }
    }

    static FieldInfo Field(string name) => typeof(Subject).GetField(name, Any);

    static object RoundTrip(string name, object value)
    {
        var subject = new Subject();
        object before = Field(name).GetValue(subject);
        Field(name).SetValue(subject, value);
        return $"{before} -> {Field(name).GetValue(subject)}";
    }

    static void Calls()
    {
        Show("ref result", () => typeof(Subject).GetMethod("Number").Invoke(new Subject(), null));
        Show("nullables", () =>
        {
            object[] arguments = [4, null];
            return $"{typeof(Subject).GetMethod("Twice").Invoke(null, arguments)} {arguments[1]}";
        });
        Show("nullable receiver", () => typeof(int?).GetMethod("GetValueOrDefault", []).Invoke(5, null));
        Show("virtual on a box", () => typeof(object).GetMethod("ToString").Invoke(Shade.Dark, null));
        Show("string constructor", () => typeof(string).GetConstructor([typeof(char), typeof(int)]).Invoke(['x', 3]));
        Show("array constructor", () => ((Array)typeof(int[,]).GetConstructors()[1].Invoke([1, 2, 3, 4])).GetUpperBound(1));
        Show("array method", () => typeof(int[]).GetMethod("Get").Invoke(new[] { 5, 6 }, [1]));
        Show("method constraint", () => typeof(Subject).GetMethod("Numeric").MakeGenericMethod(typeof(string)));
        Show("type constraint", () => typeof(Nullable<>).MakeGenericType(typeof(string)));
        foreach (Type type in new[] { typeof(Seeded), typeof(int?), typeof(Abstract), typeof(IDisposable), typeof(string), typeof(int[]), typeof(List<>), typeof(Span<int>), typeof(Broken) })
        {
            Show("activate " + type.Name, () => Activator.CreateInstance(type) is Seeded seeded ? seeded.Value : null);
        }
    }

    static void Fields()
    {
        Show("nullable field", () => RoundTrip("maybe", null));
        Show("static struct", () => RoundTrip("Pair", (2L, "two")));
        Show("thread static", () => RoundTrip("Own", "mine"));
        Show("readonly static", () => RoundTrip("Frozen", 2));
        Show("pointer field", () => (nint)Pointer.Unbox(Field("pointer").GetValue(new Subject())));
        Show("failed initializer", () => typeof(Broken).GetField("Value").GetValue(null));
        Show("marshalling", () => Field("Marshalled").GetCustomAttribute<MarshalAsAttribute>().SizeConst);
        Type callback = Field("Callback").GetModifiedFieldType();
        Show("conventions", () => string.Join(" ", callback.GetFunctionPointerCallingConventions().Select(type => type.Name)));
        Show("modifier", () => callback.GetFunctionPointerParameterTypes()[0].GetRequiredCustomModifiers()[0].Name);
        Show("default equality", () => new Mixed { Name = "a", Weight = 0.0 }.Equals(new Mixed { Name = "a", Weight = -0.0 }));
        Show("default hash", () => new Mixed { Weight = 0.0 }.GetHashCode() == new Mixed { Weight = -0.0 }.GetHashCode());
    }

    static void Emitted()
    {
        var method = new DynamicMethod("Guarded", typeof(string), [typeof(int)]);
        ILGenerator il = method.GetILGenerator();
        LocalBuilder result = il.DeclareLocal(typeof(string));
        il.BeginExceptionBlock();
        il.Emit(OpCodes.Ldc_I4_6);
        il.Emit(OpCodes.Ldarg_0);
        il.Emit(OpCodes.Div);
        il.Emit(OpCodes.Call, typeof(Convert).GetMethod("ToString", [typeof(int)]));
        il.Emit(OpCodes.Stloc, result);
        il.BeginCatchBlock(typeof(DivideByZeroException));
        il.Emit(OpCodes.Pop);
        il.Emit(OpCodes.Ldstr, "caught");
        il.Emit(OpCodes.Stloc, result);
        il.EndExceptionBlock();
        il.Emit(OpCodes.Ldloc, result);
        il.Emit(OpCodes.Ret);
        Show("dynamic handler", () => $"{method.Invoke(null, [2])} {method.CreateDelegate<Func<int, string>>()(0)}");
    }

    static void Main()
    {
        Calls();
        Fields();
        Emitted();
        Show("attributes", () => string.Join("; ", typeof(Subject).GetCustomAttributes<TagAttribute>()));
        Show("guid", () => typeof(Subject).GUID);
        Show("signed enum", () => string.Join(" ", Enum.GetValues<Shade>()));
        Show("name without case", () => Type.GetType("system.collections.generic.list`1+ENUMERATOR", true, true));
        Show("letters beyond ASCII", () => Type.GetType("größe", true, true).GetMethod("ÄNDERN", Any | BindingFlags.IgnoreCase));
        Show("vector interfaces", () => typeof(int[]).GetInterfaces().Length);
        Show("throwing resolver", () => new ThrowingContext().LoadFromAssemblyName(new AssemblyName("Anything")));
        Show("resource from a handler", () =>
        {
            AppDomain.CurrentDomain.ResourceResolve += (_, _) => typeof(object).Assembly;
            return typeof(Program).Assembly.GetManifestResourceStream("System.Private.CoreLib.Strings.resources") != null;
        });
        Show("caller", () => $"{Assembly.GetExecutingAssembly() == typeof(Program).Assembly} {MethodBase.GetCurrentMethod().IsStatic}");
        Show("accessors", () =>
        {
            Subject subject = Create(1);
            NumberOf(subject) += 41;
            return Secret(subject, "answer ");
        });
        Show("missing accessor", () =>
        {
            Absent(new Subject());
            return null;
        });
    }
}
