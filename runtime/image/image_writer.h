#pragma once

#include <unordered_map>
#include <vector>

#include "runtime/image/compiled_method.h"
#include "runtime/image/link_encoder.h"

namespace hunch::runtime {

// Lays out an image. It loads nothing, so its thread need not be attached.
class ImageWriter {
 public:
  ImageWriter(vm::World& world, FileHashes& hashes, bool may_be_contained);

  // Returns false, and leaves the method out, if its code holds or assumes what no other process could find.
  bool add(const CompiledMethod& compiled);

  size_t method_count() const { return method_count_; }
  size_t size_in_bytes() const { return buffer_.size(); }

  // The file is what any calls of the first return, and then what the second does. That throws an Error if an
  // assembly has been written to meanwhile.
  std::vector<uint8_t> take_blocks() { return buffer_.take_blocks(); }
  std::vector<uint8_t> finish();

 private:
  struct Listed {
    uint64_t hash;
    uint32_t record;
    RecordKind kind;
  };

  void add_method(const CompiledMethod& compiled);
  void add_loads(vm::Method* method, std::vector<LinkId>& loads);
  CodeRecord describe(const CompiledMethod& compiled);
  std::vector<RegionRecord> describe_regions(const CompiledMethod& compiled);
  void add_profile(const ProfileSnapshot& profile);
  FileSpan<IndexEntry> add_index();

  FileHashes& hashes_;
  ImageBuffer buffer_;
  AssemblyTable assemblies_;
  LinkEncoder links_{buffer_, assemblies_};
  std::vector<Listed> listed_;
  size_t method_count_ = 0;
  std::unordered_map<vm::Method*, uint64_t> profile_hashes_;
};

}  // namespace hunch::runtime
