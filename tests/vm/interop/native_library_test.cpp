#include "vm/interop/native_library.h"

#include <gmock/gmock.h>
#include <unistd.h>

#include <cerrno>

#include "tests/support/paths.h"
#include "vm/failure.h"

namespace hunch::vm {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

Failure failure_of(NativeLibraries& libraries, std::string_view library, std::string_view symbol) {
  try {
    libraries.find_symbol(library, symbol);
  } catch (const Failure& failure) {
    return failure;
  }
  ADD_FAILURE() << "found " << symbol << " in " << library;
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
  EXPECT_EQ(failure_of(bare, "System.Native", "SystemNative_GetPid").kind, FailureKind::DllNotFound);
  EXPECT_EQ(bare.load("System.Native", framework), searching.load("libSystem.Native"));
  EXPECT_EQ(bare.load(framework + "/libSystem.Native.so"), searching.load("libSystem.Native"));
}

TEST(NativeLibraries, FindsLibcAndPreservesErrno) {
  NativeLibraries libraries({"/no/such/folder"});
  for (const char* name : {"libc", "c", "libc.so.6"}) {
    errno = EDOM;
    const void* address = libraries.find_symbol(name, "getpid");
    EXPECT_EQ(errno, EDOM);
    EXPECT_EQ(reinterpret_cast<pid_t (*)()>(const_cast<void*>(address))(), getpid());
  }
}

TEST(NativeLibraries, NamesWhatIsMissing) {
  const testing::TemporaryDirectory folder;
  const std::string broken = folder.write("libbroken.so", "not ELF");
  NativeLibraries libraries({folder.path()});
  EXPECT_THAT(failure_of(libraries, "broken", "f").message, HasSubstr(broken + ": file too short"));
  EXPECT_EQ(failure_of(libraries, "", "getpid").kind, FailureKind::DllNotFound);
  const Failure failure = failure_of(libraries, "libc", "no_such_function");
  EXPECT_EQ(failure.kind, FailureKind::EntryPointNotFound);
  EXPECT_THAT(failure.message, HasSubstr("'no_such_function' in shared library 'libc'"));
}

}  // namespace
}  // namespace hunch::vm
