#include "jit/passes/run_pass.h"

#include <fmt/core.h>

#include <cstdlib>

#include "base/check.h"
#include "base/checked_mode.h"
#include "jit/ir/print.h"
#include "jit/ir/verify.h"

namespace hunch::jit {

namespace {

// HUNCH_SKIP_PASSES=a,b finds the pass behind a miscompile.
bool is_skipped(std::string_view name) {
  static const char* const list = std::getenv("HUNCH_SKIP_PASSES");
  return list && fmt::format(",{},", list).find(fmt::format(",{},", name)) != std::string::npos;
}

}  // namespace

bool PassRunner::run(std::string_view name, bool (*pass)(Graph&), Edges edges) const {
  if (is_skipped(name) || !pass(graph)) return false;
  if (edges == Edges::MayChange) flow.note_change();
  show_and_verify(name);
  return true;
}

bool PassRunner::run(std::string_view name, bool (*pass)(Graph&, ControlFlow&)) const {
  if (is_skipped(name)) return false;
  if (is_checked_mode() && !flow.is_current()) fatal(fmt::format("edges have changed unannounced before {}", name));
  if (!pass(graph, flow)) return false;
  show_and_verify(name);
  return true;
}

void PassRunner::report(std::string_view name) const {
  flow.note_change();
  show_and_verify(name);
}

void PassRunner::show_and_verify(std::string_view name) const {
  if (dumps) fmt::print(stderr, "; after {}\n{}\n", name, print(graph));
  if (!is_checked_mode()) return;
  const std::string violation = verify(graph);
  if (!violation.empty()) fatal(fmt::format("{}the IR above is broken after {}: {}", print(graph), name, violation));
}

}  // namespace hunch::jit
