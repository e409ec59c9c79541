#include "vm/interop/native_library.h"

#include <gmock/gmock.h>

#include "tests/support/paths.h"
#include "vm/failure.h"

namespace hunch::vm {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

Failure failure_of(NativeLibraries& libraries, std::string_view library, const LibrarySearch& search = {}) {
  try {
    libraries.load(library, search);
  } catch (const Failure& failure) {
    return failure;
  }
  ADD_FAILURE() << "found " << library;
  return {};
}

TEST(NativeLibraries, SpellsNamesInDotNetsOrder) {
  EXPECT_THAT(library_spellings("z"), ElementsAre("z.so", "libz.so", "z", "libz"));
  EXPECT_THAT(library_spellings("z.so.1"), ElementsAre("z.so.1", "libz.so.1", "z.so.1.so", "libz.so.1.so"));
  EXPECT_THAT(library_spellings("native/z"), ElementsAre("native/z.so", "native/z"));
}

TEST(NativeLibraries, LooksInTheSearchDirectoriesAndBesideTheAssembly) {
  const std::string framework = testing::framework_directory();
  NativeLibraries searching({"/no/such/folder", framework});
  NativeLibraries bare({});
  EXPECT_EQ(failure_of(bare, "System.Native").kind, FailureKind::DllNotFound);
  EXPECT_EQ(bare.load("System.Native", {framework}), searching.load("libSystem.Native"));
  EXPECT_EQ(bare.load(framework + "/libSystem.Native.so"), searching.load("libSystem.Native"));
}

TEST(NativeLibraries, AsksTheSystemUnlessToldNotTo) {
  NativeLibraries libraries({"/no/such/folder"});
  for (const char* name : {"libc", "c"}) EXPECT_EQ(libraries.load(name), libraries.load("libc.so.6"));
  EXPECT_EQ(failure_of(libraries, "libc", {.asks_system = false}).kind, FailureKind::DllNotFound);
}

TEST(NativeLibraries, NamesWhatIsMissing) {
  const testing::TemporaryDirectory folder;
  const std::string broken = folder.write("libbroken.so", "not ELF");
  NativeLibraries libraries({folder.path()});
  EXPECT_THAT(failure_of(libraries, "broken").message, HasSubstr(broken + ": file too short"));
  EXPECT_EQ(failure_of(libraries, "").kind, FailureKind::DllNotFound);
}

}  // namespace
}  // namespace hunch::vm
