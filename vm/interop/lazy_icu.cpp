#include "vm/interop/lazy_icu.h"

#include <dlfcn.h>

#include <atomic>
#include <mutex>

#include "vm/execution/invoke.h"
#include "vm/failure.h"
#include "vm/interop/interop_services.h"
#include "vm/loader/managed_code_ban.h"
#include "vm/loader/world.h"
#include "vm/threads/thread.h"
#include "vm/types/method.h"
#include "vm/types/type.h"

namespace hunch::vm {
namespace {

constexpr std::string_view system_loader = "GlobalizationNative_LoadICU";
constexpr std::string_view app_local_loader = "GlobalizationNative_InitICUFunctions";
constexpr std::string_view version_reader = "GlobalizationNative_GetICUVersion";  // Zero until one is loaded.

std::atomic<bool> is_promised = false;  // CoreLib has been told that ICU is loaded.

int32_t report_success() { return 1; }

bool ensure_loaded(Method* pinvoke, const std::string& framework_directory) {
  void* shim = nullptr;
  try {
    shim = pinvoke->world().interop->libraries.load(pinvoke->native_import().library, {framework_directory});
  } catch (const Failure&) {
    return false;
  }
  const auto ask = [shim](std::string_view name) {
    auto* function = reinterpret_cast<int32_t (*)()>(dlsym(shim, name.data()));
    return function != nullptr && function() != 0;
  };
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  return ask(version_reader) || ask(system_loader);
}

void fail_fast_for_lack_of_icu(World& world) {
  ManagedCodeBan::check();
  const ManagedScope managed;
  Type* settings = world.find_core_type("System.Globalization", "GlobalizationMode+Settings");
  Method* fail_fast = world.find_core_type("System", "Environment")->find_method("FailFast", 1);
  call(fail_fast, call<Object*>(settings->find_method("GetIcuLoadFailureMessage")));
}

}  // namespace

const void* prepare_icu_for(Method* pinvoke, const std::string& framework_directory) {
  const std::string_view entry_point = pinvoke->native_import().entry_point;
  if (entry_point == system_loader) {
    is_promised = true;
    return reinterpret_cast<const void*>(report_success);
  }
  // CoreLib also comes here without having asked for ICU, if the class constructor that asks fails before it does.
  const bool needs_icu = entry_point.starts_with("GlobalizationNative_") && entry_point != app_local_loader;
  if (!needs_icu || ensure_loaded(pinvoke, framework_directory)) return nullptr;
  if (is_promised) fail_fast_for_lack_of_icu(pinvoke->world());
  fail(FailureKind::DllNotFound, "ICU cannot be loaded.");
}

}  // namespace hunch::vm
