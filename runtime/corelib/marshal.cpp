#include <fmt/core.h>

#include "runtime/corelib/core_natives.h"
#include "runtime/natives/hresult.h"
#include "runtime/natives/qcall.h"
#include "vm/exceptions/exceptions.h"
#include "vm/execution/invoke.h"
#include "vm/failure.h"
#include "vm/interop/interop_services.h"
#include "vm/interop/native_layout.h"
#include "vm/interop/native_signature.h"
#include "vm/loader/library_version.h"
#include "vm/metadata/metadata.h"
#include "vm/objects/allocation.h"
#include "vm/objects/fields.h"
#include "vm/types/method.h"

namespace hunch::runtime {
namespace {

int32_t last_error() { return vm::Thread::current().last_pinvoke_error; }
void set_last_error(int32_t error) { vm::Thread::current().last_pinvoke_error = error; }

const vm::NativeLayout& require_layout(vm::Type* type) {
  try {
    if (vm::has_native_layout(type)) return vm::native_layout(type);
  } catch (const vm::Failure& failure) {
    if (failure.kind != vm::FailureKind::TypeLoad) throw;
  }
  vm::fail(vm::FailureKind::Argument,
           fmt::format(
               "Type '{}' cannot be marshaled as an unmanaged structure; no meaningful size or offset can be computed.",
               type->full_name()));
}

int32_t size_of(QCallTypeHandle type, Bool32 /*must_be_marshalable*/) {
  return static_cast<int32_t>(require_layout(type.type()).size);
}

intptr_t offset_of(vm::Field* field) {
  for (const vm::NativeField& placed : require_layout(field->owner()).fields) {
    if (placed.field == field) return placed.offset;
  }
  vm::fail(vm::FailureKind::Argument,
           fmt::format("Field passed in is not a marshaled member of the type '{}'.", field->owner()->full_name()),
           "fieldName");
}

void prelink(vm::Method* method) {
  if (!method->is_pinvoke() || method->is_qcall()) return;
  try {
    vm::pinvoke_signature(method);
  } catch (const vm::Failure& failure) {
    const bool is_about_field = failure.message.starts_with("Cannot marshal field");
    if (!is_about_field || vm::behavior_of(this_world()).prelink_checks_fields) throw;
  }
  vm::resolve_pinvoke(method);
}

const void* pointer_for_delegate(ObjectHandleOnStack delegate) {
  return this_world().interop->thunks.pointer_for(delegate.get());
}

void delegate_for_pointer(const void* pointer, QCallTypeHandle type, ObjectHandleOnStack result) {
  result.set(this_world().interop->thunks.delegate_for(pointer, type.type()));
}

void exception_for(uint32_t error, intptr_t /*error_info*/, ObjectHandleOnStack result) {
  vm::QualifiedName name = vm::split_type_name(exception_class_for(error));
  const bool is_obsolete = name.name == "ThreadStartException" || name.name == "InvalidOleVariantTypeException";
  if (is_obsolete && !vm::behavior_of(this_world()).maps_obsolete_hresults)
    name = {"System.Runtime.InteropServices", "COMException"};
  vm::Type* type = this_world().find_core_type(name.namespace_name, name.name);
  vm::Method* constructor = type->default_constructor();
  if (constructor == nullptr) return result.set(vm::create_exception({vm::FailureKind::MissingMethod, ".ctor"}));
  result.set(vm::new_object(type));
  vm::call(constructor, result.get());
  const uint32_t own_error = std::exchange(vm::field<uint32_t>(result.get(), "_HResult"), error);
  if (own_error == error) return;
  // COMException stands for every code that has no class, so its message says nothing about this one.
  auto* usual = vm::field<vm::String*>(result.get(), "_message");
  const bool has_class = usual != nullptr && name.name != "COMException";
  vm::String* message = vm::new_string(describe_hresult(error, has_class ? vm::to_utf8(usual) : ""));
  vm::set_field(result.get(), "_message", message);
}

}  // namespace

NativeList marshal_natives() {
  static const Native natives[] = {
      native<exception_for>("MarshalNative_GetExceptionForHR"),
      native<delegate_for_pointer>("MarshalNative_GetDelegateForFunctionPointerInternal"),
      native<pointer_for_delegate>("MarshalNative_GetFunctionPointerForDelegateInternal"),
      native<offset_of>("MarshalNative_OffsetOf"),
      native<prelink>("MarshalNative_Prelink"),
      native<size_of>("MarshalNative_SizeOfHelper"),
      leaf<last_error>("System.Runtime.InteropServices.Marshal::GetLastPInvokeError"),
      leaf<set_last_error>("System.Runtime.InteropServices.Marshal::SetLastPInvokeError"),
  };
  return natives;
}

}  // namespace hunch::runtime
