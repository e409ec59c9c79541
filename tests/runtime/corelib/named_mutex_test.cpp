#include <gtest/gtest.h>

#include "tests/support/corerun.h"
#include "tests/support/paths.h"

namespace hunch::runtime {
namespace {

TEST(NamedMutex, ExcludesOtherProcessesAndIsAbandonedByOneThatDies) {
  const testing::Outcome outcome =
      testing::run_corerun({testing::compiled_assembly("tests/runtime/corelib/named_mutex.cs")});
  EXPECT_EQ(outcome.out, "waits: False\ndies: True\nabandoned\n") << outcome.err;
}

}  // namespace
}  // namespace hunch::runtime
