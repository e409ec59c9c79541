#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <unordered_map>

#include "runtime/symbols/portable_pdb.h"

namespace hunch::vm {
class Method;
class Module;
}  // namespace hunch::vm

namespace hunch::runtime {

// The PDB of each module that has one, read when it is first asked for and kept until the module unloads. Any thread,
// in either mode, that keeps the module loaded.
class SymbolStore {
 public:
  // These run under the store's lock, so they must not wait for a collection.
  struct Listener {
    std::function<void(vm::Module& module, const PortablePdb& pdb)> found;  // Before any other thread can see it.
    std::function<void(vm::Module& module, const std::string& reason)> is_unreadable;
    std::function<void(vm::Module& module)> unloads;
  };

  explicit SymbolStore(Listener listener) : listener_(std::move(listener)) {}

  const PortablePdb* find(vm::Module& module);
  const MethodSymbols* find(vm::Method* method);  // Null if it has no statements.

 private:
  std::unique_ptr<PortablePdb> read(vm::Module& module) const;

  const Listener listener_;
  std::mutex mutex_;
  std::unordered_map<const vm::Module*, std::unique_ptr<PortablePdb>> known_;
};

// What the programmer calls a method: "Space.Outer.Inner.Method". A state machine's MoveNext has the name of the method
// that it stands for, and a local function or a lambda follows the method around it.
std::string source_name(const vm::Module& module, vm::Token method);

}  // namespace hunch::runtime
