#include "vm/interop/icu_preload.h"

#include <dlfcn.h>

#include <atomic>
#include <cstdlib>
#include <mutex>
#include <system_error>
#include <thread>

#include "base/mapped_file.h"
#include "base/os_limits.h"
#include "vm/failure.h"

namespace hunch::vm {
namespace {

constexpr std::string_view system_loader = "GlobalizationNative_LoadICU";
constexpr std::string_view app_local_loader = "GlobalizationNative_InitICUFunctions";

enum class Progress { NotLoaded, Loading, Loaded };

std::atomic<Progress> progress = Progress::NotLoaded;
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
}

void load_in_background(const std::string& framework_directory) {
  load(framework_directory);
  dlopen((framework_directory + "/libSystem.Native.so").c_str(), RTLD_LAZY);  // It is wanted next.
}

void keep_promise(const std::string& framework_directory) {
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  if (progress != Progress::Loaded) load(framework_directory);
  if (progress == Progress::Loaded) return;
  fail(FailureKind::DllNotFound,
       "The dynamic linker's cache lists libicuuc.so." + only_installed_version() +
           ", but it cannot be loaded. Install ICU, or set DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1.");
}

int32_t report_success() { return 1; }

}  // namespace

void preload_icu(const std::string& framework_directory) {
  Progress untouched = Progress::NotLoaded;
  if (os::processor_count() < 2 || !progress.compare_exchange_strong(untouched, Progress::Loading)) return;
  try {
    std::thread(load_in_background, framework_directory).detach();
  } catch (const std::system_error&) {
    progress = Progress::NotLoaded;
  }
}

bool uses_icu(std::string_view entry_point) {
  return entry_point.starts_with("GlobalizationNative_") && entry_point != system_loader;
}

const void* prepare_icu_for(std::string_view entry_point, const std::string& framework_directory) {
  const bool is_loader = entry_point == system_loader;
  if (!is_loader && !uses_icu(entry_point)) return nullptr;
  if (is_loader && !only_installed_version().empty()) {
    is_promised = true;
    return reinterpret_cast<const void*>(report_success);
  }
  progress.wait(Progress::Loading);
  if (is_promised) keep_promise(framework_directory);
  return is_loader && progress == Progress::Loaded ? reinterpret_cast<const void*>(report_success) : nullptr;
}

}  // namespace hunch::vm
