// Asks every question that takes no arguments of the assemblies in some folders, and of their modules, types, members,
// parameters, attributes and method bodies. Prints a digest of the answers and their run-time types for each type, and
// then for each question.
//
//   reflection.dll N FOLDER...       every N-th type
//   reflection.dll TYPE FOLDER...    each answer about the type or the assembly of that name, in full
using System;
using System.Collections;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Runtime.InteropServices;

static class Program
{
    const BindingFlags Everything =
        BindingFlags.Public | BindingFlags.NonPublic | BindingFlags.Instance | BindingFlags.Static | BindingFlags.FlattenHierarchy;

    class Question(string name, Func<object, object> ask)
    {
        public readonly string Name = name;
        public readonly Func<object, object> Ask = ask;
        public ulong Digest;
    }

    static readonly Dictionary<Type, Question[]> questions = [];
    static bool showsAnswers;
    static ulong digest;

    static void Main(string[] arguments)
    {
        showsAnswers = !int.TryParse(arguments[0], out int stride);
        int count = 0;
        foreach (Assembly assembly in arguments[1..].SelectMany(AssembliesIn).ToArray())
        {
            string name = assembly.GetName().Name;
            if (!showsAnswers || name == arguments[0]) Report(name, () => Walk(assembly));
            foreach (Type type in assembly.GetTypes())
            {
                if (showsAnswers ? type.FullName == arguments[0] : count++ % stride == 0) Report($"{type.FullName}, {name}", () => Walk(type));
            }
        }
        foreach (Question question in questions.Values.SelectMany(list => list).OrderBy(question => question.Name, StringComparer.Ordinal))
            if (!showsAnswers) Console.WriteLine($"{question.Name} {question.Digest:x}");
    }

    static IEnumerable<Assembly> AssembliesIn(string folder) =>
        Directory.GetFiles(folder, "*.dll").Order(StringComparer.Ordinal).Select(path =>
            path == typeof(object).Assembly.Location ? typeof(object).Assembly : Assembly.LoadFrom(path));

    static void Report(string name, Action walk)
    {
        digest = 0;
        walk();
        Console.WriteLine($"{name} {digest:x}");
    }

    static void Walk(Assembly assembly)
    {
        AskWithAttributes(assembly, assembly.CustomAttributes);
        AskWithAttributes(assembly.ManifestModule, assembly.ManifestModule.CustomAttributes);
        Ask(assembly.GetName());
        foreach (AssemblyName reference in assembly.GetReferencedAssemblies()) Ask(reference);
        foreach (string resource in assembly.GetManifestResourceNames()) Ask(assembly.GetManifestResourceInfo(resource));
    }

    static void Walk(Type type)
    {
        // This comes first, since a type lists the members that it was asked for by name before the others.
        MemberInfo[] members = type.GetMembers(Everything);
        AskWithAttributes(type, type.CustomAttributes);
        foreach (Type parameter in type.GetGenericArguments()) AskWithAttributes(parameter, parameter.CustomAttributes);
        foreach (Type implemented in type.GetInterfaces()) AskOnce(implemented);
        foreach (MemberInfo member in members.Where(member => member is not Type && member.DeclaringType == type)) Walk(member);
        GC.KeepAlive(members);
    }

    static void Walk(MemberInfo member)
    {
        AskWithAttributes(member, member.CustomAttributes);
        if (member is FieldInfo field) AskOnce(field.FieldType);
        if (member is PropertyInfo property) Array.ForEach(property.GetIndexParameters(), Walk);
        if (member is not MethodBase method) return;
        Array.ForEach(method.GetParameters(), Walk);
        if (method is MethodInfo { ReturnParameter: var result }) Walk(result);
        foreach (Type parameter in method.IsGenericMethod ? method.GetGenericArguments() : []) AskWithAttributes(parameter, parameter.CustomAttributes);
        if (method.GetMethodBody() is not { } body) return;
        Ask(body);
        foreach (LocalVariableInfo local in body.LocalVariables) Ask(local);
        foreach (ExceptionHandlingClause clause in body.ExceptionHandlingClauses) Ask(clause);
    }

    static void Walk(ParameterInfo parameter)
    {
        AskWithAttributes(parameter, parameter.CustomAttributes);
        AskOnce(parameter.ParameterType);
    }

    static readonly HashSet<Type> asked = [];

    // Instantiations, arrays, pointers and the like are in no assembly's list of types.
    static void AskOnce(Type type)
    {
        if (type.IsTypeDefinition || type.IsGenericParameter || !asked.Add(type)) return;
        MemberInfo[] members = type.GetMembers(Everything);
        Ask(type);
        GC.KeepAlive(members);
    }

    static void AskWithAttributes(object subject, IEnumerable<CustomAttributeData> attributes)
    {
        Ask(subject);
        foreach (CustomAttributeData attribute in attributes) Ask(attribute);
    }

    static void Ask(object subject)
    {
        ref Question[] known = ref CollectionsMarshal.GetValueRefOrAddDefault(questions, subject.GetType(), out _);
        foreach (Question question in known ??= [.. QuestionsFor(subject)])
        {
            string answer;
            try { answer = Describe(question.Ask(subject)); }
            catch (TypeLoadException) { answer = "throws TypeLoadException"; } // Hunch gives the cause in its own words.
            catch (Exception exception) { answer = $"throws {exception.GetType()}: {exception.Message}"; }
            if (showsAnswers) Console.WriteLine($"{Describe(subject)} {question.Name}: {answer}");
            ulong hash = 0;
            foreach (char letter in answer) hash = Mix(hash, letter);
            digest = Mix(digest, hash);
            question.Digest = Mix(question.Digest, hash);
        }
    }

    static ulong Mix(ulong hash, ulong value) => (hash ^ value) * 0x100000001B3 + (hash >> 32);

    static IEnumerable<Question> QuestionsFor(object subject)
    {
        string owner = subject.GetType().Name;
        foreach (MethodInfo method in subject.GetType().GetMethods().OrderBy(method => method.Name, StringComparer.Ordinal))
        {
            if (method.IsStatic || method.IsGenericMethod || method.GetParameters().Length != 0) continue;
            if (method.ReturnType == typeof(void) || method.Name == nameof(GetHashCode)) continue;
            yield return new($"{owner}.{method.Name}", MethodInvoker.Create(method).Invoke);
        }
        if (subject is ICustomAttributeProvider)
            yield return new($"{owner}.GetCustomAttributes(true)", provider => ((ICustomAttributeProvider)provider).GetCustomAttributes(true));
        if (subject is not Type) yield break;
        yield return new($"{owner}.GetMembers(everything)", type => ((Type)type).GetMembers(Everything));
        yield return new($"{owner}.GetInterfaceMap(each)", type =>
            ((Type)type).IsInterface ? null : ((Type)type).GetInterfaces().Select(((Type)type).GetInterfaceMap).ToArray());
    }

    static string Describe(object value) => value is null ? "null" : value.GetType() + " " + value switch
    {
        string text => text,
        byte[] bytes => Convert.ToHexString(bytes),
        IEnumerable items => $"[{string.Join(", ", items.Cast<object>().Select(Describe))}]",
        Type type => type.ToString(),
        MemberInfo member => $"{member.DeclaringType}::{member}",
        InterfaceMapping map => Describe(map.InterfaceMethods) + Describe(map.TargetMethods),
        StructLayoutAttribute layout => $"{layout.Value} {layout.CharSet} {layout.Pack} {layout.Size}",
        FileStream file => Using(file),
        _ => value.ToString(),
    };

    static string Using(FileStream file)
    {
        using (file) return file.Name;
    }
}
