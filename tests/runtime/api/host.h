#pragma once

#include <gmock/gmock.h>
#include <hunch.h>

#include <initializer_list>
#include <string>
#include <vector>

// Expects a status, and a message that has `text` in it.
#define EXPECT_FAILS(call, status, text)                              \
  do {                                                                \
    EXPECT_STREQ(hunch_status_name(call), hunch_status_name(status)); \
    EXPECT_THAT(hunch_last_error(), ::testing::HasSubstr(text));      \
  } while (false)

#define EXPECT_OK(...) EXPECT_STREQ(hunch_status_name(__VA_ARGS__), "HUNCH_OK") << hunch_last_error()

namespace hunch::testing {

// Options that name the class library that the tests use.
HunchOptions default_options();

// The assembly of tests/runtime/api/script.cs.
const std::string& script_path();

// A runtime with script.cs in a context of its own, and short ways to reach into it. They expect success.
class Host : public ::testing::Test {
 public:
  void SetUp() override { start(default_options()); }
  void TearDown() override { EXPECT_OK(hunch_destroy_runtime(runtime)); }

  void start(const HunchOptions& options);
  void load();

  HunchType* type(const char* name) const;
  HunchMethod* method(const char* type_name, const char* name, const char* signature = nullptr) const;
  HunchField* field(const char* type_name, const char* name) const;
  HunchProperty* property(const char* type_name, const char* name) const;
  HunchObject* make(const char* type_name, std::initializer_list<HunchValue> arguments = {}) const;

  // These call a static method of the class Script.
  HunchValue call(const char* name, std::initializer_list<HunchValue> arguments = {}) const;
  HunchStatus try_call(const char* name, std::initializer_list<HunchValue> arguments = {}) const;

  template <typename Function>
  static Function* function(HunchMethod* method, const char* signature) {
    HunchFunction found = nullptr;
    EXPECT_OK(hunch_get_function(method, signature, &found));
    return reinterpret_cast<Function*>(found);
  }

  // Releases the string.
  static std::string take_text(HunchValue string);

  HunchRuntime* runtime = nullptr;
  HunchContext* context = nullptr;
  HunchAssembly* assembly = nullptr;
};

}  // namespace hunch::testing
