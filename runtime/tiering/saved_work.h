#pragma once

#include <memory>

#include "runtime/image/loaded_image.h"
#include "runtime/options/options.h"
#include "runtime/profiles/loaded_profile.h"
#include "runtime/profiles/profile_saver.h"

namespace hunch::runtime {

// What an earlier run left for this one, and what this one leaves for the next. Each is null unless the options ask for
// it and it can be used.
struct SavedWork {
  // Throws an Error if the profile could not be saved later.
  SavedWork(vm::World& world, const Options& options);

  // CoreLib and any app must be loaded.
  void open_image(vm::World& world, const Options& options);

  // Whether the profile gives the method one of these SavedMethod flags.
  bool knows_as(vm::Method* method, uint8_t heat) const;

  // Warns if it cannot.
  void save_profile(vm::World& world) const;

  void print_statistics() const;

  std::unique_ptr<LoadedProfile> profile;
  std::unique_ptr<LoadedImage> image;
  std::unique_ptr<ProfileSaver> saver;
};

}  // namespace hunch::runtime
