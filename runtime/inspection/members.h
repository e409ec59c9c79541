#pragma once

#include "runtime/inspection/workspace.h"

// Types and their members by the names that the user types, whatever their access.
namespace hunch::runtime::inspection {

// A field, or else a property.
struct Member {
  std::string_view name;
  vm::Type* owner;
  vm::Token token;
  vm::Field* field = nullptr;
  vm::Method* getter = nullptr;
  vm::Method* setter = nullptr;

  bool is_static() const;
  bool is_public() const;
  bool is_indexer() const;
};

// The type, its base classes, and then with `with_interfaces` those too.
std::vector<vm::Type*> lineage_of(vm::Type* type, bool with_interfaces = false);

// Those that it declares itself, without what the compiler made up.
std::vector<Member> members_of(vm::Type* type);

std::optional<Member> find_member(vm::Type* type, std::string_view name);
Place place_of(Workspace& workspace, const std::optional<Value>& owner, const Member& member);

// A derived class's come first.
std::vector<vm::Method*> methods_named(vm::Type* type, std::string_view name);

// In the assemblies that are loaded, starting with those nearest to `user`, which may be null. Without a namespace, any
// will do. Null if there is none.
vm::Type* find_type(vm::World& world, vm::Type* user, std::string_view space, std::string_view name);

// The static methods by that name that are marked as extensions, in LINQ and in the module of `user`.
std::vector<vm::Method*> extensions_named(vm::World& world, vm::Type* user, std::string_view name);

// The arguments of an attribute of System.Diagnostics. Nothing if the row lacks it.
std::optional<vm::ByteReader> diagnostic_attribute(const vm::Type* owner, vm::Token row, std::string_view name);

}  // namespace hunch::runtime::inspection
