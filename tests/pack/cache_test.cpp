#include <filesystem>

#include "tests/pack/packed_app.h"

namespace hunch::testing {
namespace {

using ::testing::ContainsRegex;

TEST(PackedCache, IsTheUsersUnlessItIsTurnedOff) {
  const TemporaryDirectory caches;
  const PackedApp app(compiled_assembly("examples/hello.cs"), {"--trim"});
  const std::string place = "XDG_CACHE_HOME=" + caches.path();
  EXPECT_EQ(app.run({}, {place, "HUNCH_CACHE=off"}).out, "Hello, world!\n");
  EXPECT_TRUE(std::filesystem::is_empty(caches.path()));

  EXPECT_EQ(app.run({}, {place, "HUNCH_CACHE="}).err, "");
  const Outcome later = app.run({}, {place, "HUNCH_CACHE=", "HUNCH_STATS=1"});
  EXPECT_EQ(later.out, "Hello, world!\n");
  EXPECT_THAT(later.err, ContainsRegex("cache: [1-9][0-9]+ methods supplied"));
}

}  // namespace
}  // namespace hunch::testing
