#include "pack/trim/runtime_roots.h"

#include "pack/trim/linker_xml.h"
#include "pack/trim/scanner.h"
#include "vm/loader/module.h"
#include "vm/loader/world.h"
#include "vm/types/method.h"
#include "vm/types/type.h"

namespace hunch::pack {
namespace {

using namespace vm;

using When = RuntimeRoot::When;

// Instance fields need no mention, since they always stay. A test holds this list against the runtime's source.
// clang-format off
constexpr RuntimeRoot roots[] = {
    {"Internal.Runtime.CompilerHelpers.ThrowHelpers", "ThrowIndexOutOfRangeException ThrowOverflowException"},
    {"Internal.VersionResilientHashCode", "TypeHashCode", When::IfTypeIsKept},
    {"System.AppContext", "Setup OnProcessExit OnUnhandledException FirstChanceException"},
    {"System.AppDomain", "get_CurrentDomain OnProcessExit"},
    {"System.Attribute", "GetCustomAttributes"},
    {"System.Decimal", "FromOACurrency ToOACurrency"},
    {"System.Delegate", "CreateDelegateInternal"},
    {"System.Environment", "FailFast InitializeCommandLineArgs"},
    {"System.Exception", "get_Message get_StackTrace get_InnerException"},
    {"System.GC", "RunFinalizers"},
    {"System.Guid", ".ctor"},
    {"System.IRuntimeMethodInfo", ""},
    {"System.Math", "ThrowNegateTwosCompOverflow"},
    {"System.Object", "Equals Finalize GetHashCode ToString"},
    {"System.RuntimeType", "get_Assembly CheckValue GetField GetFieldInfo GetMethodBase GetProperties"},
    {"System.RuntimeTypeHandle", "GetRuntimeType GetRuntimeTypeFromHandleMaybeNull InternalAllocNoChecks"},
    {"System.SpanHelpers", "Memmove"},
    {"System.StartupHookProvider", "ManagedStartup"},
    {"System.String", "Ctor Empty Equals get_Length strlen wcslen"},
    {"System.SZArrayHelper", "*"},
    {"System.WeakReference", ""},
    {"System.WeakReference`1", "TryGetTarget"},
    {"System.Diagnostics.Tracing.EventListener", "s_EventSources", When::IfTypeIsKept},
    {"System.Diagnostics.Tracing.EventSource", "InitializeDefaultEventSources", When::IfTypeIsKept},
    {"System.Globalization.CultureInfo", "get_CurrentCulture get_LCID"},
    {"System.Globalization.GlobalizationMode+Settings", "GetIcuLoadFailureMessage", When::IfTypeIsKept},
    {"System.IO.Stream", "BeginRead EndRead BeginWrite EndWrite"},
    {"System.Reflection.Assembly", ""},
    {"System.Reflection.AssemblyName", ".ctor get_FullName"},
    {"System.Reflection.Emit.DynamicResolver", "*", When::IfTypeIsKept},
    {"System.Reflection.LoaderAllocator", ""},
    {"System.Reflection.MemberInfo", ""},
    {"System.Reflection.Metadata.TypeNameParser", "Parse"},
    {"System.Reflection.NativeAssemblyNameParts", ""},
    {"System.Reflection.Pointer", "Box"},
    {"System.Reflection.RuntimeAssembly", "get_FullName InternalLoad"},
    {"System.Reflection.RuntimeExceptionHandlingClause", ""},
    {"System.Reflection.RuntimeLocalVariableInfo", ""},
    {"System.Reflection.RuntimeMethodBody", ""},
    {"System.Reflection.RuntimePropertyInfo", ""},
    {"System.Reflection.TypeNameResolver", "GetTypeHelper"},
    {"System.Runtime.CompilerServices.CastHelpers",
     "ChkCastAny_NoCacheLookup ThrowArrayMismatchException ThrowInvalidCastExceptionInternal"},
    {"System.Runtime.CompilerServices.InitHelpers", "InitClassSlow"},
    {"System.Runtime.CompilerServices.MethodTable", ""},
    {"System.Runtime.CompilerServices.RuntimeHelpers", "GetUninitializedObject"},
    {"System.Runtime.ConstrainedExecution.CriticalFinalizerObject", ""},
    {"System.Runtime.ExceptionServices.ExceptionHandling", "s_handler"},
    {"System.Runtime.ExceptionServices.FirstChanceExceptionEventArgs", ".ctor"},
    {"System.Runtime.InteropServices.ComWrappers", "CallICustomQueryInterface", When::IfTypeIsKept},
    {"System.Runtime.InteropServices.CriticalHandle", ""},
    {"System.Runtime.InteropServices.DynamicInterfaceCastableHelpers", "GetInterfaceImplementation IsInterfaceImplemented"},
    {"System.Runtime.InteropServices.ICustomMarshaler", "*"},
    {"System.Runtime.InteropServices.ICustomQueryInterface", "", When::IfTypeIsKept},
    {"System.Runtime.InteropServices.Marshal",
     "DestroyStructure FreeBSTR FreeCoTaskMem GetDelegateForFunctionPointerInternal "
     "GetFunctionPointerForDelegate PtrToStringUTF8 StringToCoTaskMemUni ThrowExceptionForHR"},
    {"System.Runtime.InteropServices.Marshalling.Utf8StringMarshaller", "ConvertToUnmanaged"},
    {"System.Runtime.InteropServices.NativeLibrary", "LoadLibraryCallbackStub s_nativeDllResolveMap"},
    {"System.Runtime.InteropServices.NativeMemory", "Alloc Clear"},
    {"System.Runtime.InteropServices.SafeHandle", ""},
    {"System.Runtime.Loader.AssemblyLoadContext",
     "InitializeDefaultContext OnAssemblyLoad OnAssemblyResolve OnResourceResolve OnTypeResolve Resolve "
     "ResolveSatelliteAssembly ResolveUnmanagedDll ResolveUnmanagedDllUsingEvent ResolveUsingResolvingEvent Unload .ctor "
     "AssemblyLoad AssemblyResolve ResourceResolve TypeResolve"},
    {"System.StubHelpers.*Marshaler", "*"},
    {"System.StubHelpers.MngdNativeArrayMarshaler+MarshalerState", ""},
    {"System.StubHelpers.StubHelpers",
     "CreateCustomMarshaler DestroyCleanupList KeepAliveViaCleanupList SafeHandleAddRef SafeHandleRelease"},
    {"System.Text.StringBuilder", ".ctor get_Capacity get_Length InternalCopy ReplaceBufferInternal"},
    {"System.Threading.Monitor", "Enter Exit"},
    {"System.Threading.SynchronizationContext", "InvokeWaitMethodHelper", When::IfTypeIsKept},
    {"System.Threading.Thread", "StartCallback"},
};
// clang-format on

void keep_member(Scanner& scanner, Type* type, std::string_view name) {
  for (uint32_t index = 0; index < type->method_count(); ++index) {
    Method* method = type->method_at(index);
    if (name != "*" && method->name() != name) continue;
    scanner.reach(method);
    scanner.call_virtually(method);
  }
  if (Field* field = type->try_find_field(name)) scanner.use(field);
}

void keep_root(Scanner& scanner, Type* type, const RuntimeRoot& root) {
  if (root.when == When::Always) scanner.construct(type);
  scanner.when_kept(type, [&scanner, type, rest = root.members]() mutable {
    while (!rest.empty()) {
      const std::string_view name = rest.substr(0, rest.find(' '));
      keep_member(scanner, type, name);
      rest.remove_prefix(std::min(name.size() + 1, rest.size()));
    }
  });
}

}  // namespace

std::span<const RuntimeRoot> runtime_roots() { return roots; }

void keep_runtime_roots(Scanner& scanner, World& world) {
  Module& core_library = *world.core_library();
  for (uint8_t id = 0; id < static_cast<uint8_t>(CoreType::Count); ++id)
    scanner.construct(world.core_type(static_cast<CoreType>(id)));
  // A class library that was trimmed before may lack some of them.
  for (const RuntimeRoot& root : roots) {
    for (Type* type : find_types(core_library, root.type)) keep_root(scanner, type, root);
  }
  // A failure or an HRESULT may become any of these.
  for (Type* type : find_types(core_library, "*Exception")) {
    const bool is_public = (type->attributes() & type_flags::visibility_mask) == type_flags::is_public;
    if (is_public && type->find_ancestor(world.core_type(CoreType::Exception)) != nullptr)
      keep_root(scanner, type, {{}, ".ctor"});
  }
}

}  // namespace hunch::pack
