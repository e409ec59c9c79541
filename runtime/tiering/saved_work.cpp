#include "runtime/tiering/saved_work.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "base/checked_mode.h"
#include "base/os_limits.h"
#include "base/result.h"
#include "runtime/tiering/tuning.h"
#include "vm/threads/thread.h"

namespace hunch::runtime {

namespace {

// These choices ask for code of another kind, or need to see every method compiled.
bool allows_images(const Options& options) {
  return options.tier_policy == TierPolicy::Tiered && !options.no_gdv && !options.stress_guards &&
         options.saved_profile_path.empty();
}

// Whoever watches the compiler, or changes what it does, expects it to run. Images take room that a limit may not
// leave.
bool allows_unnamed_images(const Options& options) {
  return !options.shows_compilations() && std::getenv("HUNCH_SKIP_PASSES") == nullptr &&
         std::getenv("HUNCH_TIER1_LIMIT") == nullptr && os::mapping_limit() >= tuning::least_mapping_limit_for_images;
}

// Throws an Error whose reason is the cause alone.
std::unique_ptr<LoadedImage> open_image(vm::World& world, FileHashes& hashes, const std::string& path) {
  Descriptor file = Descriptor::open_to_read(path);
  if (!file) throw Error{std::generic_category().message(errno)};
  return std::make_unique<LoadedImage>(world, hashes, std::move(file));
}

void print_use(std::string_view name, LoadedImage& image) {
  const LoadedImage::Use use = image.use();
  fmt::print(stderr, "{}: {} methods, of which {} bound and {} declined\n", name, use.method_count, use.bound_count,
             use.declined_count);
}

}  // namespace

SavedWork::SavedWork(vm::World& world, const Options& options) {
  if (!options.saved_profile_path.empty()) saver = std::make_unique<ProfileSaver>(options.saved_profile_path);
  const std::string& path = options.profile_path;
  const bool is_yet_to_be_saved = path == options.saved_profile_path && access(path.c_str(), F_OK) != 0;
  if (!path.empty() && !is_yet_to_be_saved) profile = LoadedProfile::open(world, path);
}

void SavedWork::open_images(vm::World& world, const Options& options) {
  if (!allows_images(options)) return;
  try {
    if (!options.image_path.empty()) image = open_image(world, hashes, options.image_path);
    if (image) image->require_whole();
  } catch (const Error& error) {
    fmt::print(stderr, "hunch: ignoring the image {}: {}\n", options.image_path, error.reason);
    image = nullptr;
  }
  try {
    if (allows_unnamed_images(options)) {
      if (!options.cache_path.empty()) cache = std::make_unique<CodeCache>(world, hashes, options);
      if (!options.library_image_path.empty() && !is_checked_mode())
        library = open_image(world, hashes, options.library_image_path);
    }
  } catch (const Error& error) {
    if (options.stats) fmt::print(stderr, "library: not used, since {}\n", error.reason);
  }
  if (cache) cache->add_images_to(images);
  if (image) images.add(*image);
  if (library) images.add(*library);
}

bool SavedWork::knows_as(vm::Method* method, uint8_t heat) const {
  if (!profile) return false;
  const vm::NativeScope lets_collections_run;
  const SavedMethod* record = profile->record_of(method);
  return record && (record->heat & heat) != 0;
}

const vm::MethodProfile* SavedWork::restore_profile(vm::Method* method) const {
  const SavedMethod* record = profile ? profile->record_of(method) : nullptr;
  if (record && !record->probes.empty()) return profile->restore(method, *record);
  return !images.empty() && can_be_saved(method) ? images.restore_profile(method) : nullptr;
}

std::span<const uint32_t> SavedWork::earlier_first_calls() const {
  const std::span<const uint32_t> cached = cache ? cache->earlier_first_calls() : std::span<const uint32_t>();
  return cached.empty() && image ? image->first_calls() : cached;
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
  if (image) print_use("image", *image);
  if (library) print_use("library", *library);
  if (cache) fmt::print(stderr, "{}\n", cache->describe_use());
}

}  // namespace hunch::runtime
