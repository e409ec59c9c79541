// Saving a profile while the runtime lives. It is read off the code that has been compiled, so nothing is recorded in
// advance.

#include "runtime/api/profiles.h"

#include <unistd.h>

#include "base/files.h"
#include "base/result.h"
#include "runtime/api/boundary.h"
#include "runtime/profiles/loaded_profile.h"
#include "runtime/profiles/profile_saver.h"
#include "vm/loader/managed_code_ban.h"
#include "vm/loader/world.h"
#include "vm/unloading/unloader.h"

namespace hunch::runtime::api {
namespace {

// One that is damaged or of another version is simply replaced.
std::unique_ptr<LoadedProfile> read_earlier(vm::World& world, const std::string& path) try {
  return std::make_unique<LoadedProfile>(world, ProfileFile::decode(read_file(path)));
} catch (const Error&) {
  return nullptr;
}

void save_profile(vm::World& world, const std::string& path) {
  const vm::Unloader::Postponement keeps_the_methods(*world.unloader);
  const vm::NativeScope lets_collections_run;
  const vm::ManagedCodeBan asks_no_resolver;
  ProfileSaver saver(path);
  saver.note_all_code(world);
  saver.save(world, read_earlier(world, path).get());
}

}  // namespace

bool is_usable_profile(const HunchOptions& options) {
  if (options.profile_path == nullptr || (access(options.profile_path, F_OK) != 0 && errno == ENOENT)) return false;
  try {
    ProfileFile::decode(read_file(options.profile_path));
    return true;
  } catch (const Error& error) {
    const std::string message = fmt::format("The profile {} is ignored: {}.", options.profile_path, error.reason);
    if (options.log != nullptr) options.log(options.log_data, HUNCH_LOG_ERROR, message.c_str());
    return false;
  }
}

extern "C" HunchStatus hunch_save_profile(HunchRuntime* runtime, const char* path) {
  return enter([&](Call& call) {
    call.check(runtime);
    if (*require(path, "path") == '\0') refuse_argument("`path` is empty");
    try {
      save_profile(call.world, path);
    } catch (const Error& error) {
      refuse(HUNCH_IO_FAILED, "{}", error.reason);
    }
  });
}

}  // namespace hunch::runtime::api
