#pragma once

#include <span>
#include <string>
#include <vector>

#include "pack/trim/annotations.h"

namespace hunch::pack {

class Scanner;

// One thing that a variable may hold, as far as trimming cares.
struct Origin {
  enum class Kind : uint8_t {
    Unknown,  // `type` is its declared type, if that is known.
    Null,
    Integer,    // `number`.
    Text,       // `text`, or an AssemblyName made of it.
    Type,       // The Type object or the handle of `type`.
    Method,     // The MethodInfo or the handle of a method that is exposed.
    Annotated,  // A Type or a type's name whose members in `number` have been seen to by whoever supplied it.
  };

  Kind kind = Kind::Unknown;
  int64_t number = 0;
  vm::Type* type = nullptr;
  std::u16string_view text;

  bool operator==(const Origin&) const = default;
};

// All that it may hold. Empty until something is seen to reach it.
using Value = std::vector<Origin>;

Value unknown(vm::Type* declared = nullptr);
Value annotated(Members members, vm::Type* declared = nullptr);
Value type_value(vm::Type* type);

// Returns whether `into` changed. Integers become unknown, so that they count only within a block.
bool merge(Value& into, const Value& other);

// Follows Type objects and names through the calls of one method.
class ValueFlow {
 public:
  ValueFlow(Scanner& scanner, vm::Method* user) : scanner_(scanner), user_(user) {}

  // Exposes those members of each type that the value may be, and warns if it may be any other. `need` says who wants
  // them, and `name` narrows them to one name.
  void demand(const Value& value, Members wanted, Sink sink, std::string_view need, std::string_view name = {});

  // The same for each argument of a call, `this` included. Returns its result.
  Value call(vm::Method* callee, std::span<const Value> arguments);

  // For a method that will be called where the scan cannot see the arguments, as through a delegate.
  void let_escape(vm::Method* callee);

 private:
  void warn_if_unsafe(vm::Method* callee);
  std::optional<Value> call_known(vm::Method* callee, std::span<const Value> arguments);
  std::optional<Value> call_on_type(vm::Method* callee, std::span<const Value> arguments);
  std::optional<Value> load_types(const Value& names);
  void keep_in_any_assembly(const Value& names);
  void load_assemblies(const Value& names, vm::Method* loader);

  Scanner& scanner_;
  vm::Method* user_;
};

}  // namespace hunch::pack
