#pragma once

#include <span>
#include <unordered_set>

#include "runtime/inspection/value.h"
#include "runtime/inspection/watchdog.h"
#include "vm/metadata/byte_reader.h"
#include "vm/types/core_types.h"

namespace hunch::gc {
struct Handle;
}

namespace hunch::vm {
class Module;
class World;
}  // namespace hunch::vm

namespace hunch::runtime::inspection {

// Makes values, calls the program's methods, and keeps all the results alive until it is destroyed. One thread at a
// time may use it.
class Workspace {
 public:
  // Whether the user wrote the call, or it only serves to show something.
  enum class Demand : uint8_t { Explicit, Implicit };

  Workspace(vm::World& world, Watchdog& watchdog) : world(world), watchdog_(watchdog) {}
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  ~Workspace();

  vm::World& world;

  vm::Type* core(vm::CoreType id) const;

  Value zero(vm::Type* type);
  Value reference(vm::Type* type, vm::Object* object);
  Value text(std::u16string_view characters);
  Value from_bytes(vm::Type* type, vm::Bytes bytes);  // A string's are its characters.

  template <typename T>
  Value make(vm::CoreType id, T value) {
    return from_bytes(core(id), {reinterpret_cast<const uint8_t*>(&value), sizeof value});
  }

  // The value of a const, or the default of a parameter.
  Value constant(vm::Type* type, const vm::Module& module, vm::Token owner);

  Value copy(const Value& value);
  Value boxed(const Value& value, vm::Type* type);
  Value in_nullable(const Value& inner, vm::Type* nullable);

  // The same value under its real type, out of any box or Nullable. Null stays as it is.
  Value exact(const Value& value);

  // Where the fields of an object or a struct start, or an array's length.
  Value contents(const Value& value);
  Value field(const std::optional<Value>& owner, vm::Field* field);
  // Of an array, counting through all its dimensions, or of a span.
  static uint32_t length(const Value& sequence);
  static std::pair<int64_t, int64_t> bounds(const Value& sequence,
                                            uint32_t dimension);  // The first index, and how many.
  Value element(const Value& sequence, uint32_t index);

  // The arguments have the parameters' types. A virtual method is dispatched.
  Value call(vm::Method* method, std::span<const Value> arguments, Demand demand);
  Value read(const Place& place, Demand demand);
  static void store(const Value& variable, const Value& value);

 private:
  gc::Handle* keep(vm::Object* object);
  void run(vm::Method* method, Demand demand, FunctionRef<void()> body);

  Watchdog& watchdog_;
  std::vector<gc::Handle*> handles_;
  std::unordered_set<const vm::Method*> too_slow_;  // A list of a thousand such objects must not take that long again.
};

// "System.FormatException: its message". It runs no managed code.
std::string summarize_exception(vm::Object* exception);

// Calls `body`, and turns whatever the runtime or the program throws into an Error.
void explaining_failures(FunctionRef<void()> body);

}  // namespace hunch::runtime::inspection
