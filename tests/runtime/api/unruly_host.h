#pragma once

#include <functional>
#include <mutex>
#include <semaphore>
#include <string>

#include "tests/runtime/api/host.h"
#include "tests/support/paths.h"

namespace hunch::testing {

// A host of unruly.cs.
class UnrulyHost : public Host {
 protected:
  void SetUp() override { start(default_options()); }

  virtual const std::string& path() const {
    static const std::string compiled = compiled_assembly("tests/runtime/api/unruly.cs");
    return compiled;
  }

  void start(HunchOptions options) {
    options.log = write_log;
    options.log_data = this;
    ASSERT_EQ(hunch_create_runtime(&options, &runtime), HUNCH_OK) << hunch_last_error();
    EXPECT_OK(hunch_create_context(runtime, "scripts", &context));
    EXPECT_OK(hunch_load_file(context, path().c_str(), &assembly));
    offer("Script::UnderWay", announce);
    offer("Script::HostAct", act);
  }

  void restart(const HunchOptions& options = default_options()) {
    EXPECT_OK(hunch_destroy_runtime(runtime));
    start(options);
  }

  std::string log() {
    const std::lock_guard lock(log_mutex_);
    return log_;
  }

  std::counting_semaphore<> under_way{0};
  std::counting_semaphore<> logged{0};
  std::function<HunchStatus()> action;

 private:
  void offer(const char* name, HunchStatus (*body)(UnrulyHost*)) {
    EXPECT_OK(hunch_register_function(runtime, name, "void()", reinterpret_cast<HunchFunction>(body), this));
  }

  static HunchStatus announce(UnrulyHost* self) {
    self->under_way.release();
    return HUNCH_OK;
  }

  static HunchStatus act(UnrulyHost* self) { return self->action(); }

  static void write_log(void* data, HunchLogLevel level, const char* message) {
    if (level == HUNCH_LOG_FATAL) std::fprintf(stderr, "fatal: %s", message);
    auto& self = *static_cast<UnrulyHost*>(data);
    const std::lock_guard lock(self.log_mutex_);
    self.log_ += message;
    self.logged.release();
  }

  std::mutex log_mutex_;
  std::string log_;
};

// A host of lively.cs.
class LivelyHost : public UnrulyHost {
 protected:
  const std::string& path() const override {
    static const std::string compiled = compiled_assembly("tests/runtime/api/lively.cs");
    return compiled;
  }

  // Makes that the context and the assembly that the other functions use. By default it is a new one.
  void load_into(HunchContext* into = nullptr) {
    context = into;
    if (into == nullptr) {
      EXPECT_OK(hunch_create_context(runtime, nullptr, &context));
    }
    EXPECT_OK(hunch_load_file(context, path().c_str(), &assembly));
  }

  HunchContext* default_context() const {
    HunchContext* found = nullptr;
    EXPECT_OK(hunch_get_default_context(runtime, &found));
    return found;
  }
};

}  // namespace hunch::testing
