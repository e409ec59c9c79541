#include "runtime/corelib/native_table.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <set>
#include <sstream>

#include "tests/support/corerun.h"
#include "tests/support/paths.h"
#include "vm/failure.h"
#include "vm/loader/library_version.h"
#include "vm/loader/module.h"
#include "vm/loader/world.h"
#include "vm/types/method.h"
#include "vm/types/type.h"

namespace hunch::runtime {
namespace {

class NativeTable : public ::testing::Test {
 protected:
  NativeTable() {
    world.add_trusted_assembly(testing::framework_directory() + "/System.Private.CoreLib.dll");
    world.load_core_library();
  }

  const Native* native_of(std::string_view type, std::string_view method, int parameter_count) {
    return find_native(world.find_core_type("System", type)->find_method(method, parameter_count));
  }

  vm::World world;
};

TEST_F(NativeTable, EveryNativeStandsBehindAMethodOfCoreLibAndFitsItsSignature) {
  std::set<const Native*> bound;
  vm::Module* core = world.core_library();
  for (const vm::Token token : core->metadata().rows(vm::Table::MethodDef)) {
    try {
      bound.insert(find_native(core->resolve_method(token)));
    } catch (const vm::Failure& failure) {
      ADD_FAILURE() << failure.message;
    }
  }
  std::vector<std::string_view> unbound;
  for (const NativeList list : all_natives(vm::library_version(world))) {
    for (const Native& native : list) {
      if (!bound.contains(&native)) unbound.push_back(native.name);
    }
  }
  // Early patch releases have an FCall where later ones have a QCall.
  EXPECT_THAT(unbound, ::testing::ElementsAre(::testing::HasSubstr("GetMarshalAs")));
}

TEST_F(NativeTable, ANativeFitsOnlyItsOwnSignature) {
  vm::Method* pow = world.find_core_type("System", "Math")->find_method("Pow", 2);
  const auto fits_pow = [&](auto* function) { return fits({"", nullptr, true, signature_of(function)}, pow); };
  EXPECT_TRUE(fits_pow(+[](double, double) { return 0.0; }));
  EXPECT_FALSE(fits_pow(+[](double) { return 0.0; }));
  EXPECT_FALSE(fits_pow(+[](double, float) { return 0.0; }));
  EXPECT_FALSE(fits_pow(+[](double, int64_t) { return 0.0; }));
  EXPECT_FALSE(fits_pow(+[](double, double) { return int64_t{}; }));
  EXPECT_FALSE(fits_pow(+[](double, double) {}));
}

TEST(MirroredLayouts, AClassLibraryThatLacksAFieldIsRefusedByName) {
  std::string image = testing::read_file(testing::framework_directory() + "/System.Private.CoreLib.dll");
  image.at(image.find("_methodPtrAux") + 1) = 'M';
  const testing::TemporaryDirectory folder;
  folder.write("System.Private.CoreLib.dll", image);
  const testing::Outcome outcome =
      testing::run_corerun({"--clr-path", folder.path(), testing::compiled_assembly("tests/runtime/corerun/echo.cs")});
  EXPECT_NE(outcome.exit_code, 0);
  EXPECT_THAT(outcome.err, ::testing::HasSubstr("needs the field System.Delegate._methodPtrAux at offset 24"));
}

// The names in the first column of the table under "Natives that are left out", less those that are marked with
// another version, as in "`Name` (10)".
std::set<std::string> documented_omissions(uint16_t version) {
  std::istringstream page(testing::read_file(HUNCH_SOURCE_DIR "/docs/compatibility.md"));
  std::set<std::string> names;
  bool is_in_section = false;
  for (std::string line; std::getline(page, line);) {
    if (line.starts_with("#")) is_in_section = line == "## Natives that are left out";
    if (!is_in_section || !line.starts_with("| `")) continue;
    std::istringstream cell(line.substr(3, line.find('|', 1) - 3));
    for (std::string name, gap; std::getline(cell, name, '`') && std::getline(cell, gap, '`');) {
      if (!gap.starts_with(" (") || std::stoi(gap.substr(2)) == version) names.insert(name);
    }
  }
  return names;
}

TEST_F(NativeTable, EveryNativeOfCoreLibIsImplementedOrDocumented) {
  std::set<std::string> missing;
  vm::Module* core = world.core_library();
  for (const vm::Token token : core->metadata().rows(vm::Table::MethodDef)) {
    vm::Method* method = core->resolve_method(token);
    if (find_native(method) != nullptr) continue;
    if (method->is_qcall()) {
      missing.emplace(method->native_import().entry_point);
    } else if (method->is_internal_call()) {
      missing.insert(std::string(method->owner()->name()) + "::" + std::string(method->name()));
    }
  }
  const std::set<std::string> documented = documented_omissions(vm::library_version(world));
  for (const std::string& name : missing) EXPECT_TRUE(documented.contains(name)) << name << " needs code or a reason";
  for (const std::string& name : documented) EXPECT_TRUE(missing.contains(name)) << name << " is not left out";
}

TEST_F(NativeTable, AnOverloadWithIlKeepsIt) {
  EXPECT_NE(native_of("Math", "Log", 1), nullptr);
  EXPECT_EQ(native_of("Math", "Log", 2), nullptr);

  vm::Type* math = world.find_core_type("System", "Math");
  vm::Type* of_double[] = {world.core_type(vm::CoreType::Double)};
  vm::Type* of_decimal[] = {world.find_core_type("System", "Decimal")};
  EXPECT_NE(find_native(math->find_method("Floor", of_double)), nullptr);
  EXPECT_EQ(find_native(math->find_method("Floor", of_decimal)), nullptr);
}

TEST_F(NativeTable, TheWholeNameOfTheTypeMustMatch) {
  EXPECT_NE(native_of("Math", "Sin", 1), native_of("MathF", "Sin", 1));
  EXPECT_EQ(native_of("Double", "Sin", 1), nullptr);
}

}  // namespace
}  // namespace hunch::runtime
