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
  size_t size_in_bytes() const { return size_in_bytes_; }

  // Each hands on the next bytes of the file. The second is called last, and throws an Error if an assembly has been
  // written to meanwhile.
  using Sink = FunctionRef<void(std::span<const uint8_t>)>;
  void flush(Sink write);
  void finish(Sink write, std::span<const uint32_t> first_calls = {});

 private:
  void add_method(const CompiledMethod& compiled);
  void add_loads(vm::Method* method, std::vector<LinkId>& loads);
  CodeRecord describe(const CompiledMethod& compiled);
  std::vector<RegionRecord> describe_regions(const CompiledMethod& compiled);
  void add_profile(const ProfileSnapshot& profile);
  void end_record(vm::Method* method, RecordKind kind);

  FileHashes& hashes_;
  const ImageHeader header_;
  ImageBuffer record_;
  ImageBuffer unflushed_;
  size_t size_in_bytes_ = sizeof header_;
  ImageBuffer tables_;
  AssemblyTable assemblies_;
  LinkEncoder links_{tables_, assemblies_};
  std::vector<IndexEntry> listed_;
  uint32_t method_count_ = 0;
  std::unordered_map<vm::Method*, uint64_t> profile_hashes_;
};

}  // namespace hunch::runtime
