#include "runtime/api/boundary.h"

#include <algorithm>
#include <thread>

#include "base/check.h"
#include "vm/execution/abort.h"
#include "vm/loader/assembly.h"
#include "vm/loader/world.h"
#include "vm/managed_threads/thread_registry.h"
#include "vm/types/field.h"
#include "vm/types/method.h"
#include "vm/types/type.h"

namespace hunch::runtime::api {

Passage::Passage() {
  Gate& shared = gate();
  shared.call_count++;
  while (shared.is_closing) std::this_thread::yield();
}

Passage::~Passage() { gate().call_count--; }

Gate& gate() {
  static constinit Gate shared;
  return shared;
}

HunchStatus enter(FunctionRef<void(Call&)> body) noexcept {
  const Passage passage;
  Embedding* embedding = gate().embedding;
  try {
    if (embedding == nullptr) refuse(HUNCH_STALE_HANDLE, "there is no runtime");
    embedding->world.threads->attach();
  } catch (...) {
    return report_caught_exception(nullptr);
  }
  const vm::HostCall can_be_aborted;
  return serve(*embedding, body);
}

HunchStatus serve(Embedding& embedding, FunctionRef<void(Call&)> body) noexcept {
  const vm::ManagedScope managed;
  try {
    Call call(embedding);
    body(call);
    return HUNCH_OK;
  } catch (...) {
    return report_caught_exception(&embedding);
  }
}

std::chrono::steady_clock::time_point time_after(int64_t microseconds) {
  using namespace std::chrono;
  constexpr int64_t century = duration_cast<std::chrono::microseconds>(years(100)).count();
  if (microseconds > century) return steady_clock::time_point::max();
  return steady_clock::now() + std::chrono::microseconds(std::max<int64_t>(microseconds, 0));
}

void Call::check(HunchRuntime* runtime) const {
  if (reinterpret_cast<Handle>(runtime) != embedding.handle) find(runtime, HandleKind::Runtime, "runtime");
}

HandleTable::Entry Call::find(const void* handle, HandleKind kind, const char* name) const {
  const auto number = reinterpret_cast<Handle>(require(handle, name));
  if (kind_of(number) != kind)
    refuse_argument("`{}` is {}, and must be {}", name, name_of(kind_of(number)), name_of(kind));
  HandleTable::Entry entry;
  if (!embedding.handles.find(number, entry) || (entry.object == nullptr && kind != HandleKind::Weak)) {
    const bool is_owned = kind >= HandleKind::Object;
    refuse(HUNCH_STALE_HANDLE, "`{}` is stale: {}its runtime was destroyed", name,
           is_owned                      ? "it was released, or "
           : kind == HandleKind::Runtime ? ""
                                         : "its context was unloaded, or ");
  }
  return entry;
}

void* Call::resolve_record(const void* handle, HandleKind kind, const char* name) {
  const HandleTable::Entry entry = find(handle, kind, name);
  if (std::ranges::find(anchors_, entry.object) == anchors_.end()) {
    HUNCH_CHECK(anchor_count_ < anchors_.size());
    anchors_[anchor_count_++] = entry.object;
  }
  return entry.record;
}

vm::Assembly* Call::resolve(HunchAssembly* assembly, const char* name) {
  return static_cast<vm::Assembly*>(resolve_record(assembly, HandleKind::Assembly, name));
}

vm::Type* Call::resolve(HunchType* type, const char* name) {
  return static_cast<vm::Type*>(resolve_record(type, HandleKind::Type, name));
}

vm::Method* Call::resolve(HunchMethod* method, const char* name) {
  return static_cast<vm::Method*>(resolve_record(method, HandleKind::Method, name));
}

vm::Field* Call::resolve(HunchField* field, const char* name) {
  return static_cast<vm::Field*>(resolve_record(field, HandleKind::Field, name));
}

Property* Call::resolve(HunchProperty* property, const char* name) {
  return static_cast<Property*>(resolve_record(property, HandleKind::Property, name));
}

vm::Object* Call::resolve(HunchObject* object, const char* name) const {
  return find(object, HandleKind::Object, name).object;
}

vm::Object* Call::resolve_or_null(HunchObject* object, const char* name) const {
  return object != nullptr ? resolve(object, name) : nullptr;
}

HunchAssembly* Call::handle_of(vm::Assembly* assembly) const {
  if (assembly == nullptr) return nullptr;
  return reinterpret_cast<HunchAssembly*>(embedding.intern(HandleKind::Assembly, assembly, assembly->context()));
}

HunchType* Call::handle_of(vm::Type* type) const {
  if (type == nullptr) return nullptr;
  return reinterpret_cast<HunchType*>(embedding.intern(HandleKind::Type, type, type->context()));
}

HunchMethod* Call::handle_of(vm::Method* method) const {
  if (method == nullptr) return nullptr;
  return reinterpret_cast<HunchMethod*>(embedding.intern(HandleKind::Method, method, method->context()));
}

HunchField* Call::handle_of(vm::Field* field) const {
  if (field == nullptr) return nullptr;
  return reinterpret_cast<HunchField*>(embedding.intern(HandleKind::Field, field, field->owner()->context()));
}

HunchObject* Call::new_handle(vm::Object* object) const {
  if (object == nullptr) return nullptr;
  return reinterpret_cast<HunchObject*>(embedding.handles.add(HandleKind::Object, {object}, gc::HandleKind::Strong));
}

}  // namespace hunch::runtime::api
