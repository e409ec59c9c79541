#include "runtime/tiering/reports.h"

#include <fmt/core.h>
#include <fnmatch.h>

#include <cerrno>
#include <cstring>

#include "runtime/tiering/explain.h"
#include "vm/failure.h"
#include "vm/types/method.h"

namespace hunch::runtime {
namespace {

constexpr const char* tier_names[] = {"tier 0", "tier 0 with probes", "tier 1"};

// The pattern may match any part of the name, and `*` stands for any text.
bool selects(const std::optional<std::string>& pattern, vm::Method* method) {
  if (!pattern) return false;
  std::string glob = "*";
  for (const char character : *pattern)
    glob += character == '[' || character == '\\' ? std::string{'\\', character} : std::string{character};
  return fnmatch((glob + "*").c_str(), method->display_name().c_str(), 0) == 0;
}

std::string describe(const jit::Unit& unit) {
  std::string text = fmt::format("{}, {}", unit.method->display_name(), tier_names[static_cast<int>(unit.tier)]);
  if (unit.method->kind() == vm::MethodKind::Stub) text += ", stub";
  if (unit.entry_kind == vm::EntryKind::Method) return text;
  constexpr std::string_view entries[] = {"method", "loop", "filter", "tail call"};
  return fmt::format("{}, {} at IL_{:04x}", text, entries[static_cast<int>(unit.entry_kind)], unit.il_offset);
}

}  // namespace

Reports::Reports(const Options& options) : options_(options) {
  if (!options.explain_json) return;
  json_.reset(std::fopen(options.explain_json->c_str(), "we"));
  if (!json_)
    vm::fail(vm::FailureKind::FileLoad,
             fmt::format("cannot write {}: {}", *options.explain_json, std::strerror(errno)));
}

jit::CompileOptions Reports::begin(const jit::Unit& unit) const {
  const jit::CompileOptions options{.dumps_ir = selects(options_.dump_ir, unit.method),
                                    .lists_code = selects(options_.disasm, unit.method)};
  if (options.dumps_ir) fmt::print(stderr, "; {}\n", describe(unit));
  return options;
}

void Reports::record(const jit::Unit& unit, const jit::Compilation& compilation, std::chrono::nanoseconds time) {
  const std::lock_guard lock(mutex_);
  Totals& totals = by_tier_[static_cast<int>(unit.tier)];
  totals = {totals.count + 1, totals.bytes + compilation.code->size_in_bytes, totals.time + time};
  loop_entries_ += unit.entry_kind == vm::EntryKind::Loop ? 1 : 0;
  if (!compilation.listing.empty()) {
    fmt::print(stderr, "; {}, {} bytes at {}\n{}\n", describe(unit), compilation.code->size_in_bytes,
               static_cast<const void*>(compilation.code->start), compilation.listing);
  }

  std::string explanation;
  for (const jit::Guess& guess : compilation.guesses) {
    guesses_++;
    inlined_guesses_ += guess.is_inlined ? 1 : 0;
    if (selects(options_.explain, unit.method) || selects(options_.explain, guess.method))
      explanation += explain_as_text(guess);
    if (json_) fmt::print(json_.get(), "{}\n", explain_as_json(guess, unit.method));
  }
  if (!explanation.empty()) fmt::print(stderr, "{}\n{}", describe(unit), explanation);
  // The process may end by abort.
  if (json_) std::fflush(json_.get());
}

void Reports::count_failure() {
  const std::lock_guard lock(mutex_);
  failures_++;
}

void Reports::print_statistics() {
  const std::lock_guard lock(mutex_);
  for (size_t tier = 0; tier < std::size(by_tier_); tier++) {
    const Totals& totals = by_tier_[tier];
    fmt::print(stderr, "{}: {} methods, {} bytes, {:.1f} ms\n", tier_names[tier], totals.count, totals.bytes,
               std::chrono::duration<double, std::milli>(totals.time).count());
  }
  fmt::print(stderr, "loop entries: {}\ntier-1 failures: {}\nguesses: {}, of which {} inlined\n", loop_entries_,
             failures_, guesses_, inlined_guesses_);
}

}  // namespace hunch::runtime
