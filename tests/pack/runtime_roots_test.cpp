// The runtime finds some of CoreLib by name. If the trimmer's list lacked one, a trimmed app would fail with no
// warning.

#include "pack/trim/runtime_roots.h"

#include <gtest/gtest.h>

#include <filesystem>
#include <set>
#include <sstream>

#include "pack/trim/linker_xml.h"
#include "tests/support/corerun.h"
#include "tests/support/paths.h"
#include "vm/loader/world.h"
#include "vm/types/field.h"
#include "vm/types/method.h"
#include "vm/types/type.h"

namespace hunch::pack {
namespace {

namespace fs = std::filesystem;
using Names = std::set<std::string, std::less<>>;

// The functions that take such a name, or pass it on.
const Names look_ups = {
    "call",        "call_custom_marshaler", "call_monitor",        "core_class",  "find_core_type", "find_field",
    "find_helper", "find_method",           "load_context_method", "named_field", "named_method",   "system_method"};

// The string literals among the arguments of those functions.
std::vector<std::string> names_looked_up(const std::string& source) {
  std::vector<std::string> names;
  for (const std::string& function : look_ups) {
    for (size_t at = 0; (at = source.find(function + "(", at + 1)) != std::string::npos;) {
      if (std::isalnum(source[at - 1]) != 0 || source[at - 1] == '_') continue;
      int depth = 1;
      for (size_t i = at + function.size() + 1; depth > 0 && i < source.size(); ++i) {
        depth += source[i] == '(' ? 1 : source[i] == ')' ? -1 : 0;
        if (source[i] != '"') continue;
        const size_t end = source.find('"', i + 1);
        if (depth == 1) names.push_back(source.substr(i + 1, end - i - 1));
        i = std::min(end, source.size());
      }
    }
  }
  return names;
}

class RuntimeRoots : public ::testing::Test {
 protected:
  RuntimeRoots() {
    world.add_trusted_assembly(testing::framework_directory() + "/System.Private.CoreLib.dll");
    world.load_core_library();
  }

  std::vector<vm::Type*> types_of(std::string_view pattern) const { return find_types(*world.core_library(), pattern); }

  static std::vector<std::string> members_of(const RuntimeRoot& root) {
    std::istringstream words{std::string(root.members)};
    return {std::istream_iterator<std::string>(words), {}};
  }

  // The names of all that keep_runtime_roots keeps, and of the instance fields, which always stay.
  Names kept_names() {
    Names names;
    const auto add_type = [&](vm::Type* type) {
      const std::string full = type->full_name();
      names.insert(
          {std::string(type->namespace_name()), std::string(type->name()), full, full.substr(full.rfind('.') + 1)});
    };
    for (uint8_t id = 0; id < static_cast<uint8_t>(vm::CoreType::Count); ++id)
      add_type(world.core_type(static_cast<vm::CoreType>(id)));
    std::ranges::for_each(types_of("*Exception"), add_type);
    for (const RuntimeRoot& root : runtime_roots()) {
      for (const std::string& member : members_of(root)) names.insert(member);
      for (vm::Type* type : types_of(root.type)) {
        add_type(type);
        for (uint32_t i = 0; root.members == "*" && i < type->method_count(); ++i)
          names.emplace(type->method_at(i)->name());
      }
    }
    for (vm::Type* type : types_of("*")) {
      for (const vm::Field& field : type->fields()) {
        if (!field.is_static()) names.emplace(field.name());
      }
    }
    return names;
  }

  vm::World world;
};

TEST_F(RuntimeRoots, EachIsInCoreLib) {
  for (const RuntimeRoot& root : runtime_roots()) {
    const std::vector<vm::Type*> types = types_of(root.type);
    ASSERT_FALSE(types.empty()) << root.type;
    for (const std::string& name : members_of(root)) {
      EXPECT_TRUE(name == "*" || types[0]->try_find_method(name) != nullptr ||
                  types[0]->try_find_field(name) != nullptr)
          << root.type << "." << name;
    }
  }
}

TEST_F(RuntimeRoots, IncludeEveryNameThatTheSourceLooksUp) {
  Names kept = kept_names();
  kept.insert("Invoke");  // Every delegate keeps it.
  size_t count = 0;
  for (const char* layer : {"/vm", "/jit", "/runtime"}) {
    for (const fs::path& file : fs::recursive_directory_iterator(HUNCH_SOURCE_DIR + std::string(layer))) {
      if (file.extension() != ".cpp" && file.extension() != ".h") continue;
      for (const std::string& name : names_looked_up(testing::read_file(file))) {
        EXPECT_TRUE(kept.contains(name)) << file << " looks up " << name << ": add it to pack/trim/runtime_roots.cpp";
        ++count;
      }
    }
  }
  EXPECT_GT(count, 200U);
}

}  // namespace
}  // namespace hunch::pack
