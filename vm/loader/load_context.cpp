#include "vm/loader/load_context.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <unordered_map>

#include "base/text.h"
#include "gc/annex_table.h"
#include "gc/heap.h"
#include "vm/failure.h"
#include "vm/loader/assembly.h"
#include "vm/loader/library_version.h"
#include "vm/loader/loading_ban.h"
#include "vm/loader/second_copy.h"
#include "vm/loader/unload_cleanups.h"
#include "vm/loader/world.h"
#include "vm/threads/thread.h"
#include "vm/types/type.h"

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

bool is_for_x64(const PeFile& file) {
  constexpr uint16_t machine_x64 = 0x8664;
  return file.machine() == machine_x64;
}

bool is_reference_assembly(Assembly& assembly) {
  // One with precompiled code never is, which spares the class library's the search.
  constexpr uint32_t is_library_image = 0x4;
  return (assembly.module()->file().runtime_flags() & is_library_image) == 0 &&
         assembly.has_attribute("System.Runtime.CompilerServices", "ReferenceAssemblyAttribute");
}

Bytes build_id(Assembly& assembly) { return assembly.module()->metadata().version_id(); }

Arena::Placement placement_for(Lifetime lifetime, uint64_t context_number) {
  if (context_number == 0) return Arena::Placement::LargeAndLow;  // The default context.
  const bool is_dynamic = lifetime == Lifetime::OfDynamicAssembly || lifetime == Lifetime::OfDynamicMethod;
  return is_dynamic ? Arena::Placement::Small : Arena::Placement::PreferLow;
}

}  // namespace

std::string fold_case(std::string name) {
  if (std::ranges::any_of(name, [](unsigned char c) { return c >= 0x80; })) name = in_upper_case(name);
  return in_lower_case(std::move(name));
}

void fail_missing_assembly(const std::string& name) {
  fail(FailureKind::FileNotFound,
       fmt::format("Could not load file or assembly '{}'. The system cannot find the file specified.\n", name), name);
}

struct LoadContext::Bindings {
  std::mutex mutex;
  std::vector<std::unique_ptr<Assembly>> owned;
  std::unordered_map<std::string, Assembly*> loaded;    // This context's own.
  std::unordered_map<std::string, Assembly*> resolved;  // Those of them that the program gave for another full name.
  std::unordered_map<std::string, std::shared_ptr<const PeFile>> opened_ahead;  // By path.
  std::multimap<const Field*, void*> spare_thread_statics;
};

LoadContext::LoadContext(World& world, Lifetime lifetime, LoadContext* binder)
    : world_(world),
      lifetime_(lifetime),
      number_(world.allocate_context_number()),
      binder_(binder != nullptr ? *binder : *this),
      arena_(placement_for(lifetime, number_)) {
  keep_alive(binder_);
}

LoadContext::~LoadContext() {
  for (const void* start : claimed_) world_.heap->annexes().remove(start);
}

void LoadContext::claim(const void* start, size_t size_in_bytes) {
  claimed_.push_back(start);
  world_.heap->annexes().add(*this, start, size_in_bytes);
}

void LoadContext::claim_newest_chunk() {
  if (!is_collectible()) return;
  const std::span<const char> chunk = arena_.newest_chunk();
  if (std::exchange(claimed_chunk_, chunk.data()) != chunk.data()) claim(chunk.data(), chunk.size());
}

void* LoadContext::allocate(size_t size_in_bytes, size_t alignment) {
  const std::lock_guard lock(arena_mutex_);
  void* memory = arena_.allocate(size_in_bytes, alignment);
  claim_newest_chunk();
  return memory;
}

std::string_view LoadContext::copy_text(std::string_view text) {
  char* characters = static_cast<char*>(allocate(text.size() + 1, 1));
  return {characters, text.copy(characters, text.size())};
}

gc::ReferenceMap LoadContext::make_reference_map(std::span<const uint32_t> offsets) {
  const std::lock_guard lock(arena_mutex_);
  const gc::ReferenceMap map(offsets, arena_);
  claim_newest_chunk();
  return map;
}

bool LoadContext::keeps(const LoadContext& other) const {
  if (!other.is_collectible() || &other == this || other.is_kept_for_good_) return true;
  for (const Dependency* link = dependencies_; link != nullptr; link = link->next) {
    if (link->context == &other) return true;
  }
  return false;
}

void LoadContext::keep_alive(LoadContext& other) {
  if (keeps(other)) return;
  if (!is_collectible()) {
    ++other.holds;
    other.is_kept_for_good_ = true;
    return;
  }
  auto* link = make<Dependency>(dependencies_.load(), &other);
  while (!dependencies_.compare_exchange_weak(link->next, link)) {
  }
}

bool LoadContext::can_afford_to_keep(const LoadContext& other) const {
  if (keeps(other)) return true;
  if (other.lifetime_ != Lifetime::OfDynamicMethod || other.is_dead()) return false;
  for (const Dependency* link = other.dependencies_; link != nullptr; link = link->next) {
    if (!keeps(*link->context)) return false;
  }
  return true;
}

void LoadContext::on_unload(std::function<void()> cleanup, const LoadContext* holder) {
  if (is_collectible() && holder != this) world_.unload_cleanups().add({this, holder, std::move(cleanup)});
}

void LoadContext::add_root(void* address, gc::ReferenceMap references, const Field* field) {
  if (references.empty()) return;
  StaticRoots& roots = is_collectible() ? roots_ : world_.default_context().roots_;
  roots.add(make<StaticRoot>(nullptr, static_cast<uint8_t*>(address), references, field));
}

Object** LoadContext::allocate_root() {
  auto** slot = make<Object*>();
  add_root(static_cast<void*>(slot), gc::ReferenceMap::single_reference());
  return slot;
}

void LoadContext::visit_roots(gc::RootVisitor& visitor) {
  if (is_dead()) return;
  roots_.for_each_reference(
      [&](Object** slot, const StaticRoot&) { visitor.visit_reference(static_cast<void*>(slot)); });
  for (const Dependency* link = dependencies_; link != nullptr; link = link->next)
    visitor.visit_address(link->context->anchor_);
}

void* LoadContext::take_spare_thread_static(const Field* field) {
  const std::lock_guard lock(bindings_->mutex);
  const auto spare = bindings_->spare_thread_statics.extract(field);
  return spare ? spare.mapped() : nullptr;
}

void LoadContext::add_spare_thread_static(const Field* field, void* address) {
  const std::lock_guard lock(bindings_->mutex);
  bindings_->spare_thread_statics.emplace(field, address);
}

Assembly* LoadContext::bind(const AssemblyName& name, Assembly* requester) {
  if (Assembly* assembly = binder_.resolve(name, requester)) return assembly;
  fail_missing_assembly(name.full_name());
}

Assembly* LoadContext::bind(std::string_view simple_name) { return bind(AssemblyName{.name = simple_name}); }

Assembly* LoadContext::try_bind(const AssemblyName& name, Assembly* requester) {
  try {
    return binder_.resolve(name, requester);
  } catch (const ReportedMissing&) {
    const ManagedScope managed;
    take_pending_exception();
    return nullptr;
  }
}

Assembly* LoadContext::resolve(const AssemblyName& name, Assembly* requester) {
  if (Assembly* assembly = find_known(name)) return assembly;
  if (world_.binder_hooks.resolve == nullptr) return world_.default_context().find_known(name);
  Assembly* assembly = world_.binder_hooks.resolve(*this, name, requester);
  if (assembly == nullptr) return nullptr;
  keep_alive(assembly->context());
  if (&assembly->context().binder() != this) return assembly;
  const std::lock_guard lock(bindings_->mutex);
  return bindings_->resolved.emplace(name.full_name(), assembly).first->second;
}

Assembly* LoadContext::find_bound(const AssemblyName& name) const {
  const std::string key = binding_key(name);
  const std::lock_guard lock(bindings_->mutex);
  const auto loaded = bindings_->loaded.find(key);
  if (loaded != bindings_->loaded.end() && satisfies(loaded->second, name)) return loaded->second;
  if (bindings_->resolved.empty()) return nullptr;
  const auto resolved = bindings_->resolved.find(name.full_name());
  return resolved != bindings_->resolved.end() ? resolved->second : nullptr;
}

Assembly* LoadContext::find_known(const AssemblyName& name) {
  const Module* core_library = world_.core_library();
  if (core_library != nullptr && name.name == core_library->assembly()->name()) return core_library->assembly();
  if (name.processor() == AssemblyName::Processor::X86) return nullptr;
  if (name.is_for_windows_runtime() && !behavior_of(world_).ignores_content_type) return nullptr;
  if (Assembly* assembly = find_bound(name)) return assembly;
  if (this != &world_.default_context()) return nullptr;
  const std::string* path = world_.find_trusted_assembly(binding_key(name));
  if (path == nullptr) return nullptr;
  // What is there may be too old, or another thread may have loaded it just now.
  if (find_bound({.name = name.name, .culture = name.culture}) != nullptr) return find_bound(name);
  if (world_.binder_hooks.will_load != nullptr) world_.binder_hooks.will_load(world_);
  try {
    if (name.processor() == AssemblyName::Processor::X64 && !is_for_x64(*PeFile::open(*path))) return nullptr;
    load_file(*path);
  } catch (Failure& failure) {
    if (failure.kind == FailureKind::FileNotFound) return nullptr;
    failure.message = fmt::format("Could not load file or assembly '{}': {}.", *path, failure.message);
    throw;
  }
  return find_bound(name);
}

std::shared_ptr<const PeFile> LoadContext::open(const std::string& path, bool keeps) {
  std::unique_lock lock(bindings_->mutex);
  auto& files = bindings_->opened_ahead;
  if (const auto known = files.find(path); known != files.end()) return known->second;
  lock.unlock();
  std::shared_ptr<const PeFile> file = PeFile::open(path);
  if (!keeps) return file;
  lock.lock();
  return files.emplace(path, std::move(file)).first->second;
}

const PeFile& LoadContext::open_ahead(const std::string& path) { return *open(path, true); }

Assembly* LoadContext::load_file(const std::string& path) {
  LoadingBan::check();
  try {
    return load(open(path, false));
  } catch (Failure& failure) {
    if (failure.subject.empty()) failure.subject = path;
    throw;
  }
}

Assembly* LoadContext::load(std::shared_ptr<const PeFile> file) {
  auto assembly = std::make_unique<Assembly>(*this, std::move(file));
  Assembly* added = assembly.get();
  if (is_reference_assembly(*added)) {
    throw ReferenceAssemblyFailure{{FailureKind::BadImageFormat, "a reference assembly cannot be loaded for execution",
                                    added->identity().full_name()}};
  }
  // There is one System.Object, whatever the context.
  const Module* core_library = world_.core_library();
  if (core_library != nullptr && this != &core_library->context() && added->name() == core_library->assembly()->name())
    fail_missing_assembly(added->identity().full_name());
  {
    const std::lock_guard lock(bindings_->mutex);
    const auto [place, is_new] = bindings_->loaded.emplace(binding_key(added->identity()), added);
    if (!is_new) {
      if (std::ranges::equal(build_id(*place->second), build_id(*added))) return place->second;
      fail(FailureKind::FileLoad, describe_second_copy(added->identity(), *place->second));
    }
    bindings_->owned.push_back(std::move(assembly));
  }
  if (is_collectible()) {
    // A span may point at a field's initial data.
    const Bytes image = added->module()->file().contents();
    const std::lock_guard lock(arena_mutex_);
    claim(image.data(), image.size());
  }
  if (world_.binder_hooks.loaded != nullptr) world_.binder_hooks.loaded(added);
  return added;
}

Assembly* LoadContext::adopt(std::unique_ptr<Assembly> assembly) {
  Assembly* added = assembly.get();
  {
    const std::lock_guard lock(bindings_->mutex);
    bindings_->owned.push_back(std::move(assembly));
  }
  if (world_.binder_hooks.loaded != nullptr) world_.binder_hooks.loaded(added);
  return added;
}

std::vector<Assembly*> LoadContext::assemblies() const {
  if (bindings_.if_made() == nullptr) return {};
  const std::lock_guard lock(bindings_->mutex);
  std::vector<Assembly*> all;
  for (const auto& assembly : bindings_->owned) all.push_back(assembly.get());
  return all;
}

}  // namespace hunch::vm
