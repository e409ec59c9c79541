#pragma once

// The two runtimes, each started as a host would: from dlopen to a pointer to `Add`. Any failure is fatal.

#include <hunch.h>

#include <string>

namespace hunch::bench {

struct Paths {
  std::string framework;
  std::string assembly;
};

class OnHunch {
 public:
  explicit OnHunch(const Paths& paths);

  int32_t add(int32_t a, int32_t b) const {
    int32_t sum;
    return add_(a, b, &sum) == HUNCH_OK ? sum : -1;
  }
  int32_t add_by_values(int32_t a, int32_t b) const;

  // Has C# call the host that many times, and returns the count.
  int32_t call_host(int32_t count);

 private:
  HunchFunction function(const char* name, const char* signature, HunchMethod** method) const;

  void* library_;
  HunchRuntime* runtime_ = nullptr;
  HunchType* class_ = nullptr;
  HunchMethod* add_method_ = nullptr;
  decltype(&hunch_call) call_;
  HunchStatus (*add_)(int32_t, int32_t, int32_t*);
  HunchStatus (*call_host_)(int32_t, int32_t*) = nullptr;
};

class OnCoreClr {
 public:
  explicit OnCoreClr(const Paths& paths);

  int32_t add(int32_t a, int32_t b) const { return add_(a, b); }
  int32_t call_host(int32_t count);

 private:
  using Add = int32_t(int32_t, int32_t);

  void* function(const char* name) const;

  void* library_;
  void* host_ = nullptr;
  unsigned domain_ = 0;
  Add* add_;
  int32_t (*call_host_)(Add*, int32_t) = nullptr;
};

}  // namespace hunch::bench
