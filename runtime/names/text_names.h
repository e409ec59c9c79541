#pragma once

#include <optional>
#include <unordered_map>

#include "runtime/names/name_table.h"

namespace hunch::vm {
class World;
}  // namespace hunch::vm

// Between a running program's types and methods and their stable names as text. Only what the default load context has
// read from files has one.
namespace hunch::runtime {

class Namer {
 public:
  enum class Mode : uint8_t { Find, Add };

  Namer(NameTable& names, Mode mode) : names_(names), mode_(mode) {}

  std::optional<NameId> name_of(vm::Type* type) { return name_of(type, 0); }
  std::optional<NameId> name_of(vm::Method* method);

 private:
  std::optional<NameId> name_of(vm::Type* type, int depth);
  std::optional<NameId> spell(const NameStep& step, int depth);
  std::optional<NameId> spell_definition(vm::Type* type, int depth);
  std::optional<NameId> spell_definition(vm::Method* method);
  std::optional<NameId> combine(Name name, std::optional<NameId> base, std::span<vm::Type* const> arguments = {},
                                int depth = 0);
  std::optional<NameId> intern(Name name);

  NameTable& names_;
  Mode mode_;
  std::unordered_map<vm::Type*, std::optional<NameId>> types_;
};

// Each returns null if the program has no such thing, or cannot load it now. What they return may be generic.
class NameResolver {
 public:
  NameResolver(vm::World& world, const NameTable& names) : world_(world), names_(names) {}

  vm::Type* find_type(NameId id);
  vm::Method* find_method(NameId id);

 private:
  vm::Type* load_type(const Name& name);
  vm::Method* load_method(const Name& name);
  template <typename Made>
  Made* make_from(Named base, const Name& name);

  vm::World& world_;
  const NameTable& names_;
  std::unordered_map<NameId, vm::Type*> types_;
};

}  // namespace hunch::runtime
