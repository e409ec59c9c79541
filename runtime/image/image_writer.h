#pragma once

#include <vector>

#include "jit/compiler.h"
#include "runtime/image/link_encoder.h"

namespace hunch::vm {
class World;
}

namespace hunch::runtime {

// Lays out an image, for the assemblies that a world has loaded by the time that it is made.
class ImageWriter {
 public:
  explicit ImageWriter(vm::World& world);

  // Throws a Failure, and leaves the method out, if its code holds something that has no link.
  void add(const jit::Compilation& compilation);

  std::vector<uint8_t> finish();

 private:
  LinkId link_or_none(jit::Symbol symbol, const void* subject);
  std::vector<RegionRecord> describe_regions(const vm::Code& code);

  std::vector<vm::Module*> modules_;
  ImageBuffer buffer_;
  LinkEncoder links_{buffer_, modules_};
  std::vector<IndexEntry> index_;
};

}  // namespace hunch::runtime
