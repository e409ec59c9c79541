#pragma once

#include <memory>
#include <string>

#include "base/mapped_file.h"
#include "runtime/image/link_decoder.h"

namespace hunch::runtime {

// An image whose methods the running program takes up one at a time. Any thread, in native mode.
class LoadedImage {
 public:
  // Null, after a warning of one line, if the file is damaged or stale. CoreLib and any app must be loaded.
  static std::unique_ptr<LoadedImage> open(vm::World& world, const std::string& path);

  LoadedImage(vm::World& world, const std::string& path);

  // Copies the method's code into the code space, with this process's addresses in it. The method has a state.
  // Null if it must be compiled as usual.
  const vm::Code* bind(vm::Method* method);

  // What to thaw a graph with, or null if it is not one of the image's.
  jit::LinkReader* links_for(std::span<const uint8_t> frozen_graph);

  std::string describe_use() const;

 private:
  const CodeRecord* find(vm::Method* method);
  std::vector<uint8_t> relocated_bytes(const CodeRecord& record);
  std::span<const vm::InlinedMethod> bind_methods(const CodeRecord& record);
  std::span<const vm::CodeRegion> bind_regions(const CodeRecord& record);

  vm::World& world_;
  const MappedFile file_;
  const ImageView image_;
  LinkDecoder links_;
  std::atomic<size_t> bound_count_ = 0;
  std::atomic<size_t> declined_count_ = 0;
};

}  // namespace hunch::runtime
