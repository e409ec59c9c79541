#include <gmock/gmock.h>

#include "base/architecture.h"
#include "tests/support/corerun.h"
#include "tests/support/paths.h"

// These programs' results are checked with the other programs'. This shows that they run the code that they are for.
namespace hunch::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

// As the first compilation of the whole method in tier 1 leaves it.
std::string optimized_graph(const std::string& source, const std::string& method) {
  const std::string text = run_corerun({"--stress=tiering", "--dump-ir=" + method, compiled_assembly(source)}).err;
  const size_t start = text.find("; after lay_out_blocks", text.find("; " + method + ", tier 1\n"));
  return text.substr(start, text.find("\n; ", start) - start);
}

TEST(InlinedCalls, AHotPInvokeNeedsNoStub) {
  const std::string graph = optimized_graph("tests/programs/runtime/hot_native_calls.cs", "Program.Sum");
  EXPECT_THAT(graph, Not(HasSubstr("call.direct <Program.labs>")));
  EXPECT_THAT(graph, Not(HasSubstr("call.direct <Program.close>")));
  EXPECT_THAT(graph, HasSubstr("call.direct <Program.Missing>"));
}

TEST(InlinedCalls, AColdCallLeavesAVectorInItsRegister) {
  if (os::widest_vector_in_bytes() == 0) GTEST_SKIP() << "this processor has no vectors that Hunch uses";
  for (const char* method : {"Program.WithInlinedTail", "Program.WithRareCall"}) {
    EXPECT_THAT(optimized_graph("tests/programs/dispatch/cold_references.cs", method), HasSubstr("v128 = phi"))
        << method;
  }
}

}  // namespace
}  // namespace hunch::testing
