#pragma once

#include <memory>

#include "runtime/cache/code_cache.h"
#include "runtime/options/options.h"
#include "runtime/profiles/loaded_profile.h"
#include "runtime/profiles/profile_saver.h"

namespace hunch::runtime {

// What earlier runs left for this one, and what this one leaves for the next. Each part is null unless the options
// allow it and it can be used.
struct SavedWork {
  // Throws an Error if the profile could not be saved later.
  SavedWork(vm::World& world, const Options& options);

  // CoreLib and any app must be loaded.
  void open_images(vm::World& world, const Options& options);

  // Whether the profile gives the method one of these SavedMethod flags.
  bool knows_as(vm::Method* method, uint8_t heat) const;

  // From the profile, or else from an image. Null if neither has one.
  const vm::MethodProfile* restore_profile(vm::Method* method) const;

  // By the cache, or else by the named image. See ImageTables.
  std::span<const uint32_t> earlier_first_calls() const;

  bool would_cache(vm::Method* method) const { return cache && cache->takes_code() && can_be_saved(method); }

  // Warns if it cannot.
  void save_profile(vm::World& world) const;

  void print_statistics() const;

  std::unique_ptr<LoadedProfile> profile;
  std::unique_ptr<ProfileSaver> saver;
  FileHashes hashes;
  std::unique_ptr<CodeCache> cache;
  std::unique_ptr<LoadedImage> image;    // The one that the user named.
  std::unique_ptr<LoadedImage> library;  // The installation's, of the class library.
  ImageStack images;                     // All of those three.
};

}  // namespace hunch::runtime
