#include <fmt/core.h>
#include <gtest/gtest.h>

#include "base/function_ref.h"
#include "jit/exits/cut_exits.h"
#include "jit/exits/resume_at_exit.h"
#include "jit/ir/freeze.h"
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
void for_each_program(uint32_t usual_count, FunctionRef<void(const std::string& text, bool dumps)> check) {
  const uint32_t first = setting("HUNCH_FIRST_SEED", 0);
  const uint32_t count = setting("HUNCH_SEEDS", usual_count);
  for (uint32_t seed = first; seed < first + count && !::testing::Test::HasFailure(); seed++) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    check(random_program(seed), count == 1);
  }
}

void finish(const PassRunner& runner) {
  runner.report("parse");
  simplify(runner);
  optimize(runner);
  EXPECT_EQ(verify(runner.graph), "");
  EXPECT_TRUE(is_in_layout_order(runner.graph));
}

void expect_same(const std::string& text, const Graph& graph, std::span<const std::unique_ptr<Graph>> continuations) {
  const std::unique_ptr<Graph> original = parse_sample(text);
  for (const auto& arguments : argument_sets) {
    std::vector<int64_t> seen;
    ASSERT_NO_THROW(seen = interpret(graph, arguments, continuations));
    ASSERT_EQ(seen, interpret(*original, arguments));
  }
}

// Every third branch, by turns its first edge and its second.
std::vector<ExitChoice> scatter_exits(const Graph& graph) {
  std::vector<ExitChoice> choices;
  for (Block* block : graph.blocks) {
    if (block->successors.size() > 1 && block->id % 3 == 0 && choices.size() < 4)
      choices.push_back({block, choices.size() % 2});
  }
  return choices;
}

TEST(RandomPrograms, BehaveTheSameOnceOptimized) {
  for_each_program(300, [](const std::string& text, bool dumps) {
    const std::unique_ptr<Graph> graph = parse_sample(text);
    finish({*graph, dumps});
    expect_same(text, *graph, {});
  });
}

TEST(RandomPrograms, BehaveTheSameThroughSideExits) {
  size_t exit_count = 0;
  for_each_program(100, [&](const std::string& text, bool dumps) {
    const std::unique_ptr<Graph> graph = parse_sample(text);
    simplify({*graph, dumps});
    const Exits exits = cut_exits(*graph, scatter_exits(*graph));
    finish({*graph, dumps});
    std::vector<std::unique_ptr<Graph>> continuations;
    for (uint32_t number = 0; number < exits.list.size(); number++) {
      Graph& continuation = *continuations.emplace_back(std::make_unique<Graph>());
      thaw(continuation, exits.frozen_graph);
      resume_at_exit(continuation, number);
      finish({continuation, dumps});
    }
    exit_count += continuations.size();
    expect_same(text, *graph, continuations);
  });
  EXPECT_GT(exit_count, 0);
}

TEST(RandomPrograms, ThawAsTheyWereFrozen) {
  for (uint32_t seed = 0; seed < 20; seed++) {
    const std::unique_ptr<Graph> graph = parse_sample(random_program(seed));
    Graph thawed;
    thaw(thawed, freeze(*graph));
    ASSERT_EQ(print(thawed), print(*graph));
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
