#pragma once

#include <string>
#include <vector>

#include "jit/exits/place_exits.h"
#include "jit/import/import.h"
#include "jit/inline/guess.h"

namespace hunch::jit {

struct CompileOptions {
  GuessPolicy guess_policy;
  bool dumps_ir = false;  // On stderr.
  bool lists_code = false;
};

struct Compilation {
  const vm::Code* code;
  std::vector<Guess> guesses;
  std::vector<ExitNote> exits;
  std::string listing;
};

// Compiles on any thread, in native mode. Throws a Failure if the method cannot be loaded or its IL is invalid.
// A huge method gets tier-0 code where tier 1 is asked for.
Compilation compile(const Unit& requested, const CompileOptions& options);

}  // namespace hunch::jit
