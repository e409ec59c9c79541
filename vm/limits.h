#pragma once

#include <cstdint>

// How large the parts of an image may be. Each limit lies far above what compilers make, and bounds the stack, the
// memory or the time that a malformed image can take. docs/compatibility.md lists them.
namespace hunch::vm::limits {

// Of the loader's calls within each other, as for the nested types of a signature or the structs within a struct.
constexpr uint32_t nesting = 1'000;
// Of those calls, in answer to one question. A few types that each name the next one twice spell out billions.
constexpr uint32_t loading_steps = 1'000'000;
// Of generic arguments, elements and pointers within each other. Generic recursion adds a level with each call.
constexpr uint32_t generic_depth = 10'000;
constexpr uint32_t base_classes = 1'000;
constexpr uint32_t interfaces = 4'096;
constexpr uint32_t fields = 65'535;  // As on .NET.
constexpr uint32_t type_size_in_bytes = 1 << 27;
constexpr uint32_t references_in_type = 1 << 18;
constexpr uint32_t type_name_length = 1 << 20;  // A longer one is cut short.
constexpr uint32_t parameters = 16'384;

constexpr uint32_t il_size_in_bytes = 8 << 20;
// A larger method runs as tier-0 code without counters, since some passes take more than linear time.
constexpr uint32_t optimized_il_size_in_bytes = 256 << 10;
constexpr uint32_t optimized_clauses = 4'096;
constexpr uint32_t locals = 65'535;
constexpr uint32_t stack_depth = 65'535;
constexpr uint32_t clauses = 32'768;
constexpr uint32_t clause_nesting = 1'000;
// Of finally handlers. Each counts with those within it, and a small one again for each of its first few ways out.
constexpr uint32_t copied_il_in_bytes = 4 << 20;
constexpr uint32_t ir_instructions = 8'000'000;
// Values that are live at a block's start or at a call, and references in a frame: each is counted at every place.
constexpr uint32_t live_values = 16'000'000;

}  // namespace hunch::vm::limits
