#include "runtime/symbols/symbol_store.h"

#include "base/result.h"
#include "runtime/symbols/find_symbols.h"
#include "vm/limits.h"
#include "vm/loader/class_library.h"
#include "vm/loader/load_context.h"
#include "vm/loader/module.h"
#include "vm/types/method.h"

namespace hunch::runtime {
namespace {

// Roslyn's names: <Main>b__0_1 is a lambda, <Main>g__Add|0_2 a local function, and <Run>d__3 a state machine.
std::string without_mangling(std::string_view name) {
  const size_t close = name.rfind('>');
  if (!name.starts_with('<') || close == std::string_view::npos) return std::string(name);
  const std::string outer(name.substr(1, close - 1));
  const std::string_view rest = name.substr(close + 1);
  if (rest.starts_with("g__")) return outer + '.' + std::string(rest.substr(3, rest.find('|') - 3));
  if (rest.starts_with("b__")) return outer + ".AnonymousMethod" + std::string(rest.substr(1));
  return std::string(name);
}

}  // namespace

const PortablePdb* SymbolStore::find(vm::Module& module) {
  if (module.builder() != nullptr || vm::is_of_class_library(module)) return nullptr;
  std::unique_lock lock(mutex_);
  const auto [entry, is_new] = known_.try_emplace(&module);
  if (!is_new) return entry->second.get();
  entry->second = read(module);
  const PortablePdb* pdb = entry->second.get();
  if (pdb != nullptr) listener_.found(module, *pdb);
  lock.unlock();
  module.context().on_unload([this, &module] {
    const std::lock_guard held(mutex_);
    listener_.unloads(module);
    known_.erase(&module);
  });
  return pdb;
}

std::unique_ptr<PortablePdb> SymbolStore::read(vm::Module& module) const {
  try {
    std::vector<uint8_t> bytes = find_symbols(module.file());
    if (bytes.empty()) return nullptr;
    auto pdb = std::make_unique<PortablePdb>(std::move(bytes));
    if (pdb->methods().size() <= module.metadata().row_count(vm::Table::MethodDef)) return pdb;
    listener_.is_unreadable(module, "they are those of another assembly");
  } catch (const vm::Failure& failure) {
    listener_.is_unreadable(module, failure.message);
  } catch (const Error& error) {
    listener_.is_unreadable(module, error.reason);
  }
  return nullptr;
}

const MethodSymbols* SymbolStore::find(vm::Method* method) {
  method = method->source();
  const PortablePdb* pdb = method->kind() == vm::MethodKind::Defined ? find(*method->module()) : nullptr;
  return pdb != nullptr ? pdb->find(method->token()) : nullptr;
}

std::string source_name(const vm::Module& module, vm::Token method) {
  const vm::Metadata& metadata = module.metadata();
  std::string_view own_name = metadata.get(vm::column::method_def_name, method);
  vm::Token type = metadata.list_owner(vm::column::type_def_methods, method);
  if (const std::string_view owner = metadata.type_name(type).name; own_name == "MoveNext" && owner.starts_with('<')) {
    if (const size_t close = owner.rfind(">d"); close != std::string_view::npos) own_name = owner.substr(1, close - 1);
  }
  std::string name = without_mangling(own_name);
  for (uint32_t depth = 0; type != 0 && depth < vm::limits::generic_depth; depth++) {
    const auto [space, simple] = metadata.type_name(type);
    type = metadata.enclosing_type(type);
    if (type == 0 || !simple.starts_with('<')) name.insert(0, std::string(simple.substr(0, simple.rfind('`'))) + '.');
    if (!space.empty()) name.insert(0, std::string(space) + '.');
  }
  return name;
}

}  // namespace hunch::runtime
