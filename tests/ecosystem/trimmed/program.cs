// This app brings its own class library, less all that it does not use. So it names as little as it can, and leaves it
// to the runtime to need things: the exceptions that it raises, and the helpers behind casts, statics and threads.
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

[assembly: TypeMapAssemblyTarget<Program.Group>("System.Console")]
[assembly: TypeMap<Program.Group>("text", typeof(string))]

static class Program
{
    public class Group;

    class Broken
    {
        public static readonly int Value = Opaque<int[]>(null).Length;
    }

    class Mortal
    {
        ~Mortal() => Console.WriteLine("finalized");
    }

    struct Pair
    {
        public string Name;
        public double Weight;
    }

    struct Texts
    {
        public string Narrow;
        [MarshalAs(UnmanagedType.LPWStr)] public string Wide;
        [MarshalAs(UnmanagedType.BStr)] public string Counted;
    }

    [DllImport("libc")]
    static extern int memcmp([In, Out] Texts[] left, Texts[] right, nint size);

    [ThreadStatic] static int perThread;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static T Opaque<T>(T value) => value;

    [MethodImpl(MethodImplOptions.Synchronized)]
    static int Add(int augend, int addend) => augend + addend;

    static T Identity<T>(T thing) => thing;

    static void Describe(Delegate target) =>
        Console.WriteLine($"{target.Method.Name}({string.Join(", ", target.Method.GetParameters().Select(p => $"{p.ParameterType.Name} {p.Name}"))})");

    static void Try(Func<object> action)
    {
        try { Console.WriteLine(action()); }
        catch (Exception exception) { Console.WriteLine($"{exception.GetType()} {exception.InnerException?.GetType()}"); }
    }

    static async Task<int> Main()
    {
        Console.WriteLine($"its own class library: {typeof(object).Assembly.Location.StartsWith(AppContext.BaseDirectory)}");
        Describe(Add);
        Describe(Identity<string>);
        Describe((int width, string label) => label.PadLeft(width));

        Try(() => 1 / Opaque(0));
        Try(() => checked(Opaque(int.MaxValue) + 1));
        Try(() => Math.Abs(Opaque(int.MinValue)));
        Try(() => Opaque(new int[2, 2])[2, 0]);
        Try(() => (string)Opaque<object>(1));
        Try(() => Opaque<object[]>(new string[1])[0] = 1);
        Try(() => new long[Opaque(int.MaxValue)]);
        Try(() => Broken.Value);
        Try(() => Opaque<IList<int>>(new[] { 4, 5 }).IndexOf(5));
        Try(() => Opaque<object>(new Pair { Name = "a", Weight = 1 }).Equals(new Pair { Name = "a", Weight = 1 }));
        Try(() => Opaque(DayOfWeek.Friday).GetHashCode() + new string('x', 2) + Opaque<int?>(3));
        Try(() => double.MultiplyAddEstimate(Opaque(2.0), 3, 4) + float.MultiplyAddEstimate(Opaque(2f), 3, 4));
        Try(() => double.ConvertToIntegerNative<uint>(Opaque(3e9)) + float.ConvertToIntegerNative<sbyte>(Opaque(-2.5f)));
        Try(() =>
        {
            long number = 1;
            return __reftype(__makeref(number));
        });
        Try(() =>
        {
            Texts[] texts = [new() { Narrow = "né", Wide = "wide", Counted = "counted" }, default];
            return $"{memcmp(texts, texts, 0)} {texts[0].Narrow} {texts[0].Wide} {texts[0].Counted} {texts[1].Wide is null}";
        });
        Try(() => Delegate.Combine(Identity<int>, Identity<int>).DynamicInvoke(7));
        Try(() => Activator.CreateInstance<Mortal>());
        Try(() => Type.GetType("Any, Absent", throwOnError: true));
        Try(() => TypeMapping.GetOrCreateExternalTypeMapping<Group>()["text"]);

        await Task.Run(() => perThread++);
        GC.Collect();
        GC.WaitForPendingFinalizers();
        int total = 0;
        for (int i = 0; i < 1_000_000; i++) total = Add(total, i % 3);
        Console.WriteLine(total);
        return 3;
    }
}
