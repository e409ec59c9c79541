#include "vm/interop/icu_preload.h"

#include <dlfcn.h>

#include <atomic>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <system_error>
#include <thread>

#include "base/os_code.h"
#include "base/os_limits.h"

namespace hunch::vm {
namespace {

constexpr std::string_view system_loader = "GlobalizationNative_LoadICU";
constexpr std::string_view app_local_loader = "GlobalizationNative_InitICUFunctions";

enum class Progress { NotLoaded, Loading, Loaded };

std::atomic<Progress> progress = Progress::NotLoaded;

// The major version of the only ICU that the dynamic linker's cache lists. Empty if there is any doubt of which the
// shim would choose.
std::string only_installed_version() {
  constexpr std::string_view prefix = "libicuuc.so.";
  constexpr std::string_view oldest = "63";
  constexpr std::string_view newest = "80";
  if (std::getenv("LD_LIBRARY_PATH") != nullptr || std::getenv("DOTNET_ICU_VERSION_OVERRIDE") != nullptr) return {};
  std::ostringstream contents;
  contents << std::ifstream("/etc/ld.so.cache", std::ios::binary).rdbuf();
  const std::string cache = std::move(contents).str();
  std::string found;
  for (size_t at = cache.find(prefix); at != std::string::npos; at = cache.find(prefix, at + 1)) {
    const std::string_view version = cache.c_str() + at + prefix.size();
    if (!found.empty() && found != version) return {};
    found = version;
  }
  return found.size() == 2 && found >= oldest && found <= newest ? found : "";
}

// The shim's own search tries each version from far in the future down, which takes a third of the whole time.
bool load_known_version(void* shim) {
  const std::string version = only_installed_version();
  auto* initialize =
      reinterpret_cast<void (*)(void*, void*, const char*, const char*)>(dlsym(shim, app_local_loader.data()));
  if (version.empty() || initialize == nullptr) return false;
  void* common = dlopen(("libicuuc.so." + version).c_str(), RTLD_LAZY);
  void* international = dlopen(("libicui18n.so." + version).c_str(), RTLD_LAZY);
  if (common == nullptr || international == nullptr) return false;
  initialize(common, international, version.c_str(), nullptr);
  return true;
}

bool search_and_load(void* shim) {
  auto* search = reinterpret_cast<int32_t (*)()>(dlsym(shim, system_loader.data()));
  return search != nullptr && search() != 0;
}

// The main thread binds no P/Invoke while this holds the linker's lock, so it must be quick. A failure is left for
// CoreLib to meet again, and to report.
void load(const std::string& framework_directory) {
  void* shim = dlopen((framework_directory + "/libSystem.Globalization.Native.so").c_str(), RTLD_LAZY);
  const bool is_loaded = shim != nullptr && (load_known_version(shim) || search_and_load(shim));
  progress = is_loaded ? Progress::Loaded : Progress::NotLoaded;
  progress.notify_all();
  dlopen((framework_directory + "/libSystem.Native.so").c_str(), RTLD_LAZY);  // It is wanted next.
}

int32_t report_success() { return 1; }

}  // namespace

void preload_icu(const std::string& framework_directory) {
  if (os::processor_count() < 2) return;
  os::register_for_barriers();
  progress = Progress::Loading;
  try {
    std::thread(load, framework_directory).detach();
  } catch (const std::system_error&) {
    progress = Progress::NotLoaded;
  }
}

const void* stand_in_for_icu_loader(std::string_view entry_point) {
  if (entry_point != system_loader && entry_point != app_local_loader) return nullptr;
  progress.wait(Progress::Loading);
  return entry_point == system_loader && progress == Progress::Loaded ? reinterpret_cast<const void*>(report_success)
                                                                      : nullptr;
}

}  // namespace hunch::vm
