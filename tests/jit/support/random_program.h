#pragma once

#include <cstdint>
#include <string>

namespace hunch::jit {

// The IR of a made-up method of three I32 parameters, shaped like the importer's: variables in slots, loops over
// arrays, guards, structs, handlers and gotos, with arbitrary probabilities. It always finishes.
std::string random_program(uint32_t seed);

}  // namespace hunch::jit
