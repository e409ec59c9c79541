#pragma once

#include <cstdint>
#include <string>

#include "runtime/events/event.h"

namespace hunch::vm {
class Assembly;
class Method;
}  // namespace hunch::vm

namespace hunch::runtime {

// A module as events know it: by its file, or its name if it has none. So the id outlives the module.
struct ModuleName {
  static ModuleName of(vm::Assembly& assembly);

  uint64_t id() const { return std::hash<std::string>()(path); }
  Payload load_event() const;

  std::string path;

  auto operator<=>(const ModuleName&) const = default;
};

Payload assembly_load_event(vm::Assembly& assembly);

// A method as events spell it.
struct MethodName {
  // Runs no managed code.
  static MethodName of(vm::Method* method);

  // `flags` are added to those that the name implies.
  Payload load_event(uint64_t id, uint64_t address, uint32_t size_in_bytes, uint32_t flags = 0) const;

  ModuleName module;
  std::string owner;      // System.Collections.Generic.List`1[System.Int32]
  std::string name;       // ConvertAll<string>
  std::string signature;  // void  (int, string). Readers show it from its bracket on.
  std::string brief;      // List<int>.ConvertAll<string>
  uint32_t token;
  bool is_dynamic;

  auto operator<=>(const MethodName&) const = default;
};

}  // namespace hunch::runtime
