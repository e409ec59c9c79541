#include "jit/codegen/native_convention.h"

#include <algorithm>

// The System V AMD64 rules, for the types that IL has.
namespace hunch::jit {
namespace {

using vm::Piece;
using vm::Scalar;

constexpr size_t general_register_count = 6;
constexpr size_t float_register_count = 8;

bool goes_in_memory(const vm::ValueLayout& layout) {
  return layout.size > 16 ||
         std::ranges::any_of(layout.pieces, [](Piece piece) { return piece.offset % size_of(piece.scalar) != 0; });
}

// A word that holds nothing but floats travels in a float register.
std::vector<Piece> words_of(const vm::ValueLayout& layout) {
  if (!layout.is_struct) return {layout.pieces[0]};
  std::vector<Piece> words;
  for (uint32_t offset = 0; offset < layout.size; offset += 8) {
    Scalar scalar = goes_in_memory(layout) ? Scalar::I64 : Scalar::F64;
    for (const Piece& piece : layout.pieces) {
      if (piece.offset / 8 == offset / 8 && !is_float(piece.scalar)) {
        scalar = is_traced(piece.scalar) ? piece.scalar : Scalar::I64;
      }
    }
    words.push_back({offset, scalar});
  }
  return words;
}

}  // namespace

NativeCallPlan plan_native_call(std::span<const vm::ValueLayout* const> arguments, const vm::ValueLayout* result) {
  NativeCallPlan plan{.returns_through_pointer = result && goes_in_memory(*result)};
  if (result && !plan.returns_through_pointer) plan.result = words_of(*result);

  size_t generals = plan.returns_through_pointer ? 1 : 0;
  size_t floats = 0;
  for (uint32_t index = 0; index < arguments.size(); index++) {
    const std::vector<Piece> words = words_of(*arguments[index]);
    const size_t more_floats = std::ranges::count_if(words, [](Piece word) { return is_float(word.scalar); });
    const size_t more_generals = words.size() - more_floats;
    const bool is_on_stack = goes_in_memory(*arguments[index]) || generals + more_generals > general_register_count ||
                             floats + more_floats > float_register_count;
    if (!is_on_stack) {
      generals += more_generals;
      floats += more_floats;
    }
    for (const Piece& word : words) plan.words.push_back({index, word, is_on_stack});
  }
  return plan;
}

}  // namespace hunch::jit
