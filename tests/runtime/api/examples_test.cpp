// Builds the examples as docs/embedding.md says to, and checks the library that they link to.

#include <fmt/core.h>

#include "tests/runtime/api/host.h"
#include "tests/support/corerun.h"
#include "tests/support/paths.h"

namespace hunch::testing {
namespace {

// Runs shell commands in an empty folder, and returns all that they print.
std::string run_script(std::string_view commands) {
  const TemporaryDirectory folder;
  const std::string script = folder.write(
      "script.sh", fmt::format(R"(set -e
cd '{0}'
export CORE_ROOT='{1}' DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1
root='{2}' build='{3}'
examples=$root/examples/embedding
build_host() {{
  cc -std=c99 -pedantic -Wall -Wextra -Werror "$examples/$1.c" -o "$1" \
    -I"$root/runtime/include" -L"$build" -lhunch -Wl,-rpath,"$build"
}}
{4})",
                               folder.path(), framework_directory(), HUNCH_SOURCE_DIR, HUNCH_BUILD_DIR, commands));
  EXPECT_EQ(std::system(fmt::format("timeout 120 bash '{0}' >'{0}.out' 2>&1", script).c_str()), 0);
  return read_file(script + ".out");
}

TEST(Examples, TheSmallHostGreets) {
  EXPECT_EQ(run_script(R"(
build_host hello_host
"$root/scripts/csc" greeter.dll "$examples/greeter.cs" -target:library
./hello_host greeter.dll
./hello_host missing.dll || echo failed
)"),
            "Hello, C!!!\nmissing.dll: No such file or directory\nfailed\n");
}

TEST(Examples, TheGameReloadsItsScripts) {
  EXPECT_EQ(run_script(R"(
build_host game
"$root/scripts/csc" steering.dll "$examples/steering/steering.cs" -target:library
"$root/scripts/csc" game.dll "$examples/game.cs" -target:library -r:steering.dll
sed 's/Speed = 2/Speed = 20/; s/PositionOf(0)/PositionOf(99)/' "$examples/game.cs" >edited.cs
"$root/scripts/csc" edited/game.dll edited.cs -target:library -r:steering.dll

coproc ./game game.dll 2>&1
frame() {
  echo >&"${COPROC[1]}"
  while read -r line <&"${COPROC[0]}" && echo "$line" && [[ $line != frame:* ]]; do :; done
}
frame
: >game.dll
touch -d '1 hour ago' game.dll
frame
cp edited/game.dll game.dll
frame
game=$COPROC_PID
exec {COPROC[1]}>&-
wait "$game"
grep -ao CountSteps game.profile | head -1
echo | ./game game.dll 2>/dev/null | tail -1 | sed -E 's/[0-9]+/N/g'
)"),
            "The runner's settings are {\"Speed\":2}.\n"
            "Step 1.\n"
            "frame: [1, 0] (0.5, 4)\n"
            "HUNCH_LOAD_FAILED: game.dll: the file is empty\n"
            "Step 2.\n"
            "frame: [2, 0] (1.25, 2)\n"
            "The runner's settings are {\"Speed\":20}.\n"
            "HUNCH_THREW: System.ArgumentException: No such entity.\n"
            "Step 1.\n"
            "frame: [12, 0] (1.25, 2)\n"
            "CountSteps\n"
            "heap: N KB in use, N pauses, N over the target\n");
}

// The one addition is private, and is for a packed app's launcher.
TEST(Library, ExportsWhatTheHeaderDeclaresAndNoMore) {
  EXPECT_EQ(run_script(R"(
nm -D --defined-only --without-symbol-versions "$build/libhunch.so" |
  awk '$2 != "A" && $3 !~ /^coreclr_/ { print $3 }' | sort >exported
{ grep -oP '^HUNCH_API [^(]* \Khunch_\w+' "$root/runtime/include/hunch.h" && echo launch_packed_app &&
  echo precompile_private_root; } | sort | diff - exported
)"),
            "");
}

TEST(Library, BringsNoAllocatorOrCppLibrary) {
  EXPECT_EQ(run_script(R"(
readelf -d "$build/libhunch.so" | grep -oP '(NEEDED|SONAME).*\[\K[^]]*' | grep -v '^ld-linux' | sort
)"),
            "libc.so.6\nlibhunch.so.1\nlibm.so.6\n");
}

#ifdef NDEBUG
TEST(Library, IsUnderItsSizeLimit) {
  EXPECT_LT(std::stoi(run_script(R"(strip -o stripped "$build/libhunch.so"; stat -c %s stripped)")), 4'600'000);
}
#endif

}  // namespace
}  // namespace hunch::testing
