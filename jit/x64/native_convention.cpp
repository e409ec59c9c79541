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

// A word that holds nothing but floats travels in a float register. One with no field stands for bytes that the C
// struct declares; .NET takes those for integers, unless they follow a last field that is a float.
Scalar class_of_word(const vm::ValueLayout& layout, uint32_t offset) {
  bool is_floats = false;
  for (const Piece& piece : layout.pieces) {
    if (piece.offset / 8 != offset / 8) continue;

    if (!is_float(piece.scalar)) return is_traced(piece.scalar) ? piece.scalar : Scalar::I64;
    is_floats = true;
  }
  const bool trails_float =
      !layout.pieces.empty() && layout.pieces.back().offset < offset && is_float(layout.pieces.back().scalar);
  return (is_floats || trails_float) && !goes_in_memory(layout) ? Scalar::F64 : Scalar::I64;
}

std::vector<Piece> words_of(const vm::ValueLayout& layout) {
  if (!layout.is_struct) return {layout.pieces[0]};
  if (!goes_in_memory(layout) && std::ranges::any_of(layout.pieces, vm::is_vector, &Piece::scalar))
    refuse_vector_struct();
  std::vector<Piece> words;
  for (uint32_t offset = 0; offset < layout.size; offset += 8) words.push_back({offset, class_of_word(layout, offset)});
  return words;
}

}  // namespace

NativeCallPlan plan_native_call(std::span<const vm::ValueLayout* const> arguments, const vm::ValueLayout* result) {
  NativeCallPlan plan{.returns_through_pointer = result && goes_in_memory(*result)};
  if (result && !plan.returns_through_pointer) plan.result = words_of(*result);

  size_t generals = plan.returns_through_pointer ? 1 : 0;
  size_t floats = 0;
  size_t stack_words = 0;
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
    const size_t alignment_in_words = is_on_stack ? std::max(arguments[index]->alignment / 8, 1U) : 1;
    const auto gap_words = static_cast<uint32_t>(-stack_words % alignment_in_words);
    if (is_on_stack) stack_words += gap_words + words.size();
    for (const Piece& word : words)
      plan.words.push_back({index, word, is_on_stack, false, word.offset == 0 ? gap_words : 0});
  }
  return plan;
}

}  // namespace hunch::jit
