#include "runtime/tiering/saved_work.h"

#include <fmt/core.h>
#include <unistd.h>

#include "base/result.h"
#include "vm/threads/thread.h"

namespace hunch::runtime {

SavedWork::SavedWork(vm::World& world, const Options& options) {
  if (!options.saved_profile_path.empty()) saver = std::make_unique<ProfileSaver>(options.saved_profile_path);
  const std::string& path = options.profile_path;
  const bool is_yet_to_be_saved = path == options.saved_profile_path && access(path.c_str(), F_OK) != 0;
  if (!path.empty() && !is_yet_to_be_saved) profile = LoadedProfile::open(world, path);
}

// The other choices ask for code of another kind, or need to see every method compiled.
void SavedWork::open_image(vm::World& world, const Options& options) {
  const bool allows_image =
      options.tier_policy == TierPolicy::Tiered && !options.no_gdv && !options.stress_guards && !saver;
  if (allows_image && !options.image_path.empty()) image = LoadedImage::open(world, options.image_path);
}

bool SavedWork::knows_as(vm::Method* method, uint8_t heat) const {
  if (!profile) return false;
  const vm::NativeScope lets_collections_run;
  const SavedMethod* record = profile->record_of(method);
  return record && (record->heat & heat) != 0;
}

void SavedWork::save_profile(vm::World& world) const {
  try {
    if (saver) saver->save(world, profile.get());
  } catch (const Error& error) {
    fmt::print(stderr, "hunch: the profile was not saved: {}\n", error.reason);
  }
}

void SavedWork::print_statistics() const {
  if (profile) fmt::print(stderr, "{}\n", profile->describe_use());
  if (image) fmt::print(stderr, "{}\n", image->describe_use());
}

}  // namespace hunch::runtime
