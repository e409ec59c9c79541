#pragma once

#include <span>

#include "jit/import/clause_tree.h"

namespace hunch::vm {
class Method;
}

namespace hunch::jit {

// What one scan of a method's IL tells, without resolving any token.
struct IlSummary {
  struct Offset {
    uint8_t ways_in : 2;  // Stops counting at 2.
    bool is_instruction : 1;
    bool starts_block : 1;
    bool is_loop_header : 1;
    bool starts_handler : 1;  // Or a filter.
  };

  struct Variable {
    bool is_loaded : 1;
    bool is_stored : 1;
    bool is_address_taken : 1;
    bool is_used_by_filter : 1;
  };

  std::span<Offset> offsets;      // One more than there are bytes.
  std::span<Variable> variables;  // The arguments, the locals, and then any that the importer has to itself.
  ClauseTree clauses;
  uint32_t instruction_count;
  uint32_t call_count;
  bool has_branch;  // Or a switch, or a protected region.
  bool has_loop;
  bool has_return;
  bool has_localloc;
  bool is_accessor;  // It only moves a few arguments, constants and instance fields about.
};

// Fails with InvalidProgram if the method is too large, its clauses are malformed or a branch goes where none may.
IlSummary summarize_il(vm::Method* method, Arena& arena, size_t hidden_count = 0);

}  // namespace hunch::jit
