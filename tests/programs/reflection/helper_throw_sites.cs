// Some instructions throw from a helper in CoreLib, which TargetSite and Source name and the trace's text hides.
using System;
using System.Diagnostics;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;

static class Program
{
    static object plain = new(), boxedLong = 5L, kept;
    static object[] strings = new string[1];
    static object[,] grid = new string[1, 1];
    static int[] numbers = new int[1];
    static int five = 5;

    class Broken
    {
        public static int Value;
        static Broken() => throw new FormatException();
    }

    class AlsoBroken
    {
        static AlsoBroken() => throw new FormatException();
    }

    class Choosy : IDynamicInterfaceCastable
    {
        [MethodImpl(MethodImplOptions.NoInlining)]
        public bool IsInterfaceImplemented(RuntimeTypeHandle wanted, bool mustPass) => throw new FormatException();
        public RuntimeTypeHandle GetInterfaceImplementation(RuntimeTypeHandle wanted) => default;
    }

    static void Cast() => kept = (Exception)plain;
    static void CastToInterface() => kept = (IDisposable)plain;
    static void Unbox() => kept = (int)boxedLong;
    static void UnboxNullable() => kept = (int?)boxedLong;
    static void Store() => strings[0] = plain;
    static void StoreInGrid() => grid[0, 0] = plain;
    static void TakeAddress() => Interlocked.Exchange(ref strings[0], null);
    static void Index() => kept = numbers[five];
    static void Multiply() => kept = checked(five * int.MaxValue);
    static void ReadStatic() => kept = Broken.Value;
    static void RunConstructor() => RuntimeHelpers.RunClassConstructor(typeof(AlsoBroken).TypeHandle);
    static void AskObject() => kept = (IDisposable)(object)new Choosy();
    static void Dereference() => kept = ((int[])(kept = null)).Length;

    static void Rethrow()
    {
        try { kept = (string)plain; }
        catch (InvalidCastException) { throw; }
    }

    [MethodImpl(MethodImplOptions.InternalCall)] static extern void Unsupplied();

    static void Main()
    {
        Action[] actions = [Cast, CastToInterface, Unbox, UnboxNullable, Store, StoreInGrid, TakeAddress, Index, Multiply,
                            ReadStatic, ReadStatic, RunConstructor, AskObject, Dereference, Rethrow, Unsupplied];
        foreach (Action action in actions)
        {
            try { action(); }
            catch (Exception e)
            {
                string shown = e.StackTrace.Split('(')[0].Trim();
                bool isFirstFrame = new StackTrace(e).GetFrame(0).GetMethod() == e.TargetSite;
                bool isLibrary = e.Source == "System.Private.CoreLib";
                Console.WriteLine($"{e.GetType().Name} from {e.TargetSite.Name} {isFirstFrame} {isLibrary}, {shown}");
            }
        }
    }
}
