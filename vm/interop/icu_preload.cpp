#include "vm/interop/icu_preload.h"

#include <dlfcn.h>

#include <atomic>
#include <system_error>
#include <thread>

#include "base/os_limits.h"

namespace hunch::vm {
namespace {

constexpr std::string_view system_loader = "GlobalizationNative_LoadICU";
constexpr std::string_view app_local_loader = "GlobalizationNative_InitICUFunctions";

enum class Progress { NotLoaded, Loading, Loaded };

std::atomic<Progress> progress = Progress::NotLoaded;

// A failure is left for CoreLib to meet again, and to report.
void load(const std::string& framework_directory) {
  // The main thread will want this one first, and could not open it while we hold the linker's lock.
  dlopen((framework_directory + "/libSystem.Native.so").c_str(), RTLD_LAZY);
  void* shim = dlopen((framework_directory + "/libSystem.Globalization.Native.so").c_str(), RTLD_LAZY);
  auto* loader = shim != nullptr ? reinterpret_cast<int32_t (*)()>(dlsym(shim, system_loader.data())) : nullptr;
  progress = loader != nullptr && loader() != 0 ? Progress::Loaded : Progress::NotLoaded;
  progress.notify_all();
}

int32_t report_success() { return 1; }

}  // namespace

void preload_icu(const std::string& framework_directory) {
  if (os::processor_count() < 2) return;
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
