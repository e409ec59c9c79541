// What emitted code and types may access: as a stranger, an heir, a friend, or an assembly that ignores the checks.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;

[assembly: InternalsVisibleTo(" FRIEND ")]
[assembly: InternalsVisibleTo("Signed, PublicKey=00000000000000000400000000000000")]

namespace System.Runtime.CompilerServices
{
    [AttributeUsage(AttributeTargets.Assembly, AllowMultiple = true)]
    public class IgnoresAccessChecksToAttribute(string name) : Attribute { public string Name => name; }
}

public class Owner
{
    private static int f1; private protected static int f2; internal static int f3;
    protected static int f4; protected internal static int f5; public static int f6;
    private static void M1() { } private protected static void M2() { } internal static void M3() { }
    protected static void M4() { } protected internal static void M5() { } public static void M6() { }
    private class T1 { } private protected class T2 { } internal class T3 { }
    protected class T4 { } protected internal class T5 { } public class T6 { }
    public static void Generic<T>() { }
}
public interface IOwner { protected static void Guarded() { } }
internal class Secret { public static int Count; public static void Run() { } public virtual void Virtual() { } public class Inner { } }
internal struct SecretValue { public override string ToString() => ""; }
internal class SecretException : Exception { }
internal class SecretAttribute : Attribute { }
public class GuardedAttribute : Attribute { internal GuardedAttribute() { } }
public class OpenAttribute : Attribute { }

[Own] class Decorated
{
    private class OwnAttribute : Attribute { }
    [Own] public int field;
    [Own] public int Property => 0;
    [Own] public event Action Event { add { } remove { } }
    [Own] [return: Own] public void Method<[Own] T>([Own] int parameter) { }
    [Own] public class Inner<[Own] T> { }
}

static class Program
{
    const BindingFlags All = BindingFlags.Public | BindingFlags.NonPublic | BindingFlags.Static | BindingFlags.Instance;
    static readonly int[] Levels = [1, 2, 3, 4, 5, 6];

    static ModuleBuilder Module(string name)
    {
        var identity = new AssemblyName(name.Replace("WithKey", ""));
        if (name.EndsWith("WithKey")) identity.SetPublicKey(Convert.FromHexString("00000000000000000400000000000000"));
        var assembly = AssemblyBuilder.DefineDynamicAssembly(identity, AssemblyBuilderAccess.Run);
        if (name == "Ignorer")
        {
            assembly.SetCustomAttribute(new CustomAttributeBuilder(
                typeof(IgnoresAccessChecksToAttribute).GetConstructors()[0], [typeof(Program).Assembly.GetName().Name]));
        }
        return assembly.DefineDynamicModule(name);
    }

    // The initial of the exception's name: Field, Method or Type for access, and L for a type that does not load.
    static char Outcome(Action action)
    {
        try { action(); return '+'; }
        catch (TypeAccessException) { return 'T'; }
        catch (TypeLoadException) { return 'L'; }
        catch (Exception e) { return e.GetType().Name[0]; }
    }

    delegate char Runner(Action<ILGenerator> body);

    static Runner InType(string assembly, Type parent = null, bool nested = false)
    {
        var module = Module(assembly);
        int count = 0;
        return body => Outcome(() =>
        {
            var outer = module.DefineType("T" + count++, TypeAttributes.Public, parent, parent == null ? [] : [typeof(IOwner)]);
            var type = nested ? outer.DefineNestedType("N", TypeAttributes.NestedPublic) : outer;
            var il = type.DefineMethod("Run", MethodAttributes.Public | MethodAttributes.Static).GetILGenerator();
            body(il);
            il.Emit(OpCodes.Ret);
            outer.CreateType();
            type.CreateType().GetMethod("Run").CreateDelegate<Action>()();
        });
    }

    static Runner InMethod(Func<DynamicMethod> make) => body => Outcome(() =>
    {
        var method = make();
        body(method.GetILGenerator());
        method.GetILGenerator().Emit(OpCodes.Ret);
        method.CreateDelegate<Action>()();
    });

    static Action<ILGenerator> Load(FieldInfo field) => il => { il.Emit(OpCodes.Ldsfld, field); il.Emit(OpCodes.Pop); };
    static Action<ILGenerator> Call(MethodInfo method) => il => il.Emit(OpCodes.Call, method);
    static Action<ILGenerator> NewArray(Type type) => il => { il.Emit(OpCodes.Ldc_I4_0); il.Emit(OpCodes.Newarr, type); il.Emit(OpCodes.Pop); };

    static void Members(string who, Runner run) => Console.WriteLine($"{who,-16}" + string.Join(" ",
        string.Concat(Levels.Select(i => run(Load(typeof(Owner).GetField("f" + i, All))))),
        string.Concat(Levels.Select(i => run(Call(typeof(Owner).GetMethod("M" + i, All))))),
        string.Concat(Levels.Select(i => run(NewArray(typeof(Owner).GetNestedType("T" + i, All))))),
        run(Call(typeof(IOwner).GetMethod("Guarded", All))),
        run(Load(typeof(Secret).GetField("Count"))), run(Call(typeof(Secret).GetMethod("Run"))),
        run(Call(typeof(Owner).GetMethod("Generic").MakeGenericMethod(typeof(Secret[])))),
        run(NewArray(typeof(Secret.Inner))), run(NewArray(typeof(List<Secret[]>))), run(NewArray(typeof(SecretValue*)))));

    static void Instructions()
    {
        Runner run = InType("Stranger");
        void Show(string what, Action<ILGenerator> body) => Console.WriteLine($"{what}: {run(body)}");
        void Typed(OpCode code, Type type, Action<ILGenerator> push, bool pops = true) =>
            Show(code.Name, il => { push(il); il.Emit(code, type); if (pops) il.Emit(OpCodes.Pop); });
        Action<ILGenerator> none = il => { }, text = il => il.Emit(OpCodes.Ldstr, ""), nothing = il => il.Emit(OpCodes.Ldnull),
            address = il => il.Emit(OpCodes.Ldloca, il.DeclareLocal(typeof(SecretValue))),
            value = il => il.Emit(OpCodes.Ldloc, il.DeclareLocal(typeof(SecretValue)));
        Typed(OpCodes.Isinst, typeof(Secret), text);
        Typed(OpCodes.Castclass, typeof(Secret), nothing);
        Typed(OpCodes.Unbox, typeof(SecretValue), text);
        Typed(OpCodes.Unbox_Any, typeof(Secret), nothing);
        Typed(OpCodes.Box, typeof(SecretValue), value);
        Typed(OpCodes.Box, typeof(Secret), nothing);
        Typed(OpCodes.Mkrefany, typeof(SecretValue), address);
        Typed(OpCodes.Ldobj, typeof(SecretValue), address);
        Typed(OpCodes.Initobj, typeof(SecretValue), address, pops: false);
        Typed(OpCodes.Sizeof, typeof(SecretValue), none);
        Typed(OpCodes.Ldtoken, typeof(Secret), none);
        Show("box and test", il => { value(il); il.Emit(OpCodes.Box, typeof(SecretValue)); il.Emit(OpCodes.Ldnull); il.Emit(OpCodes.Ceq); il.Emit(OpCodes.Pop); });
        Show("ldtoken field", il => { il.Emit(OpCodes.Ldtoken, typeof(Owner).GetField("f1", All)); il.Emit(OpCodes.Pop); });
        Show("ldtoken method", il => { il.Emit(OpCodes.Ldtoken, typeof(Owner).GetMethod("M1", All)); il.Emit(OpCodes.Pop); });
        Show("ldftn", il => { il.Emit(OpCodes.Ldftn, typeof(Owner).GetMethod("M1", All)); il.Emit(OpCodes.Pop); });
        Show("ldvirtftn", il => { nothing(il); il.Emit(OpCodes.Ldvirtftn, typeof(Secret).GetMethod("Virtual")); il.Emit(OpCodes.Pop); });
        Show("jmp", il => il.Emit(OpCodes.Jmp, typeof(Owner).GetMethod("M1", All)));
        Show("tail call", il => { il.Emit(OpCodes.Tailcall); il.Emit(OpCodes.Call, typeof(Owner).GetMethod("M1", All)); });
        Show("newobj", il => { il.Emit(OpCodes.Newobj, typeof(Secret).GetConstructors()[0]); il.Emit(OpCodes.Pop); });
        Show("newobj of an array", il => { il.Emit(OpCodes.Ldc_I4_0); il.Emit(OpCodes.Dup); il.Emit(OpCodes.Newobj, typeof(Secret[,]).GetConstructors()[0]); il.Emit(OpCodes.Pop); });
        Show("constrained", il => { address(il); il.Emit(OpCodes.Constrained, typeof(SecretValue)); il.Emit(OpCodes.Callvirt, typeof(object).GetMethod("ToString")); il.Emit(OpCodes.Pop); });
        Show("catch", il => { nothing(il); il.Emit(OpCodes.Pop); il.BeginExceptionBlock(); il.BeginCatchBlock(typeof(SecretException)); il.Emit(OpCodes.Pop); il.EndExceptionBlock(); });
        Show("caught within", il => { nothing(il); il.Emit(OpCodes.Pop); il.BeginExceptionBlock(); Call(typeof(Secret).GetMethod("Run"))(il); il.BeginCatchBlock(typeof(Exception)); il.Emit(OpCodes.Pop); il.EndExceptionBlock(); });
    }

    // A row for each access of the base's method, and a column for each of the override's.
    static void Overrides(string who, MethodAttributes strict)
    {
        ModuleBuilder home = AssemblyBuilder.DefineDynamicAssembly(new("Home"), AssemblyBuilderAccess.Run,
            [new(typeof(InternalsVisibleToAttribute).GetConstructors()[0], ["Friend"])]).DefineDynamicModule("Home");
        ModuleBuilder other = who == "Home" ? home : Module(who);
        int count = 0;
        Type Make(ModuleBuilder module, Type parent, MethodAttributes flags)
        {
            var type = module.DefineType("T" + count++, TypeAttributes.Public, parent);
            type.DefineMethod("M", flags | MethodAttributes.Virtual).GetILGenerator().Emit(OpCodes.Ret);
            return type.CreateType();
        }
        var accesses = Enumerable.Range(0, 7).Select(i => (MethodAttributes)i);
        Console.WriteLine($"{who,-9}{(strict != 0 ? "strict" : "loose"),-7}" + string.Join(" ", accesses.Select(first =>
        {
            Type parent = Make(home, null, first | strict);
            return string.Concat(accesses.Select(second => Outcome(() => Make(other, parent, second))));
        })));
    }

    static void Attributes(string assembly)
    {
        var type = Module(assembly).DefineType("T", TypeAttributes.Public);
        foreach (Type attribute in new[] { typeof(SecretAttribute), typeof(GuardedAttribute), typeof(OpenAttribute) })
            type.SetCustomAttribute(new CustomAttributeBuilder(attribute.GetConstructors(All)[0], []));
        Type made = type.CreateType();
        Console.WriteLine($"{assembly}: {string.Join(" ", made.GetCustomAttributes(false))}; " +
            $"defined {made.IsDefined(typeof(SecretAttribute), false)}; {made.GetCustomAttributesData().Count} as data");
    }

    static void Messages()
    {
        foreach (var body in new[] { Load(typeof(Owner).GetField("f1", All)), Call(typeof(Owner).GetMethod("Generic").MakeGenericMethod(typeof(Secret))), NewArray(typeof(Secret.Inner)) })
        {
            var type = Module("Stranger").DefineType("N.T", TypeAttributes.Public);
            var il = type.DefineMethod("Run", MethodAttributes.Public | MethodAttributes.Static, null, [typeof(int), typeof(string)]).GetILGenerator();
            body(il);
            il.Emit(OpCodes.Ret);
            try { type.CreateType().GetMethod("Run").CreateDelegate<Action<int, string>>()(0, ""); }
            catch (Exception e) { Console.WriteLine(e.Message); }
        }
    }

    static void Main()
    {
        foreach (string assembly in new[] { "Stranger", "Friend", "Signed", "SignedWithKey", "FriendWithKey", "Ignorer" }) Members(assembly, InType(assembly));
        Members("heir", InType("Stranger", typeof(Owner)));
        Members("friendly heir", InType("Friend", typeof(Owner)));
        Members("within an heir", InType("Stranger", typeof(Owner), nested: true));
        // A dynamic method is never checked, whatever it asks for.
        Members("anonymous", InMethod(() => new("M", null, null)));
        Members("of another", InMethod(() => new("M", null, null, typeof(string))));
        Members("skipping", InMethod(() => new("M", null, null, typeof(string), skipVisibility: true)));
        Instructions();
        foreach (string who in new[] { "Home", "Friend", "Stranger" })
        {
            Overrides(who, 0);
            Overrides(who, MethodAttributes.CheckAccessOnOverride);
        }
        foreach (string assembly in new[] { "Stranger", "Friend", "Ignorer" }) Attributes(assembly);
        Type type = typeof(Decorated);
        MethodInfo method = type.GetMethod("Method");
        ICustomAttributeProvider[] places = [type, type.GetField("field"), type.GetProperty("Property"), type.GetEvent("Event"), method,
            method.ReturnParameter, method.GetParameters()[0], method.GetGenericArguments()[0], typeof(Decorated.Inner<int>), typeof(Decorated.Inner<>).GetGenericArguments()[0]];
        Console.WriteLine("a private attribute: " + string.Concat(places.Select(place => place.GetCustomAttributes(false).Length)));
        Messages();
    }
}
