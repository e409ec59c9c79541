#include "vm/interop/lazy_icu.h"

#include <dlfcn.h>

#include <atomic>
#include <cstdlib>
#include <mutex>
#include <system_error>

#include "base/mapped_file.h"
#include "vm/failure.h"

namespace hunch::vm {
namespace {

constexpr std::string_view system_loader = "GlobalizationNative_LoadICU";
constexpr std::string_view app_local_loader = "GlobalizationNative_InitICUFunctions";

std::atomic<bool> is_promised = false;  // CoreLib has been told that ICU is loaded.

// The major version of the only ICU that the dynamic linker's cache lists. Empty if there is any doubt of which the
// shim would choose.
std::string find_only_installed_version() try {
  constexpr std::string_view prefix = "libicuuc.so.";
  constexpr std::string_view oldest = "63";
  constexpr std::string_view newest = "80";
  if (std::getenv("LD_LIBRARY_PATH") != nullptr || std::getenv("DOTNET_ICU_VERSION_OVERRIDE") != nullptr) return {};
  const MappedFile file("/etc/ld.so.cache");
  const std::string_view cache(reinterpret_cast<const char*>(file.contents().data()), file.contents().size());
  std::string found;
  for (size_t at = cache.find(prefix); at != std::string::npos; at = cache.find(prefix, at + 1)) {
    const std::string_view version = cache.substr(at + prefix.size(), cache.find('\0', at) - at - prefix.size());
    if (!found.empty() && found != version) return {};
    found = version;
  }
  return found.size() == 2 && found >= oldest && found <= newest ? found : "";
} catch (const std::system_error&) {
  return {};
}

const std::string& only_installed_version() {
  static const std::string version = find_only_installed_version();
  return version;
}

// The shim's own search tries each version from far in the future down, which takes a third of the whole time.
bool load_known_version(void* shim) {
  const std::string& version = only_installed_version();
  auto* initialize =
      reinterpret_cast<void (*)(void*, void*, const char*, const char*)>(dlsym(shim, app_local_loader.data()));
  if (initialize == nullptr) return false;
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

void load(const std::string& framework_directory) {
  void* shim = dlopen((framework_directory + "/libSystem.Globalization.Native.so").c_str(), RTLD_LAZY);
  if (shim != nullptr && (load_known_version(shim) || search_and_load(shim))) return;
  fail(FailureKind::DllNotFound,
       "The dynamic linker's cache lists libicuuc.so." + only_installed_version() +
           ", but it cannot be loaded. Install ICU, or set DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1.");
}

void keep_promise(const std::string& framework_directory) {
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  static bool is_loaded = false;
  if (!is_loaded) load(framework_directory);
  is_loaded = true;
}

int32_t report_success() { return 1; }

}  // namespace

const void* prepare_icu_for(std::string_view entry_point, const std::string& framework_directory) {
  if (entry_point == system_loader && !only_installed_version().empty()) {
    is_promised = true;
    return reinterpret_cast<const void*>(report_success);
  }
  if (is_promised && entry_point.starts_with("GlobalizationNative_")) keep_promise(framework_directory);
  return nullptr;
}

}  // namespace hunch::vm
