#include "bench/micro/embedding/rivals.h"

#include <dlfcn.h>

#include <filesystem>

#include "base/check.h"

#define HUNCH_FUNCTION(name) symbol<decltype(name)>(library_, #name)
#define HUNCH_EXPECT(name, ...) \
  if (HUNCH_FUNCTION(name)(__VA_ARGS__) != HUNCH_OK) fatal(HUNCH_FUNCTION(hunch_last_error)())

namespace hunch::bench {
namespace {

void* open_library(const std::string& path) {
  void* library = dlopen(path.c_str(), RTLD_LAZY);
  if (library == nullptr) fatal(dlerror());
  return library;
}

template <typename Function>
Function* symbol(void* library, const char* name) {
  void* address = dlsym(library, name);
  if (address == nullptr) fatal(dlerror());
  return reinterpret_cast<Function*>(address);
}

HunchStatus add_for_hunch(void* /*data*/, int32_t a, int32_t b, int32_t* sum) {
  *sum = a + b;
  return HUNCH_OK;
}

int32_t add_for_coreclr(int32_t a, int32_t b) { return a + b; }

}  // namespace

OnHunch::OnHunch(const Paths& paths)
    : library_(open_library(HUNCH_BUILD_DIR "/libhunch.so")), call_(HUNCH_FUNCTION(hunch_call)) {
  const HunchOptions options{.size = sizeof options, .framework_folder = paths.framework.c_str()};
  HunchContext* context = nullptr;
  HunchAssembly* assembly = nullptr;
  HUNCH_EXPECT(hunch_create_runtime, &options, &runtime_);
  HUNCH_EXPECT(hunch_get_default_context, runtime_, &context);
  HUNCH_EXPECT(hunch_load_file, context, paths.assembly.c_str(), &assembly);
  HUNCH_EXPECT(hunch_find_type, assembly, "OnHunch", &class_);
  add_ = reinterpret_cast<decltype(add_)>(function("Add", "int(int, int)", &add_method_));
}

HunchFunction OnHunch::function(const char* name, const char* signature, HunchMethod** method) const {
  HunchFunction found = nullptr;
  HUNCH_EXPECT(hunch_find_method, class_, name, nullptr, method);
  HUNCH_EXPECT(hunch_get_function, *method, signature, &found);
  return found;
}

int32_t OnHunch::add_by_values(int32_t a, int32_t b) const {
  const HunchValue arguments[] = {hunch_int(a), hunch_int(b)};
  HunchValue sum;
  return call_(add_method_, nullptr, arguments, 2, &sum) == HUNCH_OK ? static_cast<int32_t>(sum.as.integer) : -1;
}

int32_t OnHunch::call_host(int32_t count) {
  if (call_host_ == nullptr) {
    HunchMethod* method = nullptr;
    HUNCH_EXPECT(hunch_register_function, runtime_, "OnHunch::HostAdd", "int(int, int)",
                 reinterpret_cast<HunchFunction>(add_for_hunch), nullptr);
    call_host_ = reinterpret_cast<decltype(call_host_)>(function("CallHost", "int(int)", &method));
  }
  return call_host_(count, &count) == HUNCH_OK ? count : -1;
}

OnCoreClr::OnCoreClr(const Paths& paths) : library_(open_library(paths.framework + "/libcoreclr.so")) {
  std::string assemblies = paths.assembly;
  for (const auto& entry : std::filesystem::directory_iterator(paths.framework)) {
    if (entry.path().native().ends_with(".dll")) assemblies += ':' + entry.path().native();
  }
  // Starting EventSource would slow CoreCLR down, and the call does not need it.
  const char* names[] = {"TRUSTED_PLATFORM_ASSEMBLIES", "System.Diagnostics.Tracing.EventSource.IsSupported"};
  const char* values[] = {assemblies.c_str(), "false"};
  using Initialize = int(const char*, const char*, int, const char**, const char**, void**, unsigned*);
  HUNCH_CHECK(symbol<Initialize>(library_, "coreclr_initialize")("/proc/self/exe", "benchmark", 2, names, values,
                                                                 &host_, &domain_) == 0);
  add_ = reinterpret_cast<Add*>(function("Add"));
}

void* OnCoreClr::function(const char* name) const {
  using CreateDelegate = int(void*, unsigned, const char*, const char*, const char*, void**);
  void* found = nullptr;
  HUNCH_CHECK(symbol<CreateDelegate>(library_, "coreclr_create_delegate")(host_, domain_, "calls", "OnCoreClr", name,
                                                                          &found) == 0);
  return found;
}

int32_t OnCoreClr::call_host(int32_t count) {
  if (call_host_ == nullptr) call_host_ = reinterpret_cast<decltype(call_host_)>(function("CallHost"));
  return call_host_(add_for_coreclr, count);
}

}  // namespace hunch::bench
