#include "runtime/image/assembly_table.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "runtime/image/assembly_matcher.h"
#include "vm/failure.h"
#include "vm/loader/assembly.h"
#include "vm/loader/load_context.h"
#include "vm/loader/reference_log.h"
#include "vm/loader/world.h"

namespace hunch::runtime {
namespace {

bool is_in_default_context(const vm::Module* module) {
  return &module->context() == &module->world().default_context();
}

uint32_t copy_number_of(vm::Module* module) {
  if (is_in_default_context(module)) return 0;
  const std::vector<vm::Module*> copies = copies_of(module->world(), module->assembly()->name());
  return std::ranges::find(copies, module) - copies.begin() + 1;
}

bool is_foreseeable(const vm::ReferenceLog::Entry& entry) {
  const vm::AssemblyName name = vm::AssemblyName::read(entry.from->metadata(), entry.reference);
  return is_in_default_context(entry.from) && name.processor() <= vm::AssemblyName::Processor::Portable &&
         !name.is_for_windows_runtime() && entry.from->context().find_bound(name) == entry.to->assembly();
}

}  // namespace

void refuse_to_save(std::string_view what) {
  vm::fail(vm::FailureKind::NotSupported, "an image cannot hold " + std::string(what));
}

std::optional<AssemblyId> AssemblyTable::try_id_of(vm::Module* module) {
  const auto [known, is_new] = ids_.try_emplace(module);
  if (!is_new || !module->is_permanent_file() || !module->assembly()->identity().culture.empty()) return known->second;
  if (const std::optional<uint64_t> hash = hashes_.hash_of(module->file())) {
    entries_.push_back({module, *hash});
    known->second = entries_.size() - 1;
  }
  return known->second;
}

AssemblyId AssemblyTable::id_of(vm::Module* module) {
  const std::optional<AssemblyId> id = try_id_of(module);
  if (!id) refuse_to_save("code of an assembly that is collectible or has no file");
  return *id;
}

AssemblyTable::SetId AssemblyTable::intern(std::vector<AssemblyId> members) {
  const auto [known, is_new] = set_ids_.try_emplace(members, sets_.size());
  if (is_new) sets_.push_back(std::move(members));
  return known->second;
}

AssemblyTable::SetId AssemblyTable::unite_others(SetId a, SetId b) {
  SetId& both = unions_[uint64_t{a} << 32 | b];
  if (both != 0) return both;
  std::vector<AssemblyId> members;
  std::ranges::set_union(sets_[a], sets_[b], std::back_inserter(members));
  return both = intern(std::move(members));
}

// Returns false if the reference must wait.
bool AssemblyTable::follow(uint32_t order) {
  const vm::ReferenceLog::Entry entry = world_.reference_log()[order];
  const auto known = ids_.find(entry.from);
  const std::optional<AssemblyId> from = known != ids_.end() ? known->second : std::nullopt;
  if (!from) return false;
  if (const std::optional<AssemblyId> to = try_id_of(entry.to)) {
    entries_[*from].references.push_back({order, entry.reference, *to, is_foreseeable(entry) ? 1U : 0U});
  } else {
    entries_[*from].reaches_unknown = true;
  }
  return true;
}

void AssemblyTable::spread_unknowns() {
  const auto leads_there = [&](const ReferenceRecord& reference) { return entries_[reference.target].reaches_unknown; };
  for (bool has_spread = true; std::exchange(has_spread, false);) {
    for (Entry& entry : entries_) {
      if (!entry.reaches_unknown && std::ranges::any_of(entry.references, leads_there))
        has_spread = entry.reaches_unknown = true;
    }
  }
}

void AssemblyTable::close_over(SetId set, uint32_t reference_count) {
  if (seen_reference_count_ < reference_count || closed_entry_count_ < entries_.size()) {
    while (seen_reference_count_ < reference_count) unfollowed_.push_back(seen_reference_count_++);
    do {
      closed_entry_count_ = entries_.size();
      std::erase_if(unfollowed_, [&](uint32_t order) { return follow(order); });
    } while (closed_entry_count_ < entries_.size());
    spread_unknowns();
  }
  if (std::ranges::any_of(sets_[set], [&](AssemblyId id) { return entries_[id].reaches_unknown; }))
    refuse_to_save("code that may rest on an assembly with no file");
}

bool AssemblyTable::has_file_changed_in_place() const {
  return std::ranges::any_of(entries_, [](const Entry& entry) { return is_changed_in_place(entry.module->file()); });
}

FileSpan<AssemblyRecord> AssemblyTable::write(ImageBuffer& tables) {
  std::vector<AssemblyRecord> records;
  for (Entry& entry : entries_) {
    std::ranges::sort(entry.references, {}, &ReferenceRecord::order);
    records.push_back({entry.hash, static_cast<uint32_t>(entry.module->file().contents().size()),
                       copy_number_of(entry.module), tables.add(entry.module->assembly()->name()),
                       tables.add(entry.references)});
  }
  return tables.add(records);
}

}  // namespace hunch::runtime
