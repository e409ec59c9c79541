#pragma once

#include <vector>

#include "runtime/image/loaded_image.h"

namespace hunch::runtime {

// The images that a run draws on, best first. Once they are added, any thread may call, in native mode.
class ImageStack {
 public:
  void add(LoadedImage& image) { images_.push_back(&image); }

  // The best record of code under the hash, whether or not it holds. No image if there is none.
  struct Place {
    LoadedImage* image;
    uint32_t offset;
  };
  Place find(uint32_t hash) const;

  bool empty() const { return images_.empty(); }

  // The best code that holds, of `least_tier` or above. See LoadedImage for these four.
  vm::SavedCode bind(vm::Method* method, vm::Tier least_tier) const;
  bool has_tier0(vm::Method* method) const;
  const vm::MethodProfile* restore_profile(vm::Method* method) const;
  jit::LinkReader* links_for(std::span<const uint8_t> frozen_graph) const;

 private:
  std::vector<LoadedImage*> images_;
};

// Whether an image could hold code for it.
bool can_be_saved(vm::Method* method);

}  // namespace hunch::runtime
