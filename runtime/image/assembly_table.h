#pragma once

#include <map>
#include <unordered_map>
#include <vector>

#include "runtime/image/file_hashes.h"
#include "runtime/image/image_buffer.h"

namespace hunch::vm {
class Module;
class World;
}  // namespace hunch::vm

namespace hunch::runtime {

// Throws the NotSupported failure that leaves a method out of an image.
[[noreturn]] void refuse_to_save(std::string_view what);

// The assemblies that the code of a new image rests on. That is not only those that it names: a constant or a field's
// offset may come from any that their references led to. An AssemblyMatcher checks them all in a later run.
class AssemblyTable {
 public:
  // Sets of assemblies are interned. 0 is the empty one.
  using SetId = uint32_t;

  AssemblyTable(vm::World& world, FileHashes& hashes) : world_(world), hashes_(hashes) {}

  // Refuses a module that no other process could recognise.
  AssemblyId id_of(vm::Module* module);

  SetId set_of(AssemblyId id) { return intern({id}); }
  SetId unite(SetId a, SetId b) { return a == b || b == 0 ? a : a == 0 ? b : unite_others(a, b); }
  const std::vector<AssemblyId>& members_of(SetId set) const { return sets_[set]; }

  // Adds what the first `reference_count` references lead to. Refuses if the set then reaches a module with no id.
  void close_over(SetId set, uint32_t reference_count);

  bool has_file_changed_in_place() const;
  FileSpan<AssemblyRecord> write(ImageBuffer& tables);

 private:
  struct Entry {
    vm::Module* module;
    uint64_t hash;
    std::vector<ReferenceRecord> references;
    bool reaches_unknown = false;
  };

  std::optional<AssemblyId> try_id_of(vm::Module* module);
  SetId intern(std::vector<AssemblyId> members);
  SetId unite_others(SetId a, SetId b);
  bool follow(uint32_t order);
  void spread_unknowns();

  vm::World& world_;
  FileHashes& hashes_;
  std::vector<Entry> entries_;
  std::unordered_map<vm::Module*, std::optional<AssemblyId>> ids_;
  std::vector<std::vector<AssemblyId>> sets_{1};
  std::map<std::vector<AssemblyId>, SetId> set_ids_;
  std::unordered_map<uint64_t, SetId> unions_;
  uint32_t seen_reference_count_ = 0;
  size_t closed_entry_count_ = 0;
  std::vector<uint32_t> unfollowed_;  // References of modules that are not in the table yet.
};

}  // namespace hunch::runtime
