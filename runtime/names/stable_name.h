#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <span>
#include <variant>

namespace hunch::vm {
class Method;
class Module;
class Type;
}  // namespace hunch::vm

// How a type or a method is named outside its process. A name is a tree of steps, each of which makes one thing from
// simpler ones, down to assemblies:
//
//   List<int>[]  =  Vector(TypeInstance(Type(CoreLib, List`1), Type(CoreLib, Int32)))
//
// This file alone knows those steps. An image stores them as they are, since its assemblies cannot have changed. A
// saved profile must outlive a rebuild, so `text_names.h` spells the two kinds of step that hold a row's number as
// text.
namespace hunch::runtime {

// Saved profiles hold these numbers.
enum class NameKind : uint8_t {
  Assembly = 0,      // A module, where every name ends.
  Namespace = 1,     // Only in text.
  Type = 2,          // A definition in a module. The number is its token.
  TypeInstance = 3,  // Of a definition, with arguments.
  Vector = 4,        // Of an element type, like the next three.
  Array = 5,         // The number is its rank.
  Pointer = 6,
  ByRef = 7,
  Method = 8,          // In an exact type. The number is its index there.
  MethodInstance = 9,  // Of a method, with arguments.
  Stub = 10,           // Of a method. The number is a vm::StubKind.
  Continuation = 11,   // Only in images. The class for an await in a method, with its fields. The number is its offset.
};

constexpr bool names_type(NameKind kind) {
  return (kind >= NameKind::Type && kind <= NameKind::ByRef) || kind == NameKind::Continuation;
}
constexpr bool names_method(NameKind kind) { return kind >= NameKind::Method && kind <= NameKind::Stub; }

using Named = std::variant<vm::Module*, vm::Type*, vm::Method*>;

struct NameStep {
  NameKind kind;
  Named base;
  uint32_t number = 0;
  std::span<vm::Type* const> arguments = {};
};

// The step that makes it. Nothing for a function pointer, a generic parameter or a dynamic method, which have no name.
std::optional<NameStep> last_step_of(vm::Type* type);
std::optional<NameStep> last_step_of(vm::Method* method);

// The reverse. It checks no constraints. It may load, and throws a Failure if it cannot.
Named take_step(const NameStep& step);

constexpr uint64_t mix_hash(uint64_t hash, uint64_t more) { return (std::rotl(hash, 23) ^ more) * 0x9E3779B97F4A7C15; }

// Of its whole name. That is the same in every process that has the same assemblies.
uint64_t hash_of_name(vm::Method* method);

}  // namespace hunch::runtime
