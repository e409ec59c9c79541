#pragma once

#include <string>

#include "jit/ir/graph.h"

namespace hunch::jit {

// The text form of a graph, which docs/optimizer.md describes. Values are numbered in order of appearance.
std::string print(const Graph& graph);

// A constant or a slot's address as it appears in that text: `3`, `null`, `type<List<int>>`, `$0`.
std::string print_floating(const Instruction* value);

// The words of the text form, in the order of their enumerators or bits.
inline constexpr std::string_view value_type_names[] = {"void", "i32",   "i64",  "f32", "f64",
                                                        "ref",  "byref", "v128", "v256"};
inline constexpr std::string_view scalar_names[] = {"i8",  "u8",  "i16", "u16",   "i32",  "i64",
                                                    "f32", "f64", "ref", "byref", "v128", "v256"};
inline constexpr std::string_view condition_names[] = {"eq", "ne", "lt", "ge", "gt", "le", "ult", "uge", "ugt", "ule"};
inline constexpr std::string_view flag_names[] = {"unsigned",    "volatile",      "immutable", "barrier",  "not_null",
                                                  "checks_null", "never_returns", "field",     "in_bounds"};
inline constexpr std::string_view call_kind_names[] = {"direct", "virtual", "delegate", "indirect",
                                                       "leaf",   "runtime", "native"};

// Which of an instruction's fields its opcode uses.
bool has_condition(Opcode opcode);
bool has_scalar(Opcode opcode);
bool has_class(Opcode opcode);

}  // namespace hunch::jit
