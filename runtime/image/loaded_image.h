#pragma once

#include <array>
#include <mutex>
#include <string>
#include <unordered_set>

#include "runtime/image/link_decoder.h"

namespace hunch::vm {
struct MethodProfile;
}  // namespace hunch::vm

namespace hunch::runtime {

struct BoundCode {
  const vm::Code* code = nullptr;
  uint32_t il_size_in_bytes = 0;
  bool is_for_any_program = false;  // See MethodRecord.
};

// An image whose methods the running program takes up one at a time. Any thread, in native mode.
class LoadedImage {
 public:
  // The offsets of a method's records, by their kinds. 0 for those that are missing.
  using Records = std::array<uint32_t, record_kind_count>;

  // These two throw an Error whose reason is the cause alone.
  LoadedImage(vm::World& world, FileHashes& hashes, Descriptor file);
  // Checks at once what is otherwise checked on demand: every block, and every assembly.
  void require_whole();

  Records find(uint64_t hash_of_name);

  // Copies the method's code into the code space, with this process's addresses in it. The method has a state.
  // There is no code if the record does not hold, at least for now. It may run the program's resolvers.
  BoundCode bind(vm::Method* method, uint32_t offset);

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
  bool is_of(vm::Method* method, LinkId link, std::span<const AssemblyId> assemblies);
  bool rests_on_what_is_here(const ImageRecord& record);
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
