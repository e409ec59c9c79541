#include "tests/runtime/api/host.h"

#include "tests/support/paths.h"

namespace hunch::testing {

HunchOptions default_options() {
  static const std::string folder = framework_directory();
  static const char* const properties[] = {"System.Globalization.Invariant=true", nullptr};
  return {.size = sizeof(HunchOptions), .framework_folder = folder.c_str(), .properties = properties};
}

const std::string& script_path() {
  static const std::string path = compiled_assembly("tests/runtime/api/script.cs");
  return path;
}

void Host::start(const HunchOptions& options) {
  ASSERT_EQ(hunch_create_runtime(&options, &runtime), HUNCH_OK) << hunch_last_error();
  load();
}

void Host::load() {
  EXPECT_OK(hunch_create_context(runtime, "scripts", &context));
  EXPECT_OK(hunch_load_file(context, script_path().c_str(), &assembly));
}

HunchType* Host::type(const char* name) const {
  HunchType* found = nullptr;
  EXPECT_OK(hunch_find_type(assembly, name, &found));
  return found;
}

HunchMethod* Host::method(const char* type_name, const char* name, const char* signature) const {
  HunchMethod* found = nullptr;
  EXPECT_OK(hunch_find_method(type(type_name), name, signature, &found));
  return found;
}

HunchField* Host::field(const char* type_name, const char* name) const {
  HunchField* found = nullptr;
  EXPECT_OK(hunch_find_field(type(type_name), name, &found));
  return found;
}

HunchProperty* Host::property(const char* type_name, const char* name) const {
  HunchProperty* found = nullptr;
  EXPECT_OK(hunch_find_property(type(type_name), name, &found));
  return found;
}

HunchObject* Host::make(const char* type_name, std::initializer_list<HunchValue> arguments) const {
  HunchObject* made = nullptr;
  EXPECT_OK(hunch_new_object(type(type_name), arguments.begin(), arguments.size(), &made));
  return made;
}

HunchValue Host::call(const char* name, std::initializer_list<HunchValue> arguments) const {
  HunchValue result = hunch_void();
  EXPECT_OK(hunch_call(method("Script", name), nullptr, arguments.begin(), arguments.size(), &result));
  return result;
}

HunchStatus Host::try_call(const char* name, std::initializer_list<HunchValue> arguments) const {
  return hunch_call(method("Script", name), nullptr, arguments.begin(), arguments.size(), nullptr);
}

std::string Host::take_text(HunchValue string) {
  const char* text = "";
  size_t size = 0;
  EXPECT_EQ(string.kind, HUNCH_OBJECT);
  EXPECT_OK(hunch_get_text(string.as.object, &text, &size));
  std::string copy(text, size);
  EXPECT_OK(hunch_release(string.as.object));
  return copy;
}

}  // namespace hunch::testing
