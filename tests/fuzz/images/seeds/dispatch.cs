using System;

interface IShape { int Area(int scale); int Sides => 4; static abstract int Zero(); }
interface IRound : IShape { int IShape.Sides => 0; }
interface ISource<out T> { T Get(); }
delegate long Step(object state, float by);

abstract class Base { public abstract Base Self(); public virtual T Pick<T>(T a) => a; ~Base() { } }

sealed class Circle : Base, IRound, ISource<string>
{
    static Circle() { }
    public override Circle Self() => this;
    public override T Pick<T>(T a) => default;
    int IShape.Area(int scale) => scale;
    public static int Zero() => 0;
    public string Get() => "";
    public class Inner { public class Innermost : Inner { } }
}

struct Dot : IShape { public int Area(int scale) => 0; static int IShape.Zero() => 1; }

static class Calls
{
    static void Main() { }

    static long Twice(object state, float by) => (long)by;

    static int Virtual(Base b) => ((IShape)new Circle()).Area(1) + ((IShape)new Dot()).Sides + b.Self().Pick(2);

    static object Variant() => ((ISource<object>)(Base)new Circle().Self()).Get();

    static int Constrained<T>(T shape) where T : IShape => shape.Area(T.Zero());

    static long Delegates(Base b) =>
        new Step(Twice)(b, 1) + new Func<int, int>(b.Pick)(Constrained(new Dot()) + Constrained(new Circle()));
}
