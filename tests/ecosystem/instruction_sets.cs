// Calls every method of the x86 or Arm classes that the processor supports, and the portable methods that map to them,
// and prints a digest of what each gives on seeded inputs. The text depends on the processor, so it is not recorded.
// Given a number N, it takes only one method in N. Given words after that, only those whose names have one.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.InteropServices;
using System.Runtime.Intrinsics;
using System.Runtime.Intrinsics.X86;

static unsafe class Program
{
    const int Trials = 24;
    const int SlotSize = 64;
    const int ResultSlot = 16;
    const int MemorySize = 512;

    // A slot for each argument, and one for the result. A pointer's slot points into the middle of `memory`.
    static readonly byte* slots = (byte*)NativeMemory.AlignedAlloc((ResultSlot + 1) * SlotSize, SlotSize);
    static readonly byte* memory = (byte*)NativeMemory.AlignedAlloc(MemorySize, SlotSize);

    static readonly double[] Floats =
        [0, -0.0, 1, -1, 0.5, 1.5, -2.5, 7, 3e9, -3e9, 2147483648, 1e19, 1e300, double.NaN, double.PositiveInfinity];

    // Without those that always or never hold, where dotnet loses the upper lanes of CompareScalar.
    static readonly byte[] Comparisons = [.. Enumerable.Range(0, 32).Where(i => (i & 11) != 11).Select(i => (byte)i)];

    // By name, since .NET 10 lacks the last two.
    static readonly string[] Classes =
    [
        "X86.X86Base", "X86.Sse", "X86.Sse2", "X86.Sse3", "X86.Ssse3", "X86.Sse41", "X86.Sse42", "X86.Avx", "X86.Avx2",
        "X86.Fma", "X86.Bmi1", "X86.Bmi2", "X86.Lzcnt", "X86.Popcnt", "X86.Pclmulqdq", "X86.Aes",
        "Arm.ArmBase", "Arm.AdvSimd", "Arm.Crc32", "Arm.Aes", "Arm.Sha1", "Arm.Sha256", "Arm.Dp", "Arm.Rdm", "Arm.Sha3", "Arm.Sm4",
    ];

    static readonly string[] PortableNames =
    [
        "ConvertToDouble", "ConvertToInt32", "ConvertToSingle", "ConvertToUInt32", "Divide", "FusedMultiplyAdd", "Max", "Min",
        "Multiply", "Narrow", "NarrowWithSaturation", "Shuffle", "ToVector256", "WithLower", "WithUpper",
    ];

    // These too, of Vector64 and Vector128, where Vector64 is accelerated.
    static readonly string[] PortableNamesForArm =
    [
        "Abs", "Add", "AddSaturate", "AndNot", "AsByte", "Ceiling", "ConditionalSelect", "ConvertToInt64", "ConvertToUInt64",
        "Create", "CreateScalar", "Equals", "EqualsAll", "EqualsAny", "ExtractMostSignificantBits", "Floor", "GetElement",
        "GetLower", "GetUpper", "GreaterThanAny", "GreaterThanOrEqual", "LessThan", "LessThanAll", "Load", "Negate",
        "OnesComplement", "ShiftLeft", "ShiftRightArithmetic", "ShiftRightLogical", "Sqrt", "Store", "Subtract",
        "SubtractSaturate", "Sum", "ToScalar", "ToVector128", "Truncate", "WidenLower", "WidenUpper", "WithElement", "Xor",
    ];

    static readonly Type[] PortableLanes = [typeof(byte), typeof(int), typeof(long), typeof(float), typeof(double)];

    static int stride = 1, methodCount;
    static string[] words;

    static Type LaneOf(Type type) =>
        type.IsPointer ? type.GetElementType() : type.IsGenericType ? LaneOf(type.GenericTypeArguments[0]) : type;

    static int SizeOf(Type type) => System.Runtime.CompilerServices.RuntimeHelpers.SizeOf(type.TypeHandle);

    static CustomAttributeData ExpectationOf(ParameterInfo parameter) =>
        parameter.CustomAttributes.FirstOrDefault(attribute => attribute.AttributeType.Name == "ConstantExpectedAttribute");

    static bool IsImmediate(ParameterInfo parameter) => ExpectationOf(parameter) != null;

    static byte? GreatestOf(ParameterInfo parameter) =>
        ExpectationOf(parameter)?.NamedArguments.FirstOrDefault(limit => limit.MemberName == "Max").TypedValue.Value as byte?;

    // Small and extreme numbers are likely, so that lanes are often equal and counts are often in range.
    static void Fill(Random random, byte* start, int size, Type lane, bool isSmall)
    {
        int step = lane == typeof(void) ? 1 : SizeOf(lane);
        int style = isSmall ? 0 : random.Next(4);
        for (byte* at = start; at < start + size; at += step)
        {
            double number = style < 2 ? Floats[random.Next(Floats.Length)] : random.Next(-9999, 9999) / 7.0;
            long bits = lane == typeof(float) ? BitConverter.SingleToInt32Bits((float)number)
                : lane == typeof(double) ? BitConverter.DoubleToInt64Bits(number)
                : style == 0 ? random.Next(-2, 20)
                : style == 1 ? (1L << 8 * step - 1) * random.Next(2) - random.Next(2)
                : random.NextInt64(long.MinValue, long.MaxValue);
            Buffer.MemoryCopy(&bits, at, step, step);
        }
    }

    static void ChooseArguments(Random random, ParameterInfo[] parameters)
    {
        new Span<byte>(slots, (ResultSlot + 1) * SlotSize).Clear();
        new Span<byte>(memory, MemorySize).Clear();
        // dotnet does not check the index of a lane in a tuple's vectors, and crashes.
        bool mayBeOutOfRange = !parameters.Any(p => p.ParameterType.Name.StartsWith("ValueTuple"));
        foreach (ParameterInfo parameter in parameters)
        {
            Type type = parameter.ParameterType;
            byte* slot = slots + parameter.Position * SlotSize;
            if (type.IsPointer)
            {
                *(byte**)slot = memory + MemorySize / 2;
                Fill(random, memory, MemorySize, LaneOf(type), false);
            }
            else if (type.IsEnum)
                *slot = Comparisons[random.Next(Comparisons.Length)];
            else if (parameter.Name == "scale")
                *slot = (byte)(random.Next(8) == 0 ? 3 : 1 << random.Next(4));
            else if (GreatestOf(parameter) is byte greatest)
                *slot = (byte)(mayBeOutOfRange && random.Next(8) == 0 ? greatest + 1 + random.Next(2) * random.Next(256) : random.Next(greatest + 1));
            else
                Fill(random, slot, SizeOf(type), LaneOf(type), parameter.Name is "index" or "indices" && type.IsGenericType);
        }
    }

    // With `isConstant`, the immediates and the indices of a shuffle are those now in their slots.
    static Action MakeCaller(MethodInfo method, ParameterInfo[] parameters, bool isConstant)
    {
        var caller = new DynamicMethod(method.Name, null, null);
        ILGenerator il = caller.GetILGenerator();
        void PushSlot(int index)
        {
            il.Emit(OpCodes.Ldc_I8, (long)(slots + index * SlotSize));
            il.Emit(OpCodes.Conv_I);
        }
        if (method.ReturnType != typeof(void))
            PushSlot(ResultSlot);
        foreach (ParameterInfo parameter in parameters)
        {
            Type type = parameter.ParameterType;
            byte* slot = slots + parameter.Position * SlotSize;
            if (isConstant && IsImmediate(parameter))
                il.Emit(OpCodes.Ldc_I4, (int)*slot);
            else if (isConstant && parameter.Name == "indices")
            {
                Type[] lanes = [.. Enumerable.Repeat(typeof(long), SizeOf(type) / 8)];
                for (int i = 0; i < lanes.Length; i++)
                    il.Emit(OpCodes.Ldc_I8, ((long*)slot)[i]);
                il.Emit(OpCodes.Call, method.DeclaringType.GetMethod("Create", lanes));
                il.Emit(OpCodes.Call, method.DeclaringType.GetMethod("As").MakeGenericMethod(typeof(long), LaneOf(type)));
            }
            else
            {
                PushSlot(parameter.Position);
                il.Emit(OpCodes.Ldobj, type.IsPointer ? typeof(nint) : type);
            }
        }
        il.Emit(OpCodes.Call, method);
        if (method.ReturnType != typeof(void))
            il.Emit(OpCodes.Stobj, method.ReturnType);
        il.Emit(OpCodes.Ret);
        return caller.CreateDelegate<Action>();
    }

    static void CallByReflection(MethodInfo method, ParameterInfo[] parameters)
    {
        object Argument(ParameterInfo parameter)
        {
            byte* slot = slots + parameter.Position * SlotSize;
            return parameter.ParameterType.IsPointer
                ? Pointer.Box(*(void**)slot, parameter.ParameterType)
                : System.Runtime.CompilerServices.RuntimeHelpers.Box(ref *slot, parameter.ParameterType.TypeHandle);
        }
        object result = method.Invoke(null, BindingFlags.DoNotWrapExceptions, null, [.. parameters.Select(Argument)], null);
        if (result == null)
            return;
        using var pin = new PinnedGCHandle<object>(result);
        byte* fields = *(byte**)PinnedGCHandle<object>.ToIntPtr(pin) + sizeof(nint);
        Buffer.MemoryCopy(fields, slots + ResultSlot * SlotSize, SlotSize, SizeOf(method.ReturnType));
    }

    // Which of two NaNs an addition keeps depends on the order of its operands, and either is right.
    static uint Digest(uint digest, Action call, Type result)
    {
        try
        {
            call();
        }
        catch (Exception error) when (error is ArithmeticException or ArgumentException)
        {
            return digest * 31 + (uint)error.GetType().Name.Length;
        }
        byte* slot = slots + ResultSlot * SlotSize;
        for (int i = 0; i < SlotSize / 4 && LaneOf(result) == typeof(float); i++)
            ((float*)slot)[i] = float.IsNaN(((float*)slot)[i]) ? float.NaN : ((float*)slot)[i];
        for (int i = 0; i < SlotSize / 8 && LaneOf(result) == typeof(double); i++)
            ((double*)slot)[i] = double.IsNaN(((double*)slot)[i]) ? double.NaN : ((double*)slot)[i];
        for (int i = 0; i < SlotSize; i++)
            digest = digest * 31 + slot[i];
        for (int i = 0; i < SlotSize; i++)
            digest = digest * 31 + memory[MemorySize / 2 + i];
        return digest;
    }

    static void Check(MethodInfo method)
    {
        if (++methodCount % stride != 0 || !words.Any(method.Name.Contains))
            return;
        ParameterInfo[] parameters = method.GetParameters();
        var random = new Random(methodCount);
        uint variable = 0, constant = 0;
        Action caller = MakeCaller(method, parameters, false);
        for (int trial = 0; trial < Trials; trial++)
        {
            ChooseArguments(random, parameters);
            variable = Digest(variable, caller, method.ReturnType);
        }
        int constantTrials = parameters.Any(p => p.Name == "indices") ? 4 : parameters.Any(IsImmediate) ? 2 : 0;
        for (int trial = 0; trial < constantTrials; trial++)
        {
            ChooseArguments(random, parameters);
            if (method.Name == "Shuffle" && parameters[1].Name == "indices" && trial >= 2)
                KeepIndicesInRange(parameters[1].ParameterType, staysInHalves: trial == 3);
            constant = Digest(constant, MakeCaller(method, parameters, true), method.ReturnType);
        }
        ChooseArguments(random, parameters);
        uint reflected = Digest(0, () => CallByReflection(method, parameters), method.ReturnType);
        string types = string.Join(", ", parameters.Select(p => $"{p.ParameterType.Name} {LaneOf(p.ParameterType).Name}"));
        Console.WriteLine($"{method.DeclaringType}.{method.Name}({types}): {variable:x} {constant:x} {reflected:x}");
    }

    static void KeepIndicesInRange(Type vector, bool staysInHalves)
    {
        int step = SizeOf(LaneOf(vector));
        for (int offset = 0; offset < SizeOf(vector); offset += step)
        {
            byte* lane = slots + SlotSize + offset;
            int source = staysInHalves ? *lane * step % 16 + (offset & 16) : *lane * step % SizeOf(vector);
            new Span<byte>(lane, step).Clear();
            *lane = (byte)(source / step);
        }
    }

    static IEnumerable<MethodInfo> MethodsOf(Type type) =>
        type.GetMethods(BindingFlags.Public | BindingFlags.Static | BindingFlags.DeclaredOnly)
            .Where(method => !method.IsSpecialName)
            .OrderBy(method => method.MetadataToken);

    static void CheckPortable(Type type, string[] names)
    {
        static bool IsPlain(Type type) => type.IsPrimitive || type.IsPointer || type.IsGenericParameter || type.Name.StartsWith("Vector");
        foreach (MethodInfo method in MethodsOf(type).Where(method => names.Contains(method.Name)))
        {
            if (!method.GetParameters().All(parameter => IsPlain(parameter.ParameterType)))
                continue;
            if (method.IsGenericMethod)
                Array.ForEach(PortableLanes, lane => Check(method.MakeGenericMethod(lane)));
            else
                Check(method);
        }
    }

    static void Main(string[] args)
    {
        stride = args.Length > 0 ? int.Parse(args[0]) : 1;
        words = args.Length > 1 ? args[1..] : [""];
        IEnumerable<Type> classes = Classes.Select(name => typeof(object).Assembly.GetType("System.Runtime.Intrinsics." + name)).OfType<Type>();
        Console.SetOut(new System.IO.StreamWriter(Console.OpenStandardOutput()));
        foreach (Type type in classes.SelectMany(type => type.GetNestedTypes().Prepend(type)).Where(type => type.Name != "V512"))
        {
            bool isSupported = (bool)type.GetMethod("get_IsSupported").Invoke(null, null);
            Console.WriteLine($"{type}: {isSupported}");
            foreach (MethodInfo method in MethodsOf(type).Where(method => isSupported && method.Name != "CpuId"))
                Check(method);
        }
        if (X86Base.IsSupported)
            Console.WriteLine(X86Base.CpuId(0, 0));
        foreach (Type type in (Type[])[typeof(Vector128), typeof(Vector256), typeof(Math), typeof(MathF)])
            CheckPortable(type, PortableNames);
        Console.WriteLine($"Vector64: {Vector64.IsHardwareAccelerated}");
        if (Vector64.IsHardwareAccelerated)
        {
            CheckPortable(typeof(Vector64), [.. PortableNames, .. PortableNamesForArm]);
            CheckPortable(typeof(Vector128), PortableNamesForArm);
        }
        Console.Out.Flush();
    }
}
