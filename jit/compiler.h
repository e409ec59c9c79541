#pragma once

#include <string>
#include <vector>

#include "jit/codegen/generate_code.h"
#include "jit/exits/place_exits.h"
#include "jit/import/import.h"
#include "jit/inline/guess.h"

namespace hunch::jit {

class LinkReader;

struct CompileOptions {
  GuessPolicy guess_policy;
  bool dumps_ir = false;  // On stderr.
  bool lists_code = false;
  bool makes_direct_calls = false;
  LinkReader* links = nullptr;  // For a side exit that an image froze.
};

// What the vectoriser made of a hot innermost loop.
struct LoopVerdict {
  vm::Method* method;  // Whose IL has it.
  uint32_t il_offset;
  uint32_t width;  // How many trips it does at once, or 0 if it was refused.
  std::string_view refusal;
};

struct Compilation : GeneratedCode {
  std::vector<Guess> guesses;
  std::vector<ExitNote> exits;
  std::vector<LoopVerdict> loops;
  std::vector<vm::Assumption> assumptions;
};

// Compiles on any thread, in native mode. Throws a Failure if the method cannot be loaded or its IL is invalid.
// A huge method gets tier-0 code where tier 1 is asked for.
Compilation compile(const Unit& requested, const CompileOptions& options);

}  // namespace hunch::jit
