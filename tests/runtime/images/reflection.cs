// reflection FIRST COUNT damages this assembly's own metadata in COUNT ways, and asks reflection about each copy. It runs
// none of their methods. It prints how many copies made something throw. With no arguments, it makes one chosen copy.
using System;
using System.Collections.Generic;
using System.ComponentModel;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Reflection.Metadata;
using System.Reflection.Metadata.Ecma335;
using System.Reflection.PortableExecutable;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Runtime.Loader;

[assembly: TypeForwardedTo(typeof(Version))]

[Guid("00112233-4455-6677-8899-aabbccddeeff"), DefaultValue(typeof(List<int>), "text")]
class Sample<T> : List<T[]>, IComparable<T> where T : class, IDisposable
{
    public const string Text = "text";
    public const long Number = 5;
    public volatile int Flag;
    [DefaultValue(new object[] { 1, "two", DayOfWeek.Friday, new[] { 3.0 } })] public event Action<T> Changed;
    [Obsolete("old", DiagnosticId = "id")] public T this[int index, in decimal other] { get => null; init => Changed(value); }
    public int CompareTo(T other) => 0;
    public unsafe U Call<U>(delegate* unmanaged[Cdecl]<int, void> f, [MarshalAs(UnmanagedType.LPStr)] string s = "s") => default;

    public enum Inner : byte { One = 1 }
}

[StructLayout(LayoutKind.Explicit, Size = 32)]
struct Record
{
    [FieldOffset(8), MarshalAs(UnmanagedType.ByValArray, SizeConst = 2)] public int[] Items;
    [DllImport("libc")] static extern int abs(int value);
}

static class Program
{
    const BindingFlags All = BindingFlags.Public | BindingFlags.NonPublic | BindingFlags.Static | BindingFlags.Instance;

    static int failures;

    static void Main(string[] args)
    {
        byte[] image = File.ReadAllBytes(typeof(Program).Assembly.Location);
        if (args.Length == 0)
        {
            Console.WriteLine(ConstructAttributesWith(image, "Next"));
            return;
        }
        int start = image.AsSpan().IndexOf("BSJB"u8), noticed = 0;
        foreach (int seed in Enumerable.Range(int.Parse(args[0]), int.Parse(args[1])))
        {
            var random = new Random(seed);
            byte[] damaged = [.. image];
            for (int i = 0; i < seed % 12; i++) damaged[random.Next(start, image.Length)] = (byte)random.Next(i % 2 == 0 ? 32 : 256);
            if (args.Length > 2) Console.Error.WriteLine(seed);
            int before = failures;
            Try(() => Reflect(new AssemblyLoadContext(null, true).LoadFromStream(new MemoryStream(damaged))));
            if (failures > before) noticed++;
        }
        Console.WriteLine(noticed);
    }

    // Points every custom attribute at a method that is no constructor.
    static string ConstructAttributesWith(byte[] image, string name)
    {
        var file = new PEReader(new MemoryStream([.. image]));
        MetadataReader metadata = file.GetMetadataReader();
        int row = MetadataTokens.GetRowNumber(
            metadata.MemberReferences.Last(member => metadata.GetString(metadata.GetMemberReference(member).Name) == name));
        int table = file.PEHeaders.MetadataStartOffset + metadata.GetTableMetadataOffset(TableIndex.CustomAttribute);
        for (int i = 0; i < metadata.CustomAttributes.Count; i++)
            BitConverter.TryWriteBytes(image.AsSpan(table + 6 * i + 2), (ushort)(row << 3 | 3));
        try { return $"{Assembly.Load(image).GetCustomAttributes(false).Length} attributes"; }
        catch (BadImageFormatException e) { return e.Message; }
    }

    static void Try(Action action)
    {
        try { action(); }
        catch (Exception e) when (e is not (NullReferenceException or AccessViolationException or OutOfMemoryException)) { failures++; }
    }

    static void Reflect(Assembly assembly)
    {
        Try(() => _ = (assembly.FullName, assembly.GetReferencedAssemblies(), assembly.GetCustomAttributes(false)));
        Try(() => _ = (assembly.GetManifestResourceNames(), assembly.GetForwardedTypes(), assembly.EntryPoint));
        foreach (string name in (string[])["Sample`1", "Sample`1+Inner", "Record"])
        {
            Try(() =>
            {
                Type type = assembly.GetType(name, true);
                Try(() => Reflect(type));
                foreach (MemberInfo member in type.GetMembers(All | BindingFlags.DeclaredOnly)) Try(() => Reflect(member));
            });
        }
    }

    static void Reflect(MemberInfo member)
    {
        Try(() => member.GetCustomAttributes(true));
        Try(() => string.Concat(member.GetCustomAttributesData()));
        member.ToString();
        switch (member)
        {
            case Type type:
                Try(() => _ = (type.AssemblyQualifiedName, type.GUID, type.StructLayoutAttribute, type.GetMembers(All)));
                Try(() => _ = type.IsEnum ? type.GetEnumNames().Length : type.IsValueType ? Marshal.SizeOf(type) : 0);
                foreach (Type parameter in type.GetGenericArguments()) parameter.GetGenericParameterConstraints();
                foreach (Type contract in type.GetInterfaces().Take(1)) type.GetInterfaceMap(contract);
                break;
            case FieldInfo field:
                _ = (field.GetRequiredCustomModifiers(), field.IsLiteral ? field.GetRawConstantValue() : null);
                break;
            case PropertyInfo property:
                _ = (property.GetAccessors(true), property.GetIndexParameters(), property.GetModifiedPropertyType());
                break;
            case MethodBase method:
                foreach (ParameterInfo parameter in method.GetParameters())
                    Try(() => _ = (parameter.RawDefaultValue, parameter.GetCustomAttributes(true), parameter.GetModifiedParameterType()));
                _ = (method.GetMethodBody()?.LocalVariables, (method as MethodInfo)?.GetBaseDefinition());
                break;
        }
    }
}
