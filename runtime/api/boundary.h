#pragma once

// Where the host's calls come in. Each function of the C API is `return enter([&](Call& call) { ... });`, whose body
// runs on an attached thread in managed mode and gives up by throwing. Nothing that it throws gets past here.

#include <array>
#include <atomic>
#include <chrono>
#include <cstddef>

#include "base/function_ref.h"
#include "runtime/api/embedding.h"
#include "runtime/api/refusal.h"
#include "vm/objects/root.h"

namespace hunch::vm {
class Assembly;
class Field;
}  // namespace hunch::vm

namespace hunch::runtime::api {

// The way to the process's one runtime. A caller counts itself in and then reads `embedding`; whoever destroys it
// sets `is_closing` and then reads the count. So one of them sees the other.
struct Gate {
  std::mutex mutex;  // Held while a runtime is made or destroyed.
  std::atomic<Embedding*> embedding = nullptr;
  std::atomic<bool> is_closing = false;
  std::atomic<size_t> call_count = 0;
};
Gate& gate();

// Keeps the runtime from being destroyed.
class Passage {
 public:
  Passage();
  Passage(const Passage&) = delete;
  Passage& operator=(const Passage&) = delete;
  ~Passage();
};

// One call from the host. It turns handles into what they stand for and back, and refuses those that are bad.
// A type or a member that it has resolved stays loaded until the call ends. An object is the caller's to root.
class Call {
 public:
  explicit Call(Embedding& embedding) : embedding(embedding), world(embedding.world) {}

  Embedding& embedding;
  vm::World& world;

  // `name` is the parameter's, for messages.
  void check(HunchRuntime* runtime) const;
  vm::Assembly* resolve(HunchAssembly* assembly, const char* name = "assembly");
  vm::Type* resolve(HunchType* type, const char* name = "type");
  vm::Method* resolve(HunchMethod* method, const char* name = "method");
  vm::Field* resolve(HunchField* field, const char* name = "field");
  Property* resolve(HunchProperty* property, const char* name = "property");
  vm::Object* resolve(HunchObject* object, const char* name) const;
  vm::Object* resolve_or_null(HunchObject* object, const char* name) const;
  HandleTable::Entry find(const void* handle, HandleKind kind, const char* name) const;

  // Null gives null.
  HunchAssembly* handle_of(vm::Assembly* assembly) const;
  HunchType* handle_of(vm::Type* type) const;
  HunchMethod* handle_of(vm::Method* method) const;
  HunchField* handle_of(vm::Field* field) const;
  HunchObject* new_handle(vm::Object* object) const;

  // The `Description` that `make` returns for that handle, made once.
  template <typename Description, typename Make>
  const Description* describe(const void* handle, const Make& make) const {
    const auto make_shared = [&]() -> std::shared_ptr<const void> {
      auto description = std::make_shared<Description>();
      make(*description);
      return description;
    };
    return static_cast<const Description*>(
        embedding.handles.description(reinterpret_cast<Handle>(handle), make_shared));
  }

 private:
  void* resolve_record(const void* handle, HandleKind kind, const char* name);

  std::array<vm::Object*, 4> anchors_{};
  size_t anchor_count_ = 0;
  const vm::RootedReferences rooted_anchors_{anchors_};
};

HunchStatus enter(FunctionRef<void(Call&)> body) noexcept;

// The same for the body of a host function that is the library's own. Its caller is C#, so it is no call from the host.
HunchStatus serve(Embedding& embedding, FunctionRef<void(Call&)> body) noexcept;

// For any number that a host may give.
std::chrono::steady_clock::time_point time_after(int64_t microseconds);

// Records the C++ exception being handled as the calling thread's last error, and returns its status. The thread is
// in managed mode, unless `embedding` is null.
HunchStatus report_caught_exception(Embedding* embedding) noexcept;

// Likewise for the thread's pending exception, which it clears.
HunchStatus report_pending_exception(Embedding& embedding) noexcept;

// Throws the calling thread's last error again, as a PendingException or a Failure. `status` is what a host function
// returned, so there may be no such error. Managed mode.
[[noreturn]] void rethrow_last_error(Embedding& embedding, HunchStatus status);

// For a status that a callback returns: the calling thread's last error if it has had that one since it last forgot,
// and otherwise the status's name.
void forget_last_status();
std::string describe_status(HunchStatus status);

// Releases the exceptions that threads have not taken. Returns whether there were any. Managed mode.
bool drop_untaken_exceptions(Embedding& embedding);

}  // namespace hunch::runtime::api
