// Where the fields of explicit and sequential classes lie when they have bases.
using System;
using System.Linq;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using static System.Runtime.InteropServices.LayoutKind;

[StructLayout(Explicit)] public class XEmpty { }
[StructLayout(Sequential)] public class SEmpty { }
[StructLayout(Explicit)] public class XByte { [FieldOffset(0)] byte a; }
[StructLayout(Explicit)] public class XInt { [FieldOffset(0)] int a; }
[StructLayout(Explicit)] public class XOdd { [FieldOffset(0)] long a; [FieldOffset(8)] byte b; }
[StructLayout(Explicit, Size = 21)] public class XSized { [FieldOffset(0)] int a; }
[StructLayout(Explicit)] public class XObject { [FieldOffset(0)] object a; [FieldOffset(8)] byte b; }
[StructLayout(Sequential)] public class SByte { byte a; }
[StructLayout(Sequential)] public class SOdd { long a; byte b; }
[StructLayout(Sequential)] public class SChar { int a; char b; }
[StructLayout(Sequential, Pack = 1)] public class SPacked { long a; byte b; }
[StructLayout(Sequential, Size = 21)] public class SSized { int a; }
[StructLayout(Sequential)] public class SObject { byte b; object a; }
[StructLayout(Explicit)] public class XOnX : XInt { [FieldOffset(0)] int c; }
[StructLayout(Sequential)] public class SOnS : SOdd { byte c; }
[StructLayout(Sequential)] public class SOnEmpty : SEmpty { }
[StructLayout(Sequential)] public class SOnX : XOdd { byte c; }
class Raw { public byte First; }

static class Program
{
    static readonly ModuleBuilder module = AssemblyBuilder.DefineDynamicAssembly(new("Made"), AssemblyBuilderAccess.Run).DefineDynamicModule("Made");
    static int count;

    static nint OffsetOf(FieldInfo field)
    {
        var method = new DynamicMethod("Offset", typeof(nint), [typeof(object)], true);
        var il = method.GetILGenerator();
        il.Emit(OpCodes.Ldarg_0); il.Emit(OpCodes.Ldflda, field);
        il.Emit(OpCodes.Ldarg_0); il.Emit(OpCodes.Ldflda, typeof(Raw).GetField("First"));
        il.Emit(OpCodes.Sub); il.Emit(OpCodes.Ret);
        return method.CreateDelegate<Func<object, nint>>()(RuntimeHelpers.GetUninitializedObject(field.DeclaringType));
    }

    static Type Derive(Type parent, TypeAttributes layout, PackingSize packing, int size, Type[] fields)
    {
        var type = module.DefineType("T" + count++, TypeAttributes.Public | layout, parent, packing, size);
        for (int i = 0; i < fields.Length; i++)
        {
            var field = type.DefineField("f" + i, fields[i], FieldAttributes.Public);
            if (layout == TypeAttributes.ExplicitLayout) field.SetOffset(8 * i);
        }
        return type.CreateType();
    }

    // The offsets of the fields, and then that of a byte in a further class.
    static string Describe(Type parent, TypeAttributes layout, Type[] fields, PackingSize packing = 0, int size = 0)
    {
        try
        {
            Type type = Derive(parent, layout, packing, size, fields);
            Type further = Derive(type, 0, 0, 0, [typeof(byte)]);
            return string.Join(",", fields.Select((_, i) => OffsetOf(type.GetField("f" + i)))) + ";" + OffsetOf(further.GetField("f0"));
        }
        catch (TypeLoadException) { return "refused"; }
    }

    static void Main()
    {
        foreach (Type parent in typeof(Program).Assembly.GetTypes().Where(t => t.IsClass && !t.IsAutoLayout).Prepend(typeof(object)))
        {
            Console.Write($"{parent.Name,-9}{Describe(parent, 0, [typeof(byte)]),-6}");
            foreach (var layout in new[] { TypeAttributes.ExplicitLayout, TypeAttributes.SequentialLayout })
            {
                Console.Write(" | " + string.Join(" ", Describe(parent, layout, []), Describe(parent, layout, [typeof(byte)]),
                    Describe(parent, layout, [typeof(byte), typeof(int), typeof(byte)]), Describe(parent, layout, [typeof(byte), typeof(object)]),
                    Describe(parent, layout, [typeof(byte), typeof(long)], packing: PackingSize.Size2), Describe(parent, layout, [typeof(byte)], size: 11)));
            }
            Console.WriteLine();
        }
    }
}
