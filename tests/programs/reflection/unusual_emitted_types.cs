// What Reflection.Emit allows and C# does not.
using System;
using System.Reflection;
using System.Reflection.Emit;

static class Program
{
    enum Small : sbyte { Low = -3 }

    static void Show(string label, Func<object> question)
    {
        try { Console.WriteLine($"{label}: {question()}"); }
        catch (Exception e) { Console.WriteLine($"{label}: {e.GetType().Name}"); }
    }

    static void Main()
    {
        ModuleBuilder module = AssemblyBuilder.DefineDynamicAssembly(new("d"), AssemblyBuilderAccess.Run).DefineDynamicModule("d");
        Type under = typeof(Small);
        foreach (string name in new[] { "Once", "Twice" })
        {
            Type type = under = module.DefineEnum(name, TypeAttributes.Public, under).CreateType();
            object value = Enum.ToObject(type, -3);
            Show(name, () => $"{Enum.GetUnderlyingType(type)} {type.GetField("value__").FieldType} {Type.GetTypeCode(type)}");
            Show(name, () => $"{value} {(sbyte)value} {(Small)value} {value.Equals(Activator.CreateInstance(type))} {value.GetHashCode()}");
            Show(name, () => Array.CreateInstance(type, 2) is sbyte[]);
        }
        Show("of itself", () =>
        {
            TypeBuilder endless = module.DefineType("Endless", TypeAttributes.Sealed, typeof(Enum));
            endless.DefineField("value__", endless, FieldAttributes.Public | FieldAttributes.SpecialName);
            return endless.CreateType();
        });

        foreach (TypeAttributes outside in new[] { TypeAttributes.Public, TypeAttributes.NotPublic })
        {
            foreach (TypeAttributes between in new[] { TypeAttributes.NestedPublic, TypeAttributes.NestedFamily })
            {
                TypeBuilder unfinished = module.DefineType($"{outside}{between}", outside).DefineNestedType("Middle", between);
                Type inner = unfinished.DefineNestedType("Inner", TypeAttributes.NestedPublic).CreateType();
                Show($"{outside} {between}", () => $"{inner.IsVisible} {inner.MakeArrayType().IsVisible}");
            }
        }
    }
}
