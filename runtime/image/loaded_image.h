#pragma once

#include <array>
#include <mutex>
#include <string>
#include <unordered_set>

#include "base/function_ref.h"
#include "runtime/image/link_decoder.h"
#include "vm/profile/method_state.h"

namespace hunch::runtime {

// An image whose methods the running program takes up one at a time. Any thread, in native mode.
class LoadedImage {
 public:
  // The offsets of a method's records, by their kinds. 0 for those that are missing.
  using Records = std::array<uint32_t, record_kind_count>;

  // These two throw an Error whose reason is the cause alone.
  LoadedImage(vm::World& world, FileHashes& hashes, Descriptor file);
  // Checks at once what is otherwise checked on demand: every block, and every assembly.
  void require_whole();

  Records find(uint32_t hash);
  std::span<const uint32_t> first_calls();

  // Copies the method's code into the code space, with this process's addresses in it. The method has a state.
  // There is no code if the record does not hold, at least for now. It may run the program's resolvers.
  vm::SavedCode bind(vm::Method* method, uint32_t offset);

  // Binds the record for whichever method it is of, unless `wants` declines that. The thread may load no assembly, so
  // this may name one that the program must load first.
  struct Attempt {
    vm::Method* method = nullptr;
    vm::SavedCode bound;
    std::optional<AssemblyId> missing;
  };
  Attempt bind_ahead(uint32_t offset, FunctionRef<bool(vm::Method*)> wants);
  bool is_loaded(AssemblyId id);

  // Whether `bind` would accept the record as things are.
  bool holds(vm::Method* method, uint32_t offset);

  // Null if the record does not hold. A target that is not loaded counts among those that found no room.
  const vm::MethodProfile* restore_profile(vm::Method* method, uint32_t offset);

  // What to thaw a graph with, or null if it is not one of the image's.
  jit::LinkReader* links_for(std::span<const uint8_t> frozen_graph) {
    return image_.contains(frozen_graph.data()) ? &links_ : nullptr;
  }

  struct Use {
    size_t method_count;
    size_t bound_count;
    size_t optimized_count;  // Of those bound.
    size_t declined_count;
    bool is_damaged;
    bool is_outdated;  // One of its assemblies has changed.
  };
  Use use();

 private:
  bool leads_to(LinkId link, vm::Method* method);
  bool is_of(vm::Method* method, LinkId link, std::span<const AssemblyId> assemblies);
  bool rests_on_what_is_here(const ImageRecord& record);
  vm::SavedCode bind(vm::Method* method, const ImageRecord& record);
  bool was_declined(uint32_t offset);
  const vm::Code* bind_code(const ImageRecord& record, const CodeRecord& saved);
  std::span<const vm::InlinedMethod> bind_methods(std::span<const InlinedRecord> saved);
  std::span<const vm::CodeRegion> bind_regions(const ImageRecord& record, std::span<const RegionRecord> saved);

  vm::World& world_;
  ImageFile image_;
  AssemblyMatcher assemblies_;
  LinkDecoder links_;
  std::atomic<size_t> bound_count_ = 0;
  std::atomic<size_t> optimized_count_ = 0;
  std::mutex declined_mutex_;
  std::unordered_set<uint32_t> declined_;
};

}  // namespace hunch::runtime
