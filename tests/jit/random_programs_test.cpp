#include <fmt/core.h>
#include <gtest/gtest.h>

#include "jit/ir/print.h"
#include "jit/ir/verify.h"
#include "jit/passes/pipeline.h"
#include "tests/jit/support/interpreter.h"
#include "tests/jit/support/random_program.h"
#include "tests/jit/support/sample_graphs.h"

namespace hunch::jit {
namespace {

constexpr int64_t argument_sets[][3] = {{0, 1, 9}, {3, 2, 5}, {-1, 7, 12}, {INT32_MAX, 0, 15}, {1, INT32_MIN, 0}};

uint32_t setting(const char* name, uint32_t otherwise) {
  const char* text = std::getenv(name);
  return text ? std::stoul(text) : otherwise;
}

// The register allocator relies on this.
bool is_in_layout_order(const Graph& graph) {
  std::vector<bool> is_reached(graph.block_id_limit());
  is_reached[graph.entry()->id] = true;
  for (const Block* block : graph.blocks) {
    if (!is_reached[block->id]) return false;
    for (const Edge& edge : block->successors) is_reached[edge.target->id] = true;
    if (block->region) is_reached[block->landing_pad()->id] = true;
  }
  return true;
}

// HUNCH_FIRST_SEED and HUNCH_SEEDS choose other programs. A single seed has its IR dumped after each pass.
TEST(RandomPrograms, BehaveTheSameOnceOptimized) {
  const uint32_t first = setting("HUNCH_FIRST_SEED", 0);
  const uint32_t count = setting("HUNCH_SEEDS", 300);
  for (uint32_t seed = first; seed < first + count; seed++) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    const std::string text = random_program(seed);
    const std::unique_ptr<Graph> original = parse_sample(text);
    const std::unique_ptr<Graph> optimized = parse_sample(text);
    const PassRunner runner = {*optimized, count == 1};
    runner.report("parse");
    simplify(runner);
    optimize(runner);
    ASSERT_EQ(verify(*optimized), "");
    ASSERT_TRUE(is_in_layout_order(*optimized));
    for (const auto& arguments : argument_sets) {
      std::vector<int64_t> seen;
      ASSERT_NO_THROW(seen = interpret(*optimized, arguments));
      ASSERT_EQ(seen, interpret(*original, arguments));
    }
  }
}

TEST(RandomPrograms, ReadBackAsTheyWerePrinted) {
  for (uint32_t seed = 0; seed < 20; seed++) {
    const std::string printed = print(*parse_sample(random_program(seed)));
    ASSERT_EQ(print(*parse_sample(printed)), printed);
  }
}

}  // namespace
}  // namespace hunch::jit
