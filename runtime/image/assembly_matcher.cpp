#include "runtime/image/assembly_matcher.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/result.h"
#include "vm/failure.h"
#include "vm/loader/assembly.h"
#include "vm/loader/load_context.h"
#include "vm/loader/world.h"

namespace hunch::runtime {

std::vector<vm::Module*> copies_of(vm::World& world, std::string_view name) {
  std::vector<vm::Module*> copies;
  for (vm::Assembly* assembly : world.loaded_assemblies()) {
    if (&assembly->context() != &world.default_context() && assembly->name() == name)
      copies.push_back(assembly->module());
  }
  return copies;
}

AssemblyMatcher::AssemblyMatcher(vm::World& world, FileHashes& hashes, ImageFile& image)
    : world_(world),
      hashes_(hashes),
      image_(image),
      records_(image[image.tables().assemblies]),
      slots_(records_.size()) {
  hashes.learn(image[image.tables().files]);
}

std::string_view AssemblyMatcher::name_of(AssemblyId id) {
  const std::span<const char> name = image_[records_[id].name];
  return {name.data(), name.size()};
}

bool AssemblyMatcher::has_contents(AssemblyId id, const vm::PeFile& file) {
  return file.contents().size() == records_[id].size_in_bytes && hashes_.hash_of(file) == records_[id].hash;
}

bool AssemblyMatcher::identify(AssemblyId id) {
  if (slots_[id].module != nullptr) return true;
  if (slots_[id].has_changed) return false;
  return records_[id].copy == 0 ? identify_by_name(id) : identify_in_other_context(id);
}

bool AssemblyMatcher::identify_by_name(AssemblyId id) {
  Slot& slot = slots_[id];
  vm::LoadContext& context = world_.default_context();
  vm::Assembly* loaded = context.find_bound({name_of(id)});
  if (loaded != nullptr) {
    slot.file = &loaded->module()->file();
  } else if (slot.file == nullptr) {
    const std::string* path = world_.find_trusted_assembly(name_of(id));
    if (path == nullptr) return false;
    try {
      slot.file = &context.open_ahead(*path);
    } catch (const vm::Failure&) {
      return false;
    }
  }
  if (!has_contents(id, *slot.file)) {
    has_found_change_ = slot.has_changed = true;
    return false;
  }
  if (loaded != nullptr) slot.module = loaded->module();
  return true;
}

// One file may be loaded into several contexts, and code tells their types apart, so no two slots share a module.
bool AssemblyMatcher::identify_in_other_context(AssemblyId id) {
  const std::vector<vm::Module*> copies = copies_of(world_, name_of(id));
  if (records_[id].copy > copies.size()) return false;
  vm::Module* module = copies[records_[id].copy - 1];
  if (std::ranges::any_of(slots_, [&](const Slot& slot) { return slot.module == module; })) return false;
  if (!has_contents(id, module->file())) {
    has_found_change_ = slots_[id].has_changed = true;
    return false;
  }
  slots_[id].module = module;
  return true;
}

bool AssemblyMatcher::holds(AssemblyId from, const ReferenceRecord& reference) {
  vm::Module* module = slots_[from].module;
  vm::Assembly* bound = module != nullptr ? module->known_assembly(reference.token) : nullptr;
  if (!identify(reference.target)) return false;
  return bound != nullptr ? bound->module() == slots_[reference.target].module : reference.is_foreseeable != 0;
}

bool AssemblyMatcher::verify(AssemblyId root, uint32_t reference_count) {
  const std::lock_guard lock(mutex_);
  std::vector<AssemblyId> reached = {root};
  std::vector<bool> is_reached(slots_.size());
  is_reached[root] = true;
  uint32_t limit = UINT32_MAX;
  for (size_t next = 0; next < reached.size(); next++) {
    const AssemblyId id = reached[next];
    Slot& slot = slots_[id];
    if (slot.count_limit > reference_count) {
      limit = std::min<uint32_t>(limit, slot.count_limit);
      continue;
    }
    if (!identify(id)) return false;
    const std::span<const ReferenceRecord> references = image_[records_[id].references];
    for (uint32_t i = 0; i < references.size(); i++) {
      const ReferenceRecord& reference = references[i];
      if (reference.order >= reference_count) {
        limit = std::min(limit, reference.order + 1);
        break;
      }
      if (i >= slot.verified_references && !holds(id, reference)) return false;
      slot.verified_references = std::max(slot.verified_references, i + 1);
      if (!is_reached[reference.target]) reached.push_back(reference.target);
      is_reached[reference.target] = true;
    }
  }
  for (const AssemblyId id : reached) slots_[id].count_limit = std::max<uint32_t>(slots_[id].count_limit, limit);
  return true;
}

vm::Module* AssemblyMatcher::find_loaded(AssemblyId id) {
  const Slot& slot = slots_[id];
  if (vm::Module* module = slot.module) return module;
  const std::lock_guard lock(mutex_);
  const bool is_yet_to_load = records_[id].copy == 0 && world_.default_context().find_bound({name_of(id)}) == nullptr;
  return !is_yet_to_load && identify(id) ? slot.module.load() : nullptr;
}

vm::Module* AssemblyMatcher::load(AssemblyId id) {
  if (vm::Module* module = find_loaded(id)) return module;
  if (has({&id, 1})) world_.default_context().find_known({name_of(id)});
  if (vm::Module* module = find_loaded(id)) return module;
  vm::fail(vm::FailureKind::FileLoad, fmt::format("{} is not the assembly that was compiled", name_of(id)));
}

void AssemblyMatcher::require_all() {
  const std::lock_guard lock(mutex_);
  for (AssemblyId id = 0; id < slots_.size(); id++) {
    if (identify(id)) continue;
    throw Error{slots_[id].has_changed ? fmt::format("{} has changed", slots_[id].file->path())
                                       : fmt::format("it needs the assembly {}", name_of(id))};
  }
}

}  // namespace hunch::runtime
