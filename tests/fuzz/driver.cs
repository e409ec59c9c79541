// Compiled with each batch of generated programs. Runs them all, and prints a hash of what each one did.
using System;
using System.Linq;
using System.Runtime.CompilerServices;

sealed class Boom(int code) : Exception
{
    public readonly int Code = code;
}

static class Trace
{
    public static int Round;
    public static object Escaped;
    static ulong hash;

    public static int Mix(long value)
    {
        hash = (hash ^ (ulong)value) * 0x100000001B3 + (hash >> 29);
        return (int)value;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Opaque(int value) => Mix(value) + 1;

    public static bool Filter(int value) => (Mix(value) & 1) == 0;

    public static void Caught(Exception error) => Mix(error is Boom boom ? boom.Code : error.HResult);

    // By name, so that nothing has loaded the class before.
    public static T Load<T>(string name, bool onAnotherThread)
    {
        object made = null;
        void Make() => made = Activator.CreateInstance(Type.GetType(name));
        if (!onAnotherThread) Make();
        else
        {
            var thread = new System.Threading.Thread(Make);
            thread.Start();
            thread.Join();
        }
        return (T)made;
    }

    static void Main()
    {
        foreach (Type program in typeof(Trace).Assembly.GetTypes().Where(type => type.Name == "Program"))
        {
            (hash, Round, Escaped) = (0, 0, null);
            program.GetMethod("Run").CreateDelegate<Action>()();
            Console.WriteLine(program.Namespace + " " + hash);
        }
    }
}
