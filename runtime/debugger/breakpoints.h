#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>

#include "base/function_ref.h"
#include "runtime/inspection/syntax.h"
#include "runtime/symbols/portable_pdb.h"
#include "vm/threads/step_cells.h"

namespace hunch::vm {
class Module;
}

namespace hunch::runtime::debugger {

struct BreakpointRequest {
  enum class Kind : uint8_t { Line, Function, Entry };

  Kind kind;
  std::string place;  // A file's path, or a function's name.
  uint32_t line = 0;
  uint32_t column = 0;  // 0 for any.
  std::string condition, hit_condition, log_message;

  bool operator==(const BreakpointRequest&) const = default;
};

struct BreakpointStatus {
  int id;
  std::optional<SequencePoint> statement;  // Nothing unless it is bound.
  std::string problem;
};

// What a thread that has hit a breakpoint needs, even while it is being removed.
class Breakpoint {
 public:
  explicit Breakpoint(BreakpointRequest wanted);

  // Counts a hit, and returns whether the hit condition holds.
  bool count_hit();

  const BreakpointRequest request;
  std::optional<inspection::Expression> condition;
  std::string fault;  // In the request. Such a one is never bound.
  std::atomic<int> id = 0;
  std::atomic<bool> is_removed = false;

 private:
  void read_hit_condition();

  std::string hit_test_ = ">=";
  uint64_t hit_operand_ = 0;
  std::atomic<uint64_t> hit_count_ = 0;
};

// The user's breakpoints, and the step points that they are bound to in each module that has symbols. A module that is
// loaded twice has them twice. Any thread, in either mode.
class Breakpoints {
 public:
  using Wanted = std::vector<std::pair<int, BreakpointRequest>>;  // With the id of each.

  // Replaces those of that kind, and for lines those of that file. One that stays as it was keeps its count.
  std::vector<BreakpointStatus> replace(BreakpointRequest::Kind kind, std::string_view path, const Wanted& wanted);
  void clear();

  // Returns those that are bound now and were not, or the other way round.
  std::vector<BreakpointStatus> add_module(vm::Module& module, const PortablePdb& pdb);
  std::vector<BreakpointStatus> remove_module(const vm::Module& module);

  bool has_any_in(const vm::Module* module, vm::Token method) const;
  std::vector<std::shared_ptr<Breakpoint>> find(const vm::Module* module, vm::Token method, uint32_t il_offset) const;
  vm::StepCells cells() const;

  // The editor's path for a file that has moved since it was compiled, if a breakpoint has shown it.
  std::string path_of(const std::string& document) const;

 private:
  using Site = std::tuple<const vm::Module*, vm::Token, uint32_t>;

  struct Binding {
    std::shared_ptr<Breakpoint> breakpoint;
    SequencePoint statement;
  };

  void bind(const std::shared_ptr<Breakpoint>& breakpoint, vm::Module& module, const PortablePdb& pdb);
  BreakpointStatus status_of(const Breakpoint& breakpoint) const;
  std::vector<BreakpointStatus> changes_by(FunctionRef<void()> change);

  mutable std::mutex mutex_;
  std::vector<std::shared_ptr<Breakpoint>> all_;
  std::map<vm::Module*, const PortablePdb*> modules_;
  std::multimap<Site, Binding> bindings_;
  std::map<std::string, std::string> moved_files_;
};

}  // namespace hunch::runtime::debugger
