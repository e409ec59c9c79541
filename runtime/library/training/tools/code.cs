using System.ComponentModel;
using System.ComponentModel.DataAnnotations;
using System.Diagnostics;
using System.Diagnostics.Metrics;
using System.Diagnostics.Tracing;
using System.Dynamic;
using System.Linq.Expressions;
using System.Reflection;
using System.Reflection.Emit;
using System.Reflection.Metadata;
using System.Reflection.Metadata.Ecma335;
using System.Reflection.PortableExecutable;
using System.Resources;
using System.Runtime.CompilerServices;
using System.Runtime.ExceptionServices;
using System.Runtime.InteropServices;
using System.Runtime.Loader;

[AttributeUsage(AttributeTargets.All, AllowMultiple = true)]
public class OptionAttribute(string name, params Type[] types) : Attribute
{
    public string Name => name + types.Length;
    public Level Level { get; set; }
}

[Option("settings", typeof(int), Level = Level.High), Description("What the user chose")]
public class Settings : IComparable<Settings>
{
    public int Field = 1;
    [Option("name"), Required, StringLength(9), DefaultValue("")] public string Name { get; set; } = "name";
    [Option("count"), Range(1, 9)] public int? Count { get; set; }
    public event EventHandler Changed;

    public virtual int CompareTo(Settings other) => 0;
    public T Echo<T>(T value, int optional = 1) { Changed?.Invoke(this, EventArgs.Empty); return value; }
}

// Programs that look at code, or make it.
static partial class Code
{
    private const BindingFlags Everything = BindingFlags.Public | BindingFlags.NonPublic | BindingFlags.Instance | BindingFlags.Static;

    public static void UseReflection()
    {
        Assembly own = Assembly.GetExecutingAssembly();
        Use(Assembly.GetEntryAssembly().GetName().Version, own.FullName, own.Location, own.GetName().GetPublicKeyToken(), own.GetCustomAttribute<AssemblyInformationalVersionAttribute>(), own.GetCustomAttributes(), own.GetManifestResourceNames(), own.GetManifestResourceStream("none"), own.ManifestModule.ModuleVersionId, own.IsDynamic, AppDomain.CurrentDomain.GetAssemblies(), FileVersionInfo.GetVersionInfo(own.Location).FileVersion);
        foreach (AssemblyName name in own.GetReferencedAssemblies()) Use(Assembly.Load(new AssemblyName(name.FullName)).GetName().Name);
        foreach (Type type in (Type[])[.. own.GetExportedTypes(), .. typeof(Stack<>).Assembly.GetTypes(), typeof(string), typeof(int[]), typeof(Dictionary<string, int>), typeof(DateTime?)])
        {
            Use(type.Name, type.FullName, type.Namespace, type.AssemblyQualifiedName, type.ToString(), type.BaseType, type.DeclaringType, type.IsPublic, type.IsAbstract, type.IsClass, type.IsEnum, type.IsValueType, type.IsPrimitive, type.IsArray, type.GetElementType(), type.GetInterfaces(), type.GetTypeInfo().DeclaredNestedTypes, Type.GetTypeCode(type), Nullable.GetUnderlyingType(type));
            Use(type.IsGenericType ? type.GetGenericTypeDefinition() : null, type.GetGenericArguments(), type.ContainsGenericParameters, typeof(IDisposable).IsAssignableFrom(type), type.IsSubclassOf(typeof(Attribute)), type.IsInstanceOfType(""), type.GetCustomAttributes(true), type.GetCustomAttribute<DescriptionAttribute>(), type.GetConstructor(Type.EmptyTypes), type.GetProperty("Count"), type.GetField("Field"), type.GetMethod("ToString", Type.EmptyTypes), type.GetMember("Add"));
            foreach (MemberInfo member in type.GetMembers(Everything))
            {
                Use(member.Name, member.MemberType, member.DeclaringType, member.MetadataToken, member.GetHashCode(), member.IsDefined(typeof(ObsoleteAttribute), true), member.GetCustomAttributes<OptionAttribute>(), Attribute.GetCustomAttributes(member));
                foreach (CustomAttributeData data in member.CustomAttributes) Use(data.AttributeType, data.ConstructorArguments, data.NamedArguments);
                if (member is MethodBase callable) foreach (ParameterInfo parameter in callable.GetParameters()) Use(parameter.Name, parameter.ParameterType.IsByRef, parameter.IsOut, parameter.HasDefaultValue, parameter.GetCustomAttributes(false));
                if (member is MethodInfo method) Use(method.ReturnType, method.IsStatic, method.IsVirtual, method.IsGenericMethodDefinition, method.GetBaseDefinition(), method.ToString());
                if (member is PropertyInfo property) Use(property.PropertyType, property.CanWrite, property.GetMethod, property.GetSetMethod(true), property.GetIndexParameters());
                if (member is FieldInfo field) Use(field.FieldType, field.IsInitOnly, field.IsLiteral ? field.GetRawConstantValue() : null);
            }
            Use(type.GetMethods().Where(method => method.IsPublic).ToArray(), type.GetProperties().Where(property => property.CanRead).Select(property => property.Name).ToList(), type.GetFields().ToList(), type.GetConstructors().FirstOrDefault(), type.GetInterfaces().Any(other => other == type), type.GetEvents());
        }
        for (int i = 0; i < 100; i++)
        {
            object settings = i % 2 == 0 ? Activator.CreateInstance(typeof(Settings)) : typeof(Settings).GetConstructors()[0].Invoke(null);
            PropertyInfo name = typeof(Settings).GetProperty("Name");
            name.SetValue(settings, name.GetValue(settings));
            FieldInfo field = typeof(Settings).GetField("Field");
            field.SetValue(settings, field.GetValue(settings));
            Use(typeof(Settings).GetMethod("Echo").MakeGenericMethod(typeof(string)).Invoke(settings, ["x", 2]), Activator.CreateInstance(typeof(List<>).MakeGenericType(typeof(string)), 4), Activator.CreateInstance<Settings>(), name.GetMethod.CreateDelegate<Func<Settings, string>>(), typeof(int).MakeArrayType(), Type.GetType("System.Collections.Generic.List`1[[System.Int32]]"), own.GetType("Settings"));
        }
        var chosen = new Settings();
        Func<int> twice = () => 1;
        twice += twice;
        Use(twice.GetInvocationList(), (twice - twice)?.Method, twice.Method.Name, twice.DynamicInvoke(), typeof(Settings).GetInterfaceMap(typeof(IComparable<Settings>)), new NullabilityInfoContext().Create(typeof(Settings).GetProperty("Name")), RuntimeHelpers.GetUninitializedObject(typeof(Settings)), new KeyValuePair<int, string>(1, "").Equals(new KeyValuePair<int, string>(1, "")));
        Use(TypeDescriptor.GetProperties(typeof(Settings))["Name"].Attributes, TypeDescriptor.GetConverter(typeof(int)).ConvertFromInvariantString("1"), TypeDescriptor.GetConverter(typeof(Level)).ConvertFrom("Low"), Validator.TryValidateObject(chosen, new ValidationContext(chosen), [], true));
        var plugins = new AssemblyLoadContext("plug-ins");
        plugins.Resolving += (_, _) => null;
        AppDomain.CurrentDomain.AssemblyResolve += (_, _) => null;
        Use(plugins.LoadFromAssemblyPath(own.Location).GetTypes(), new AssemblyDependencyResolver(own.Location).ResolveAssemblyToPath(own.GetName()), Assembly.LoadFrom(own.Location), AssemblyName.GetAssemblyName(own.Location), AssemblyLoadContext.GetLoadContext(own), Type.GetType("No.Such, Nowhere"));
    }

    public static void UseEmit()
    {
        ModuleBuilder module = AssemblyBuilder.DefineDynamicAssembly(new AssemblyName("Proxies"), AssemblyBuilderAccess.Run).DefineDynamicModule("Proxies");
        for (int i = 0; i < 40; i++)
        {
            TypeBuilder type = module.DefineType($"Proxy{i}", TypeAttributes.Public, typeof(Settings), [typeof(ICloneable)]);
            FieldBuilder field = type.DefineField("target", typeof(object), FieldAttributes.Private);
            type.DefineDefaultConstructor(MethodAttributes.Public);
            type.SetCustomAttribute(new CustomAttributeBuilder(typeof(DescriptionAttribute).GetConstructor([typeof(string)]), ["made"]));
            MethodBuilder method = type.DefineMethod("Clone", MethodAttributes.Public | MethodAttributes.Virtual, typeof(object), []);
            Write(method.GetILGenerator(), field);
            type.DefineMethodOverride(method, typeof(ICloneable).GetMethod("Clone"));
            type.DefineProperty("Copy", PropertyAttributes.None, typeof(object), []).SetGetMethod(method);
            Use(((ICloneable)Activator.CreateInstance(type.CreateType())).Clone());

            var getter = new DynamicMethod("Get", typeof(object), [typeof(Settings)], typeof(Settings).Module, true);
            Write(getter.GetILGenerator(), typeof(Settings).GetField("Field"));
            Use(getter.CreateDelegate<Func<Settings, object>>()(new()));
        }

        static void Write(ILGenerator il, FieldInfo field)
        {
            LocalBuilder result = il.DeclareLocal(typeof(object));
            Label end = il.DefineLabel();
            il.BeginExceptionBlock();
            il.Emit(OpCodes.Ldarg_0);
            il.Emit(OpCodes.Ldfld, field);
            il.Emit(OpCodes.Box, field.FieldType);
            il.Emit(OpCodes.Ldstr, "text");
            il.Emit(OpCodes.Call, typeof(string).GetMethod("Concat", [typeof(object), typeof(object)]));
            il.Emit(OpCodes.Stloc, result);
            il.BeginCatchBlock(typeof(Exception));
            il.Emit(OpCodes.Pop);
            il.EndExceptionBlock();
            il.Emit(OpCodes.Ldc_I4, 100);
            il.Emit(OpCodes.Brtrue_S, end);
            il.Emit(OpCodes.Newobj, typeof(object).GetConstructor([]));
            il.Emit(OpCodes.Stloc, result);
            il.MarkLabel(end);
            il.Emit(OpCodes.Ldloc, result);
            il.Emit(OpCodes.Ret);
        }
    }

    private class Rewriter : ExpressionVisitor
    {
        protected override Expression VisitConstant(ConstantExpression node) => Expression.Constant(node.Value, node.Type);
    }

    public static void UseExpressions()
    {
        List<Item> items = Items();
        for (int i = 0; i < 12; i++)
        {
            Expression<Func<Item, object>> shape = item => item.Id > i && !item.Name.StartsWith("a") || item.Level == Level.High ? new Settings { Name = item.Name ?? "", Count = item.Tags.Length + 1 } : (object)new[] { item.Tags[0], item.Tags.First(tag => tag != item.Name) };
            ParameterExpression input = Expression.Parameter(typeof(object), "input"), count = Expression.Variable(typeof(int));
            LabelTarget end = Expression.Label(typeof(object));
            Expression loop = Expression.Loop(Expression.IfThenElse(Expression.LessThan(count, Expression.Constant(3)), Expression.AddAssign(count, Expression.Constant(1)), Expression.Break(end, Expression.Convert(count, typeof(object)))), end);
            Expression choice = Expression.Switch(count, Expression.Empty(), Expression.SwitchCase(Expression.Throw(Expression.New(typeof(Exception))), Expression.Constant(9)));
            Expression guarded = Expression.TryCatchFinally(Expression.Call(Expression.TypeAs(input, typeof(Item)), "ToString", null), Expression.Empty(), Expression.Catch(typeof(Exception), Expression.Default(typeof(string))));
            var block = Expression.Lambda<Func<object, object>>(Expression.Block([count], Expression.Assign(count, Expression.Constant(0)), choice, guarded, Expression.TypeIs(input, typeof(string)), Expression.Invoke(shape, Expression.Convert(input, typeof(Item))), loop), input);
            Use(((LambdaExpression)new Rewriter().Visit(shape)).Compile(), shape.Compile()(items[1]), shape.ToString(), new Rewriter().Visit(block), block.Compile()(items[1]), Expression.Property(shape.Parameters[0], "Name"), Expression.Lambda<Func<object>>(Expression.Constant("")).Compile(true)());
        }
        Use(items.AsQueryable().Where(item => item.Price > 3).OrderBy(item => item.Name).Select(item => item.Id).Take(3).ToList());
        dynamic bag = new ExpandoObject(), settings = new Settings();
        bag.Count = 1;
        settings.Name = "n" + bag.Count;
        Use((int)(bag.Count + settings.Echo(2)), (bool)(settings.Name[0] == 'n'));
    }

    public static void UseMetadata()
    {
        using var file = new PEReader(File.OpenRead(typeof(Enumerable).Assembly.Location));
        MetadataReader reader = file.GetMetadataReader();
        var copy = new MetadataBuilder();
        var bodies = new MethodBodyStreamEncoder(new BlobBuilder());
        copy.AddModule(0, copy.GetOrAddString("copy"), copy.GetOrAddGuid(reader.GetGuid(reader.GetModuleDefinition().Mvid)), default, default);
        copy.AddAssembly(copy.GetOrAddString("copy"), reader.GetAssemblyDefinition().GetAssemblyName().Version, default, default, 0, AssemblyHashAlgorithm.Sha1);
        foreach (AssemblyReference other in reader.AssemblyReferences.Select(reader.GetAssemblyReference)) copy.AddAssemblyReference(Text(other.Name), other.Version, Text(other.Culture), Blob(other.PublicKeyOrToken), other.Flags, default);
        foreach (TypeReferenceHandle handle in reader.TypeReferences) if (reader.GetTypeReference(handle) is var type) copy.AddTypeReference(type.ResolutionScope, Text(type.Namespace), Text(type.Name));
        foreach (MemberReferenceHandle handle in reader.MemberReferences) if (reader.GetMemberReference(handle) is var member) copy.AddMemberReference(member.Parent, Text(member.Name), Blob(member.Signature));
        foreach (TypeDefinitionHandle handle in reader.TypeDefinitions)
        {
            TypeDefinition type = reader.GetTypeDefinition(handle);
            copy.AddTypeDefinition(type.Attributes, Text(type.Namespace), Text(type.Name), type.BaseType, MetadataTokens.FieldDefinitionHandle(copy.GetRowCount(TableIndex.Field) + 1), MetadataTokens.MethodDefinitionHandle(copy.GetRowCount(TableIndex.MethodDef) + 1));
            Use(type.GetDeclaringType(), type.GetNestedTypes(), reader.StringComparer.Equals(type.Name, "Enumerable"), MetadataTokens.GetToken(handle), type.GetEvents().Count, type.GetMethodImplementations().Count);
            foreach (var item in type.GetGenericParameters()) Use(reader.GetGenericParameter(item).Name, reader.GetGenericParameter(item).GetConstraints().Count);
            foreach (var item in type.GetInterfaceImplementations()) Use(reader.GetInterfaceImplementation(item).Interface.Kind);
            foreach (var item in type.GetProperties()) Use(reader.GetPropertyDefinition(item).GetAccessors().Getter, reader.GetPropertyDefinition(item).Name);
            foreach (var item in type.GetCustomAttributes()) if (reader.GetCustomAttribute(item) is var attribute) copy.AddCustomAttribute(handle, attribute.Constructor, Blob(attribute.Value));
            foreach (var item in type.GetFields()) if (reader.GetFieldDefinition(item) is var field) copy.AddFieldDefinition(field.Attributes, Text(field.Name), Blob(field.Signature));
            foreach (var item in type.GetMethods())
            {
                MethodDefinition method = reader.GetMethodDefinition(item);
                BlobReader signature = reader.GetBlobReader(method.Signature);
                Use(signature.ReadSignatureHeader().IsGeneric, signature.ReadCompressedInteger(), signature.ReadSignatureTypeCode(), method.RelativeVirtualAddress == 0 ? null : file.GetMethodBody(method.RelativeVirtualAddress).GetILBytes());
                var (code, blob) = (new InstructionEncoder(new BlobBuilder()), new BlobBuilder());
                code.LoadString(copy.GetOrAddUserString(reader.GetString(method.Name)));
                code.OpCode(ILOpCode.Ret);
                new BlobEncoder(blob).MethodSignature().Parameters(0, result => result.Type().String(), _ => { });
                copy.AddMethodDefinition(method.Attributes, method.ImplAttributes, Text(method.Name), copy.GetOrAddBlob(blob), bodies.AddMethodBody(code), MetadataTokens.ParameterHandle(copy.GetRowCount(TableIndex.Param) + 1));
                foreach (var each in method.GetParameters()) if (reader.GetParameter(each) is var parameter) copy.AddParameter(parameter.Attributes, Text(parameter.Name), parameter.SequenceNumber);
            }
        }
        var image = new BlobBuilder();
        new ManagedPEBuilder(PEHeaderBuilder.CreateLibraryHeader(), new MetadataRootBuilder(copy), bodies.Builder).Serialize(image);
        image.WriteContentTo(new MemoryStream());
        Use(file.ReadDebugDirectory());

        StringHandle Text(StringHandle handle) => copy.GetOrAddString(reader.GetString(handle));
        BlobHandle Blob(BlobHandle handle) => copy.GetOrAddBlob(reader.GetBlobBytes(handle));
    }

    [EventSource(Name = "Training")]
    private sealed class Events : EventSource
    {
        [Event(1)] public void Started(string name) => WriteEvent(1, name);
    }

    [LibraryImport("libc", StringMarshalling = StringMarshalling.Utf8, SetLastError = true)]
    private static partial nint strlen(string text);

    public static void UseErrors()
    {
        Action[] mistakes = [() => int.Parse("x"), () => File.ReadAllText("missing"), () => Directory.GetFiles("missing"), () => Use(new Dictionary<string, int>()["key"]), () => Use(new List<int>()[0]), () => Use(((string)null).Length), () => Use((string)(object)1),
            () => ArgumentNullException.ThrowIfNull((object)null), () => Array.Empty<int>().First(), () => throw new NotSupportedException(), () => throw new ArgumentException("bad", "name", new TimeoutException()), () => Assembly.Load("Nowhere"), () => ((Action)(() => throw new IOException())).DynamicInvoke()];
        for (int i = 0; i < 4; i++)
        {
            foreach (Action mistake in mistakes)
            {
                try
                {
                    try { mistake(); }
                    catch (Exception exception) when (exception.Message != "") { ExceptionDispatchInfo.Capture(exception).Throw(); }
                }
                catch (Exception exception) { Use(exception.ToString(), exception.StackTrace, exception.GetBaseException().GetType().Name, exception.Data.Count, exception.Source); }
            }
        }
        Use(new StackTrace(true).GetFrame(0).GetMethod(), Environment.StackTrace, Debugger.IsAttached);
        var resources = new ResourceManager("FxResources.System.Linq.SR", typeof(Enumerable).Assembly);
        for (int i = 0; i < 100; i++) Use(resources.GetString("NoElements"), resources.GetString("NoMatch", System.Globalization.CultureInfo.InvariantCulture));

        using var events = new Events();
        using var meter = new Meter("Training");
        using var source = new ActivitySource("Training");
        using Activity activity = source.StartActivity("work") ?? new Activity("work").AddTag("key", "value").Start();
        events.Started(activity.Id);
        meter.CreateCounter<long>("count").Add(1);
        Trace.WriteLine("traced");
        new TraceSource("Training").TraceInformation("traced");
        nint memory = Marshal.StringToHGlobalAnsi("text");
        GCHandle.Alloc(new byte[1], GCHandleType.Pinned).Free();
        Use(strlen(Marshal.PtrToStringUTF8(memory)), Marshal.SizeOf<Guid>(), Marshal.ReadByte(memory), Marshal.GetLastPInvokeError(), NativeLibrary.TryLoad("missing", typeof(Code).Assembly, null, out _));
        Marshal.FreeHGlobal(memory);
    }
}
