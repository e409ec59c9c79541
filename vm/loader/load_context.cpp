#include "vm/loader/load_context.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "vm/failure.h"
#include "vm/loader/assembly.h"
#include "vm/world.h"

namespace hunch::vm {
namespace {

std::string binding_key(const AssemblyName& name) {
  return fold_case(name.culture.empty() ? std::string(name.name) : fmt::format("{}/{}", name.name, name.culture));
}

// A later version stands in for an earlier one.
bool satisfies(const Assembly* assembly, const AssemblyName& request) {
  for (size_t i = 0; i < request.version.size() && request.version[i] != AssemblyName::unspecified; ++i) {
    const uint16_t found = assembly->identity().version[i];
    if (found != request.version[i]) return found > request.version[i];
  }
  return true;
}

Bytes build_id(Assembly& assembly) { return assembly.module()->metadata().version_id(); }

}  // namespace

std::string fold_case(std::string name) {
  for (char& c : name) {
    if (c >= 'A' && c <= 'Z') c += 'a' - 'A';
  }
  return name;
}

void fail_missing_assembly(const std::string& name) {
  fail(FailureKind::FileNotFound,
       fmt::format("Could not load file or assembly '{}'. The system cannot find the file specified.\n", name), name);
}

struct LoadContext::Bindings {
  std::vector<std::unique_ptr<Assembly>> owned;
  std::unordered_map<std::string, Assembly*> loaded;    // This context's own.
  std::unordered_map<std::string, Assembly*> borrowed;  // What the program supplied, maybe from another context.
};

LoadContext::LoadContext(World& world, uint32_t age)
    : world_(world), age_(age), bindings_(std::make_unique<Bindings>()) {}

LoadContext::~LoadContext() = default;

void* LoadContext::allocate(size_t size_in_bytes, size_t alignment) {
  const std::lock_guard lock(arena_mutex_);
  return arena_.allocate(size_in_bytes, alignment);
}

std::string_view LoadContext::copy_text(std::string_view text) {
  const std::lock_guard lock(arena_mutex_);
  return arena_.copy_text(text);
}

gc::ReferenceMap LoadContext::make_reference_map(std::span<const uint32_t> offsets) {
  const std::lock_guard lock(arena_mutex_);
  return {offsets, arena_};
}

Assembly* LoadContext::bind(const AssemblyName& name, Assembly* requester) {
  if (Assembly* assembly = try_bind(name, requester)) return assembly;
  fail_missing_assembly(name.full_name());
}

Assembly* LoadContext::bind(std::string_view simple_name) { return bind(AssemblyName{.name = simple_name}); }

Assembly* LoadContext::try_bind(const AssemblyName& name, Assembly* requester) {
  if (Assembly* assembly = find_known(name)) return assembly;
  if (world_.binder_hooks.resolve == nullptr) return world_.default_context().find_known(name);
  Assembly* assembly = world_.binder_hooks.resolve(*this, name, requester);
  if (assembly == nullptr) return nullptr;
  const std::lock_guard lock(bindings_mutex_);
  return bindings_->borrowed.emplace(binding_key(name), assembly).first->second;
}

Assembly* LoadContext::find_bound(const AssemblyName& name) const {
  const std::string key = binding_key(name);
  const std::lock_guard lock(bindings_mutex_);
  const auto loaded = bindings_->loaded.find(key);
  if (loaded != bindings_->loaded.end() && satisfies(loaded->second, name)) return loaded->second;
  const auto borrowed = bindings_->borrowed.find(key);
  return borrowed != bindings_->borrowed.end() ? borrowed->second : nullptr;
}

Assembly* LoadContext::find_known(const AssemblyName& name) {
  const Module* core_library = world_.core_library();
  if (core_library != nullptr && name.name == core_library->assembly()->name()) return core_library->assembly();
  if (Assembly* assembly = find_bound(name)) return assembly;
  if (this != &world_.default_context() || !name.culture.empty()) return nullptr;
  const std::string* path = world_.find_trusted_assembly(name.name);
  if (path == nullptr || find_bound({.name = name.name}) != nullptr) return nullptr;
  try {
    load_file(*path);
  } catch (Failure& failure) {
    if (failure.kind == FailureKind::FileNotFound) return nullptr;
    failure.message = fmt::format("Could not load file or assembly '{}': {}.", *path, failure.message);
    throw;
  }
  return find_bound(name);
}

Assembly* LoadContext::load_file(const std::string& path) {
  try {
    return load(PeFile::open(path));
  } catch (Failure& failure) {
    if (failure.subject.empty()) failure.subject = path;
    throw;
  }
}

Assembly* LoadContext::load(std::unique_ptr<PeFile> file) {
  auto assembly = std::make_unique<Assembly>(*this, std::move(file));
  Assembly* added = assembly.get();
  {
    const std::lock_guard lock(bindings_mutex_);
    const auto [place, is_new] = bindings_->loaded.emplace(binding_key(added->identity()), added);
    if (!is_new) {
      if (std::ranges::equal(build_id(*place->second), build_id(*added))) return place->second;
      fail(FailureKind::FileLoad, "Assembly with same name is already loaded", added->identity().full_name());
    }
    bindings_->owned.push_back(std::move(assembly));
  }
  if (world_.binder_hooks.loaded != nullptr) world_.binder_hooks.loaded(added);
  return added;
}

Assembly* LoadContext::adopt(std::unique_ptr<Assembly> assembly) {
  const std::lock_guard lock(bindings_mutex_);
  return bindings_->owned.emplace_back(std::move(assembly)).get();
}

std::vector<Assembly*> LoadContext::assemblies() const {
  const std::lock_guard lock(bindings_mutex_);
  std::vector<Assembly*> all;
  for (const auto& assembly : bindings_->owned) all.push_back(assembly.get());
  return all;
}

}  // namespace hunch::vm
