// Which member an [UnsafeAccessor] finds, and which accessors are refused.
using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using static System.Runtime.CompilerServices.UnsafeAccessorKind;

unsafe class Owner
{
    class Hidden { public override string ToString() => "hidden"; }
    class Hidden<T> { T item; static string Name() => typeof(T).Name; string Both<U>() => typeof(T).Name + typeof(U).Name; }
    struct HiddenValue { }
    Hidden hidden = new();
    volatile int changing = 3;
    const int Constant = 4;
    static int count = 5;
    Hidden Give() => hidden;
    ref Hidden GiveReference() => ref hidden;
    string TakeList(List<Hidden> list) => "list";
    string TakeValue(HiddenValue value) => "value";
    string TakePointer(HiddenValue* value) => "pointer";
    string TakeIn(in Hidden h) => "in " + h;
    void Replace(out Hidden h) => h = hidden;
    protected virtual string ReadOnly(in int i) => "in";
    protected virtual string Virtual() => "base";
    string Call(delegate* unmanaged[Cdecl, MemberFunction]<void> f) => "cdecl";
    string Call(delegate* unmanaged[Stdcall, MemberFunction]<void> f) => "stdcall";
    string Call(delegate*<void> f) => "managed";
    string Plain(delegate* unmanaged[Cdecl]<void> f) => "plain";
    string Pick<T>(T item) => "T";
    string Pick<T>(int item) => "int";
    string Pick(int item) => "not generic";
    string Free<T>() => "free";
    string Bound<T>() where T : IComparable => "bound";
    string Classes<T>() where T : class => "classes";
}
class Heir : Owner { protected override string Virtual() => "heir"; }
struct Value { int n; Value(int n) { this.n = n; } int Get() => n; static int Zero() => 0; public override string ToString() => "value " + n; }
abstract class Abstract { }
class Cell<T> { T item; int number = 7; Cell() { } string Name() => typeof(T).Name; public static Cell<T> Make() => new(); }
class Bounded<T> where T : IComparable { string Name() => "bounded"; }

static class Of<T>
{
    [UnsafeAccessor(Field)] public static extern ref T item(Cell<T> c);
    [UnsafeAccessor(Field, Name = "number")] public static extern ref T NumberAsT(Cell<T> c);
    [UnsafeAccessor(Constructor)] public static extern Cell<T> Make();
    [UnsafeAccessor(Method)] public static extern string Name(T target);
    [UnsafeAccessor(Method, Name = "Name")] public static extern string NameOfList(Cell<List<T>> c);
    [UnsafeAccessor(Method)] public static extern string Virtual(Owner o);
    [UnsafeAccessor(StaticMethod, Name = "Name")] public static extern string HiddenName([UnsafeAccessorType("Owner+Hidden`1[[!0]]")] object o);
    [UnsafeAccessor(Constructor)] [return: UnsafeAccessorType("Owner+Hidden`1[[!0]]")] public static extern object MakeHidden();
    [UnsafeAccessor(Method)] public static extern string Both<U>([UnsafeAccessorType("Owner+Hidden`1[[!0]]")] object o);
}
static class OfBounded<T> where T : IComparable { [UnsafeAccessor(Method)] public static extern string Name(Bounded<T> b); }
static class OfNarrow<T> where T : class, IComparable { [UnsafeAccessor(Method)] public static extern string Name(Bounded<T> b); }

unsafe class Program
{
    [UnsafeAccessor(Field)] static extern ref int changing(Owner o);
    [UnsafeAccessor(Field, Name = "changing")] static extern ref int OfHeir(Heir o);
    [UnsafeAccessor(Field, Name = "changing")] static extern ref uint OfOtherType(Owner o);
    [UnsafeAccessor(Field, Name = "changing")] static extern int ByValue(Owner o);
    [UnsafeAccessor(StaticField)] static extern ref int Constant(Owner o);
    [UnsafeAccessor(StaticField)] static extern ref int count(Owner o);
    [UnsafeAccessor(Field, Name = "count")] static extern ref int StaticAsInstance(Owner o);
    [UnsafeAccessor(Field)] [return: UnsafeAccessorType("Owner+Hidden&")] static extern ref object hidden(Owner o);
    [UnsafeAccessor(Field)] static extern ref int number(Cell<int> c);
    [UnsafeAccessor(Field)] static extern ref T item<T>(Cell<T> c);
    [UnsafeAccessor(Field, Name = "number")] static extern ref int NumberOf<T>(Cell<T> c);
    [UnsafeAccessor(Method)] static extern string Name(Cell<string> c);
    [UnsafeAccessor(Method, Name = "Name")] static extern string NameOf<T>(Cell<T> c);
    [UnsafeAccessor(Method)] [return: UnsafeAccessorType("Owner+Hidden")] static extern object Give(Owner o);
    [UnsafeAccessor(Method)] [return: UnsafeAccessorType("Owner+Hidden&")] static extern ref object GiveReference(Owner o);
    [UnsafeAccessor(Method)] static extern string TakeList(Owner o, [UnsafeAccessorType("System.Collections.Generic.List`1[[Owner+Hidden]]")] object list);
    [UnsafeAccessor(Method)] static extern string TakeValue(Owner o, [UnsafeAccessorType("Owner+HiddenValue")] object value);
    [UnsafeAccessor(Method)] static extern string TakePointer(Owner o, [UnsafeAccessorType("Owner+HiddenValue*")] void* value);
    [UnsafeAccessor(Method, Name = "TakePointer")] static extern string PointerAsObject(Owner o, [UnsafeAccessorType("Owner+HiddenValue*")] object value);
    [UnsafeAccessor(Method)] static extern string TakeIn(Owner o, [UnsafeAccessorType("Owner+Hidden&")] in object h);
    [UnsafeAccessor(Method, Name = "TakeIn")] static extern string ReferenceAsObject(Owner o, [UnsafeAccessorType("Owner+Hidden&")] object h);
    [UnsafeAccessor(Method, Name = "TakeIn")] static extern string WithoutAmpersand(Owner o, [UnsafeAccessorType("Owner+Hidden")] ref object h);
    [UnsafeAccessor(Method)] static extern void Replace(Owner o, [UnsafeAccessorType("Owner+Hidden&")] out object h);
    [UnsafeAccessor(Method, Name = "Virtual")] static extern string NamedString([UnsafeAccessorType("Owner")] string o);
    [UnsafeAccessor(Method, Name = "Virtual")] static extern string NamedNothing([UnsafeAccessorType("Nothing")] object o);
    [UnsafeAccessor(Method)] static extern string ReadOnly(Owner o, ref int i);
    [UnsafeAccessor(Method)] static extern string Virtual(Owner o);
    [UnsafeAccessor(Method, Name = "Virtual")] static extern object OfOtherResult(Owner o);
    [UnsafeAccessor(Method, Name = "Virtual")] static extern string NeedlesslyGeneric<T>(Owner o);
    [UnsafeAccessor(Method, Name = null)] static extern string Nameless(Owner o);
    [UnsafeAccessor(Method)] static extern string Call(Owner o, delegate* unmanaged[Stdcall, MemberFunction]<void> f);
    [UnsafeAccessor(Method, Name = "Call")] static extern string CallManaged(Owner o, delegate*<void> f);
    [UnsafeAccessor(Method, Name = "Call")] static extern string CallUnclear(Owner o, delegate* unmanaged[Thiscall, MemberFunction]<void> f);
    [UnsafeAccessor(Method)] static extern string Plain(Owner o, delegate* unmanaged[Stdcall]<void> f);
    [UnsafeAccessor(Method)] static extern string Pick<T>(Owner o, T item);
    [UnsafeAccessor(Method, Name = "Pick")] static extern string PickInt<T>(Owner o, int item);
    [UnsafeAccessor(Method, Name = "Pick")] static extern string PickPlain(Owner o, int item);
    [UnsafeAccessor(Method)] static extern string Free<T>(Owner o) where T : class;
    [UnsafeAccessor(Method, Name = "Free")] static extern string FreeBound<T>(Owner o) where T : IComparable;
    [UnsafeAccessor(Method)] static extern string Bound<T>(Owner o) where T : IComparable;
    [UnsafeAccessor(Method, Name = "Bound")] static extern string Unbound<T>(Owner o);
    [UnsafeAccessor(Method, Name = "Bound")] static extern string MoreBound<T>(Owner o) where T : IComparable, IConvertible;
    [UnsafeAccessor(Method)] static extern string Classes<T>(Owner o);
    [UnsafeAccessor(Method)] static extern int Get(Value v);
    [UnsafeAccessor(StaticMethod)] static extern int Zero(Value v);
    [UnsafeAccessor(Method, Name = ".ctor")] static extern void Construct(ref Value v, int n);
    [UnsafeAccessor(Method)] static extern int get_Length(int[] array);
    [UnsafeAccessor(StaticMethod, Name = "Zero")] static extern int OfPointer(int* pointer);
    [UnsafeAccessor(Constructor)] static extern Value MakeValue(int n);
    [UnsafeAccessor(Constructor)] static extern ref Value MakeReference(int n);
    [UnsafeAccessor(Constructor)] static extern void MakeNothing();
    [UnsafeAccessor(Constructor)] static extern Abstract MakeAbstract();
    [UnsafeAccessor(Constructor)] static extern string MakeString(char c, int n);
    [UnsafeAccessor(Constructor, Name = "Make")] static extern Owner MakeNamed();
    [UnsafeAccessor((UnsafeAccessorKind)9, Name = "Virtual")] static extern string OfNoKind(Owner o);
    [UnsafeAccessor(Method, Name = "Virtual")] extern string NotStatic(Owner o);

    static void Try(Func<object> run, [CallerArgumentExpression(nameof(run))] string text = null)
    {
        try { Console.WriteLine($"{text[6..]}: {run()}"); }
        catch (Exception e) { Console.WriteLine($"{text[6..]}: {e.GetType().Name}"); }
    }

    static void Main()
    {
        Owner o = new Heir();
        object text = "text", none = null;
        int i = 0;
        Value v = default;
        Try(() => changing(o)); Try(() => changing(null)); Try(() => OfHeir(new())); Try(() => OfOtherType(o)); Try(() => ByValue(o));
        Try(() => Constant(o)); Try(() => count(null)); Try(() => StaticAsInstance(o)); Try(() => hidden(o));
        Try(() => number(Cell<int>.Make())); Try(() => item(Cell<int>.Make())); Try(() => NumberOf(Cell<int>.Make()));
        Try(() => Name(Cell<string>.Make())); Try(() => NameOf(Cell<string>.Make()));
        Try(() => Of<int>.item(Of<int>.Make())); Try(() => Of<int>.NumberAsT(Cell<int>.Make())); Try(() => Of<Cell<int>>.Name(Cell<int>.Make()));
        Try(() => Of<int>.NameOfList(Cell<List<int>>.Make())); Try(() => Of<int>.Virtual(o)); Try(() => Of<string>.HiddenName(null));
        Try(() => Of<string>.Both<int>(Of<string>.MakeHidden())); Try(() => Of<string>.Both<int>(Of<object>.MakeHidden()));
        Try(() => OfBounded<string>.Name(new())); Try(() => OfNarrow<string>.Name(new()));
        Try(() => Give(o)); Try(() => GiveReference(o)); Try(() => TakeList(o, null)); Try(() => TakeList(o, text)); Try(() => TakeValue(o, null));
        Try(() => TakePointer(o, null)); Try(() => PointerAsObject(o, null)); Try(() => TakeIn(o, Give(o))); Try(() => TakeIn(o, text));
        Try(() => ReferenceAsObject(o, null)); Try(() => WithoutAmpersand(o, ref none));
        Try(() => { object h = "text"; Replace(o, out h); return h; }); Try(() => { Replace(o, out object h); return h; });
        Try(() => NamedString("")); Try(() => NamedNothing(o));
        Try(() => ReadOnly(o, ref i)); Try(() => Virtual(o)); Try(() => OfOtherResult(o)); Try(() => NeedlesslyGeneric<int>(o)); Try(() => Nameless(o));
        Try(() => Call(o, null)); Try(() => CallManaged(o, null)); Try(() => CallUnclear(o, null)); Try(() => Plain(o, null));
        Try(() => Pick(o, 1)); Try(() => PickInt<int>(o, 1)); Try(() => PickPlain(o, 1));
        Try(() => Free<string>(o)); Try(() => FreeBound<string>(o)); Try(() => Bound<int>(o)); Try(() => Unbound<int>(o)); Try(() => MoreBound<int>(o));
        Try(() => Classes<string>(o)); Try(() => Classes<int>(o));
        Try(() => Get(v)); Try(() => Zero(v)); Try(() => { Construct(ref v, 8); return v; }); Try(() => get_Length([])); Try(() => OfPointer(null));
        Try(() => MakeValue(6)); Try(() => MakeReference(6)); Try(() => { MakeNothing(); return ""; }); Try(() => MakeAbstract()); Try(() => MakeString('a', 2));
        Try(() => MakeNamed()); Try(() => OfNoKind(o)); Try(() => new Program().NotStatic(o));
    }
}
