#pragma once

#include <chrono>
#include <cstdio>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "jit/compiler.h"
#include "runtime/diagnostics/gdb_symbols.h"
#include "runtime/diagnostics/jitdump.h"
#include "runtime/options/options.h"
#include "runtime/tiering/jit_events.h"

namespace hunch::vm {
class CodeServices;
}

namespace hunch::runtime {

// What the JIT tells the user: --stats, --dump-ir, --disasm, --explain, --explain-json, events, and names for perf and
// gdb. Any thread may call.
class Reports {
 public:
  // Fails if a file cannot be written.
  Reports(vm::World& world, const Options& options);

  // Returns options that ask for the dumps wanted of this unit.
  jit::CompileOptions begin(const jit::Unit& unit) const;
  void record(const jit::Unit& unit, const jit::Compilation& compilation, std::chrono::nanoseconds time);

  // For the first time.
  void record_exit_taken(const jit::Unit& continuation);

  // Its code is ready, and the loop is about to take it.
  void record_loop_left(const jit::Unit& continuation);

  // They are the only code so far.
  void record_stubs(const vm::CodeServices& code);

  // The code came from an image.
  void record_bound(const vm::Code& code);

  // The unit could not be compiled, though its method could in tier 0. With HUNCH_REQUIRE_TIER1 set, that is fatal.
  void record_failure(const jit::Unit& unit, std::string_view reason);

  void print_statistics(size_t failed_assumptions);

  JitEvents events;

 private:
  struct Totals {
    size_t count;
    size_t bytes;
    std::chrono::nanoseconds time;
  };

  struct CloseFile {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };

  using File = std::unique_ptr<std::FILE, CloseFile>;

  static File create_file(const std::string& path);
  bool names_code() const { return perf_map_ || jitdump_ || gdb_; }
  void name_for_tools(const vm::Code& code, const std::string& name);

  const Options& options_;
  std::mutex mutex_;
  File json_;
  File perf_map_;
  std::optional<Jitdump> jitdump_;
  std::optional<GdbSymbols> gdb_;
  Totals by_tier_[3] = {};
  size_t copies_ = 0;
  size_t osr_entries_ = 0;
  size_t side_exits_ = 0;
  size_t taken_exits_ = 0;
  std::vector<std::string> failures_;
  size_t vector_loops_ = 0;
  size_t guesses_ = 0;
  size_t inlined_guesses_ = 0;
  size_t assumed_guesses_ = 0;
  size_t loops_left_ = 0;
};

}  // namespace hunch::runtime
