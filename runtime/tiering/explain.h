#pragma once

#include <string>

#include "jit/compiler.h"

namespace hunch::runtime {

const char* name_of(jit::GuessKind kind);

// A few indented lines.
std::string explain_as_text(const jit::Guess& guess);
std::string explain_as_text(const jit::ExitNote& exit);
std::string explain_as_text(const jit::LoopVerdict& loop);

// One JSON object, on one line. `compiled` is the method whose code holds the guard.
std::string explain_as_json(const jit::Guess& guess, vm::Method* compiled);

}  // namespace hunch::runtime
