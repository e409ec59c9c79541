#include "runtime/corelib/mirrored_layouts.h"

#include <fmt/core.h>

#include <algorithm>

#include "vm/failure.h"
#include "vm/loader/module.h"
#include "vm/loader/world.h"
#include "vm/types/field.h"
#include "vm/types/type.h"
#include "vm/types/type_definition.h"

namespace hunch::runtime {
namespace {

struct Place {
  std::string_view field;
  uint32_t offset;
};

struct Mirror {
  vm::QualifiedName type;
  std::string_view nested;
  std::initializer_list<Place> places;
};

void check(vm::World& world, const Mirror& mirror) {
  vm::Type* type = world.core_library()->find_type(mirror.type);
  if (type != nullptr && !mirror.nested.empty()) type = vm::find_nested_type(type, {{}, mirror.nested});
  if (type == nullptr) return;  // It was trimmed away.
  const auto fields = type->instance_fields();
  for (const auto [name, offset] : mirror.places) {
    const auto field = std::ranges::find(fields, name, &vm::Field::name);
    if (field != fields.end() && (*field)->offset() == offset) continue;
    vm::fail(vm::FailureKind::TypeLoad,
             fmt::format("Hunch needs the field {}.{} at offset {}", type->full_name(), name, offset));
  }
}

}  // namespace

void check_mirrored_layouts(vm::World& world) {
  constexpr std::string_view compiler = "System.Runtime.CompilerServices";
  constexpr std::string_view interop = "System.Runtime.InteropServices";
  // clang-format off
  const Mirror mirrors[] = {
      {{compiler, "MethodTable"}, {}, {{"Flags", 0}, {"BaseSize", 4},  {"ParentMethodTable", 16},
                                       {"AuxiliaryData", 32}, {"ElementType", 48}, {"PerInstInfo", 48},
                                       {"NullableValueAddrOffset", 56}, {"NullableValueSize", 60}}},
      {{compiler, "MethodTableAuxiliaryData"}, {}, {{"Flags", 0}, {"ExposedClassObjectRaw", 16}}},
      {{compiler, "TypeDesc"}, {}, {{"_typeAndFlags", 0}, {"_exposedClassObject", 8}}},
      {{compiler, "RawArrayData"}, {}, {{"Length", 0}, {"Data", 8}}},
      {{compiler, "QCallTypeHandle"}, {}, {{"_ptr", 0}, {"_handle", 8}}},
      {{compiler, "QCallModule"}, {}, {{"_ptr", 0}, {"_module", 8}}},
      {{compiler, "QCallAssembly"}, {}, {{"_ptr", 0}, {"_assembly", 8}}},
      {{"System", "String"}, {}, {{"_stringLength", 0}, {"_firstChar", 4}}},
      {{"System", "Delegate"}, {}, {{"_target", 0}, {"_methodBase", 8}, {"_methodPtr", 16}, {"_methodPtrAux", 24}}},
      {{"System", "MulticastDelegate"}, {}, {{"_invocationList", 32}, {"_invocationCount", 40}}},
      {{"System", "TypedReference"}, {}, {{"_value", 0}, {"_type", 8}}},
      {{"System", "GC"}, "NoGCRegionCallbackFinalizerWorkItem", {{"callback", 8}, {"abandoned", 17}}},
      {{"System", "Resolver"}, "CORINFO_EH_CLAUSE", {{"Flags", 0}, {"TryOffset", 4}, {"TryLength", 8},
                                                     {"HandlerOffset", 12}, {"HandlerLength", 16},
                                                     {"ClassTokenOrFilterOffset", 20}}},
      {{"System.Reflection", "ConstArray"}, {}, {{"m_length", 0}, {"m_constArray", 8}}},
      {{"System.Reflection", "NativeAssemblyNameParts"}, {}, {{"_pName", 0}, {"_major", 8}, {"_revision", 14},
                                                              {"_pCultureName", 16}, {"_pPublicKeyOrToken", 24},
                                                              {"_cbPublicKeyOrToken", 32}, {"_flags", 36}}},
      {{"System.Reflection.Emit", "ExceptionHandler"}, {}, {{"m_exceptionClass", 0}, {"m_tryStartOffset", 4},
                                                            {"m_tryEndOffset", 8}, {"m_filterOffset", 12},
                                                            {"m_handlerStartOffset", 16}, {"m_handlerEndOffset", 20},
                                                            {"m_kind", 24}}},
      {{"System.Runtime", "GCFrameRegistration"}, {}, {{"_pObjRefs", 16}, {"_numObjRefs", 24}, {"_maybeInterior", 28}}},
      {{interop, "ComWrappers"}, "ManagedObjectWrapper", {{"HolderHandle", 0}, {"RefCount", 8}, {"Flags", 16},
                                                          {"UserDefinedCount", 20}, {"UserDefined", 24},
                                                          {"Dispatches", 32}}},
      {{interop, "ComWrappers"}, "InternalComInterfaceDispatch", {{"_thisPtr", 0}, {"Vtables", 8}}},
      {{interop, "TypeMapLazyDictionary"}, "CallbackContext", {{"_currAssembly", 0}}},
      {{interop, "TypeMapLazyDictionary"}, "ProcessAttributesCallbackArg", {{"Utf8String1", 0}, {"Utf8String2", 8},
                                                                            {"StringLen1", 16}, {"StringLen2", 20}}},
      {{"System.StubHelpers", "MngdNativeArrayMarshaler"}, "MarshalerState", {{"m_vt", 36}}},
  };
  // clang-format on
  for (const Mirror& mirror : mirrors) check(world, mirror);
}

}  // namespace hunch::runtime
