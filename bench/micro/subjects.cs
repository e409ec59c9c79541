// The managed side of runtime_parts.cpp.
using System;
using System.Runtime.CompilerServices;

static unsafe class Subjects
{
    sealed class Node(int value)
    {
        public readonly int Value = value;
    }

    static object escaped;

    static void AllocateObjects(int count)
    {
        for (int i = 0; i < count; i++)
            escaped = new Node(i);
    }

    static void AllocateArrays(int count)
    {
        for (int i = 0; i < count; i++)
            escaped = new int[i & 31];
    }

    static void ThrowAndCatch(int depth)
    {
        try
        {
            Descend(depth);
        }
        catch (InvalidOperationException exception)
        {
            escaped = exception;
        }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Descend(int depth) => depth > 1 ? Descend(depth - 1) + 1 : throw new InvalidOperationException("thrown");

    static int Call(delegate*<int, int> method) => method(3);

    // A method of typical size. Each T makes another copy of it that has not been compiled yet.
    static int Typical<T>(int count)
    {
        var values = new int[count];
        int hash = 17;
        for (int i = 0; i < values.Length; i++)
        {
            values[i] = (hash & 1) == 0 ? hash / 2 : Math.Max(3 * hash + 1, i);
            hash = hash * 31 + values[i];
        }
        return hash;
    }

    static void Main() { }
}
