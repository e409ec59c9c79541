#pragma once

#include <optional>
#include <unordered_map>

#include "runtime/names/name_table.h"

namespace hunch::vm {
class LoadContext;
class World;
}  // namespace hunch::vm

// Between a running program's types and methods and their stable names as text. Only what was read from files has one,
// and usually only in the default load context. A name does not say which context it is in.
namespace hunch::runtime {

class Namer {
 public:
  enum class Mode : uint8_t { Find, Add };

  enum class Reach : uint8_t { DefaultContext, AllContexts };

  // It must not outlive a context whose types it has seen.
  Namer(NameTable& names, Mode mode, Reach reach = Reach::DefaultContext) : names_(names), mode_(mode), reach_(reach) {}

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
  Reach reach_;
  std::unordered_map<vm::Type*, std::optional<NameId>> types_;
};

// Each returns null if the program has no such thing, or cannot load it now. What they return may be generic.
class NameResolver {
 public:
  // It looks among the assemblies that `context` has loaded, if that is given, and then in the default context.
  NameResolver(vm::World& world, const NameTable& names, vm::LoadContext* context = nullptr)
      : world_(world), names_(names), context_(context) {}

  vm::Type* find_type(NameId id);
  vm::Method* find_method(NameId id);

 private:
  vm::Type* load_type(const Name& name);
  vm::Method* load_method(const Name& name);
  template <typename Made>
  Made* make_from(Named base, const Name& name);

  vm::World& world_;
  const NameTable& names_;
  vm::LoadContext* context_;
  std::unordered_map<NameId, vm::Type*> types_;
};

}  // namespace hunch::runtime
