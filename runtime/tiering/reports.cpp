#include "runtime/tiering/reports.h"

#include <fmt/core.h>
#include <fnmatch.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "base/check.h"
#include "jit/regalloc/machine.h"
#include "runtime/tiering/explain.h"
#include "vm/code/code_services.h"
#include "vm/failure.h"
#include "vm/loader/assembly.h"
#include "vm/loader/load_context.h"
#include "vm/loader/world.h"
#include "vm/profile/method_state.h"
#include "vm/types/method.h"
#include "vm/types/type.h"

namespace hunch::runtime {
namespace {

constexpr const char* tier_names[] = {"tier 0", "tier 0 with probes", "tier 1"};

// `*` stands for any text, and `?` for any character.
bool matches(std::string_view pattern, std::string_view text) {
  std::string glob;
  for (const char character : pattern)
    glob += character == '[' || character == '\\' ? std::string{'\\', character} : std::string{character};
  return fnmatch(glob.c_str(), std::string(text).c_str(), 0) == 0;
}

// The pattern may match any part of the name.
bool selects(const std::optional<std::string>& pattern, vm::Method* method) {
  return pattern && matches("*" + *pattern + "*", method->display_name());
}

// [Assembly!][Namespace.Class:]Method[(parameters)], where the parameters are ignored.
bool matches_dotnet_pattern(std::string_view pattern, vm::Method* method) {
  pattern = pattern.substr(0, pattern.find('('));
  if (const size_t bang = pattern.find('!'); bang != std::string_view::npos) {
    if (!matches(pattern.substr(0, bang), method->module()->assembly()->name())) return false;
    pattern.remove_prefix(bang + 1);
  }
  if (const size_t colon = pattern.find(':'); colon != std::string_view::npos) {
    const std::string owner = method->owner()->full_name();
    const bool names_arguments = pattern.find('[') < colon;
    if (!matches(pattern.substr(0, colon), names_arguments ? owner : owner.substr(0, owner.find('[')))) return false;
    pattern.remove_prefix(pattern.rfind(':') + 1);
  }
  return matches(pattern.substr(0, pattern.find('[')), method->name());
}

bool is_in_dotnet_list(std::string_view patterns, vm::Method* method) {
  for (size_t start = 0; start < patterns.size();) {
    const size_t end = std::min(patterns.find(' ', start), patterns.size());
    if (end > start && matches_dotnet_pattern(patterns.substr(start, end - start), method)) return true;
    start = end + 1;
  }
  return false;
}

std::string describe(const jit::Unit& unit) {
  std::string text = fmt::format("{}, {}", unit.method->display_name(), tier_names[static_cast<int>(unit.tier)]);
  if (unit.method->is_awaited_form())
    text += unit.method->stub_kind() == vm::StubKind::Resumed ? ", resumed" : ", awaited";
  if (unit.method->async_role() == vm::AsyncRole::Launcher) text += ", launcher";
  if (unit.method->source()->kind() == vm::MethodKind::Stub) text += ", stub";
  const vm::MethodState* state = unit.method->state.load();
  if (unit.entry_kind == vm::EntryKind::Method) {
    const uint32_t revision = state ? state->revision() : 0;
    return revision > 0 ? fmt::format("{}, revision {}", text, revision) : text;
  }
  constexpr std::string_view entries[] = {"method", "loop", "filter", "tail call", "continuation"};
  return fmt::format("{}, {} at IL_{:04x}", text, entries[static_cast<int>(unit.entry_kind)], unit.il_offset);
}

}  // namespace

Reports::Reports(vm::World& world, const Options& options) : events(world), options_(options) {
  if (options.explain_json) json_ = create_file(*options.explain_json);
  if (options.writes_perf_map) perf_map_ = create_file(fmt::format("/tmp/perf-{}.map", getpid()));
  if (!options.jitdump_folder.empty()) jitdump_.emplace(options.jitdump_folder);
  if (const char* wanted = std::getenv("HUNCH_GDB"); wanted != nullptr && std::strcmp(wanted, "1") == 0) gdb_.emplace();
}

Reports::File Reports::create_file(const std::string& path) {
  File file(std::fopen(path.c_str(), "we"));
  if (!file) vm::fail(vm::FailureKind::FileLoad, fmt::format("cannot write {}: {}", path, std::strerror(errno)));
  // The process may end by abort.
  std::setvbuf(file.get(), nullptr, _IOLBF, 0);
  return file;
}

jit::CompileOptions Reports::begin(const jit::Unit& unit) const {
  const jit::CompileOptions options{.dumps_ir = selects(options_.dump_ir, unit.method),
                                    .lists_code = selects(options_.disasm, unit.method) ||
                                                  is_in_dotnet_list(options_.disassembled_methods, unit.method)};
  events.compiling(unit);
  if (options.dumps_ir) fmt::print(stderr, "; {}\n", describe(unit));
  return options;
}

void Reports::record(const jit::Unit& unit, const jit::Compilation& compilation, std::chrono::nanoseconds time) {
  events.compiled(unit, compilation);
  if (names_code()) name_for_tools(*compilation.code, describe(unit));
  const std::lock_guard lock(mutex_);
  Totals& totals = by_tier_[static_cast<int>(unit.tier)];
  totals = {totals.count + 1, totals.bytes + compilation.code->size_in_bytes, totals.time + time};
  copies_ += compilation.is_copy ? 1 : 0;
  osr_entries_ += unit.entry_kind == vm::EntryKind::Osr ? 1 : 0;
  if (!compilation.listing.empty()) {
    fmt::print(stderr, "; {}, {} bytes at {}\n{}\n", describe(unit), compilation.code->size_in_bytes,
               static_cast<const void*>(compilation.code->start), compilation.listing);
  }

  std::string explanation;
  for (const jit::Guess& guess : compilation.guesses) {
    guesses_++;
    assumed_guesses_ += guess.is_assumed ? 1 : 0;
    inlined_guesses_ += guess.is_inlined ? 1 : 0;
    if (selects(options_.explain, unit.method) || selects(options_.explain, guess.method))
      explanation += explain_as_text(guess);
    if (json_) fmt::print(json_.get(), "{}\n", explain_as_json(guess, unit.method));
  }
  for (const jit::ExitNote& exit : compilation.exits) {
    side_exits_++;
    if (selects(options_.explain, unit.method) || selects(options_.explain, exit.method))
      explanation += explain_as_text(exit);
  }
  for (const jit::LoopVerdict& loop : compilation.loops) {
    vector_loops_ += loop.width != 0 ? 1 : 0;
    if (selects(options_.explain, unit.method) || selects(options_.explain, loop.method))
      explanation += explain_as_text(loop);
  }
  if (!explanation.empty()) fmt::print(stderr, "{}\n{}", describe(unit), explanation);
}

void Reports::record_exit_taken(const jit::Unit& continuation) {
  events.exit_taken(continuation);
  const std::lock_guard lock(mutex_);
  taken_exits_++;
  if (selects(options_.explain, continuation.method))
    fmt::print(stderr, "{}\n  a side exit was taken\n", describe(continuation));
}

void Reports::record_loop_left(const jit::Unit& continuation) {
  const std::lock_guard lock(mutex_);
  loops_left_++;
  if (selects(options_.explain, continuation.method))
    fmt::print(stderr, "{}\n  a running loop has left a stale guess\n", describe(continuation));
}

void Reports::record_bound(const vm::Code& code) {
  if (!names_code()) return;
  const jit::Unit unit{.method = code.methods[0].method, .tier = code.tier, .entry_kind = code.entry_kind};
  name_for_tools(code, describe(unit) + ", from an image");
  for (const vm::CodeRegion& region : code.regions) {
    if (region.filter)
      record_bound(*unit.method->world().code->space.find(reinterpret_cast<uintptr_t>(region.filter->code)));
  }
}

void Reports::name_for_tools(const vm::Code& code, const std::string& name) {
  if (gdb_) {
    gdb_->add({code.start, code.size_in_bytes}, name);
    code.methods[0].method->context().on_unload([this, start = code.start] { gdb_->remove(start); });
  }
  const std::lock_guard lock(mutex_);
  if (jitdump_) jitdump_->add({code.start, code.size_in_bytes}, name);
  if (perf_map_)
    fmt::print(perf_map_.get(), "{:x} {:x} {}\n", reinterpret_cast<uintptr_t>(code.start), code.size_in_bytes, name);
}

// Those after the first all call with the same frame.
void Reports::record_stubs(const vm::CodeServices& code) {
  if (!gdb_) return;
  const auto* enter = reinterpret_cast<const uint8_t*>(code.stubs.enter);
  const auto* runtime = static_cast<const uint8_t*>(code.stubs.runtime);
  const auto& saved = jit::machine().saved_registers;
  gdb_->add({enter, runtime}, "stub into managed code");
  gdb_->add({runtime, enter + code.space.used_bytes()}, "stub into the runtime",
            GdbSymbols::FixedFrame{saved.word_count, saved.return_address_index});
}

void Reports::record_failure(const jit::Unit& unit, std::string_view reason) {
  std::string failure = fmt::format("{}: {}", describe(unit), reason);
  if (std::getenv("HUNCH_REQUIRE_TIER1")) fatal("HUNCH_REQUIRE_TIER1 is set, and the compiler gave up on " + failure);
  const std::lock_guard lock(mutex_);
  failures_.push_back(std::move(failure));
}

void Reports::print_statistics(size_t failed_assumptions) {
  const std::lock_guard lock(mutex_);
  for (size_t tier = 0; tier < std::size(by_tier_); tier++) {
    const Totals& totals = by_tier_[tier];
    fmt::print(stderr, "{}: {} methods, {} bytes, {:.1f} ms\n", tier_names[tier], totals.count, totals.bytes,
               std::chrono::duration<double, std::milli>(totals.time).count());
  }
  fmt::print(stderr, "tier-0 copies: {}\n", copies_);
  fmt::print(stderr, "loop entries: {}\ntier-1 failures: {}\n", osr_entries_, failures_.size());
  for (const std::string& failure : failures_) fmt::print(stderr, "  {}\n", failure);
  fmt::print(stderr, "guesses: {}, of which {} inlined\n", guesses_, inlined_guesses_);
  fmt::print(stderr, "calls with no guard: {}\nfailed assumptions: {}\n", assumed_guesses_, failed_assumptions);
  fmt::print(stderr, "loops that left a stale guess: {}\n", loops_left_);
  fmt::print(stderr, "side exits: {}, of which {} taken\n", side_exits_, taken_exits_);
  fmt::print(stderr, "vectorised loops: {}\n", vector_loops_);
}

}  // namespace hunch::runtime
