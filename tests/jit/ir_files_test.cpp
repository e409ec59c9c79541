#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>

#include "jit/exits/cut_exits.h"
#include "jit/exits/resume_at_exit.h"
#include "jit/ir/print.h"
#include "jit/ir/verify.h"
#include "jit/passes/apply_facts.h"
#include "jit/passes/convert_to_selects.h"
#include "jit/passes/count_down_loops.h"
#include "jit/passes/eliminate_dead_code.h"
#include "jit/passes/eliminate_dead_stores.h"
#include "jit/passes/estimate_weights.h"
#include "jit/passes/expand_divisions.h"
#include "jit/passes/extract_first_trips.h"
#include "jit/passes/flag_optional_objects.h"
#include "jit/passes/flatten_loops.h"
#include "jit/passes/hoist_invariants.h"
#include "jit/passes/invert_loops.h"
#include "jit/passes/lay_out_blocks.h"
#include "jit/passes/loop_tail_recursion.h"
#include "jit/passes/lower_assumptions.h"
#include "jit/passes/number_values.h"
#include "jit/passes/pack_floats.h"
#include "jit/passes/peel_loops.h"
#include "jit/passes/pipeline.h"
#include "jit/passes/place_polls.h"
#include "jit/passes/predicate_loops.h"
#include "jit/passes/promote_slots.h"
#include "jit/passes/reduce_strength.h"
#include "jit/passes/remove_barriers.h"
#include "jit/passes/replace_allocations.h"
#include "jit/passes/retire_counters.h"
#include "jit/passes/rotate_loops.h"
#include "jit/passes/settle_moved_variables.h"
#include "jit/passes/shorten_recurrences.h"
#include "jit/passes/simplify_flow.h"
#include "jit/passes/split_loops.h"
#include "jit/passes/split_merges.h"
#include "jit/passes/step_pointers.h"
#include "jit/passes/thread_jumps.h"
#include "jit/passes/unroll_loops.h"
#include "jit/passes/vectorize_loops.h"
#include "tests/jit/support/sample_graphs.h"

// Each tests/jit/<pass>/<case>.ir names passes on its `; run:` line, and ends with the text that they should leave.
// HUNCH_UPDATE_EXPECTED=1 rewrites that text, for review as a diff.
namespace hunch::jit {
namespace {

namespace fs = std::filesystem;

const fs::path root = fs::path(HUNCH_SOURCE_DIR) / "tests/jit";

bool tier1(Graph& graph) {
  simplify({graph, false});
  optimize({graph, false});
  return true;
}

bool place_exits(Graph& graph) { return !cut_exits(graph, choose_exits(graph, ExitPolicy::Proven)).list.empty(); }

bool resume_at_first_exit(Graph& graph) {
  resume_at_exit(graph, 0);
  return true;
}

// Each slot that the entry stores to stands for a variable, which comes from where the stored value was loaded.
bool move_on_trial(Graph& graph) {
  for (const Instruction* store : *graph.entry()) {
    if (store->is(Opcode::Store))
      graph.moved_variables.push_back({store->operand(0), static_cast<int32_t>(store->operand(1)->immediate)});
  }
  return true;
}

// Lets the passes after it use vectors of 16 bytes, whatever the processor has.
bool allow_vectors(Graph& graph) {
  graph.vector_type = ValueType::V128;
  return true;
}

#define PASS(name) {#name, [](const PassRunner& runner) { return HUNCH_RUN_PASS(runner, name); }}
const std::map<std::string, bool (*)(const PassRunner&)> passes = {
    PASS(apply_facts),
    PASS(convert_to_selects),
    PASS(count_down_loops),
    PASS(eliminate_dead_code),
    PASS(eliminate_dead_stores),
    PASS(estimate_weights),
    PASS(expand_divisions),
    PASS(flatten_loops),
    PASS(extract_first_trips),
    PASS(flag_optional_objects),
    PASS(hoist_invariants),
    PASS(invert_loops),
    PASS(lay_out_blocks),
    PASS(lower_assumptions),
    PASS(loop_tail_recursion),
    PASS(move_on_trial),
    PASS(number_values),
    PASS(pack_floats),
    PASS(peel_loops),
    PASS(place_exits),
    PASS(place_polls),
    PASS(predicate_loops),
    PASS(promote_slots),
    PASS(reduce_strength),
    PASS(remove_barriers),
    PASS(remove_polls),
    PASS(replace_allocations),
    PASS(resume_at_first_exit),
    PASS(settle_moved_variables),
    PASS(simplify_flow),
    PASS(split_loops),
    PASS(split_merges),
    PASS(step_pointers),
    PASS(retire_counters),
    PASS(rotate_loops),
    PASS(shorten_recurrences),
    PASS(thread_jumps),
    PASS(unroll_loops),
    PASS(tier1),
    PASS(allow_vectors),
    PASS(vectorize_loops),
};
#undef PASS

std::vector<std::string> list_cases() {
  std::vector<std::string> cases;
  for (const auto& file : fs::recursive_directory_iterator(root)) {
    if (file.path().extension() == ".ir") cases.push_back(file.path().lexically_relative(root).replace_extension());
  }
  std::sort(cases.begin(), cases.end());
  return cases;
}

std::string as_comment(const std::string& text) {
  std::istringstream lines(text);
  std::string comment;
  for (std::string line; std::getline(lines, line);) comment += ";   " + line + "\n";
  return comment;
}

class IrFile : public ::testing::TestWithParam<std::string> {};

TEST_P(IrFile, BecomesWhatItExpects) {
  const fs::path path = root / (GetParam() + ".ir");
  std::string text;
  std::getline(std::ifstream(path), text, '\0');
  const std::string input = text.substr(0, text.find("; expect:\n"));
  const std::unique_ptr<Graph> graph = parse_sample(input);
  ASSERT_EQ(verify(*graph), "");

  constexpr std::string_view run_mark = "; run:";
  const size_t run = input.find(run_mark);
  ASSERT_NE(run, std::string::npos);
  std::istringstream names(input.substr(run + run_mark.size(), input.find('\n', run) - run - run_mark.size()));
  for (std::string name; names >> name;) {
    ASSERT_TRUE(passes.contains(name)) << name;
    passes.at(name)({*graph, false});
    ASSERT_EQ(verify(*graph), "") << "after " << name << "\n" << print(*graph);
  }

  const std::string actual = input + "; expect:\n" + as_comment(print(*graph));
  if (std::getenv("HUNCH_UPDATE_EXPECTED")) {
    std::ofstream(path) << actual;
  } else {
    EXPECT_EQ(actual, text);
  }
}

INSTANTIATE_TEST_SUITE_P(, IrFile, ::testing::ValuesIn(list_cases()), [](const auto& test) {
  std::string name = test.param;
  std::replace(name.begin(), name.end(), '/', '_');
  return name;
});

}  // namespace
}  // namespace hunch::jit
