#include "jit/codegen/native_convention.h"

#include <algorithm>

// The AAPCS64 rules, for the types that IL has.
namespace hunch::jit {
namespace {

using vm::Piece;
using vm::Scalar;

constexpr size_t registers_of_each_class = 8;

// One to four floats of one type and nothing else. Each gets a register.
bool is_float_aggregate(const vm::ValueLayout& layout) {
  if (layout.pieces.empty() || layout.pieces.size() > 4) return false;
  const Scalar member = layout.pieces[0].scalar;
  return is_float(member) && layout.size == layout.pieces.size() * size_of(member) &&
         std::ranges::all_of(layout.pieces, [&](Piece piece) { return piece.scalar == member; });
}

bool goes_by_address(const vm::ValueLayout& layout) {
  const auto vectors = static_cast<size_t>(std::ranges::count(layout.pieces, Scalar::V128, &Piece::scalar));
  const bool is_vector_aggregate = vectors == layout.pieces.size() && layout.size == 16 * vectors;
  if (vectors != 0 && (is_vector_aggregate || layout.size == 16)) refuse_vector_struct();
  return layout.size > 16 && !is_float_aggregate(layout);
}

std::vector<Piece> words_in_memory(const vm::ValueLayout& layout) {
  if (!layout.is_struct) return {layout.pieces[0]};
  std::vector<Piece> words;
  for (uint32_t offset = 0; offset < layout.size; offset += 8) words.push_back({offset, Scalar::I64});
  for (const Piece& traced : layout.traced) words[traced.offset / 8] = traced;
  return words;
}

std::vector<Piece> words_in_registers(const vm::ValueLayout& layout) {
  return is_float_aggregate(layout) ? std::vector(layout.pieces.begin(), layout.pieces.end()) : words_in_memory(layout);
}

}  // namespace

NativeCallPlan plan_native_call(std::span<const vm::ValueLayout* const> arguments, const vm::ValueLayout* result) {
  NativeCallPlan plan{.returns_through_pointer = result && goes_by_address(*result)};
  if (result && !plan.returns_through_pointer) plan.result = words_in_registers(*result);

  // Once a value has gone to the stack, its class of registers stays closed.
  size_t generals = 0;
  size_t floats = 0;
  for (uint32_t index = 0; index < arguments.size(); index++) {
    const bool is_address = goes_by_address(*arguments[index]);
    const vm::ValueLayout& layout = is_address ? layout_of(Scalar::I64) : *arguments[index];
    const std::vector<Piece> words = words_in_registers(layout);
    size_t& used = is_float_aggregate(layout) ? floats : generals;
    used += words.size();
    const bool is_on_stack = used > registers_of_each_class;
    for (const Piece& word : is_on_stack ? words_in_memory(layout) : words)
      plan.words.push_back({index, word, is_on_stack, is_address});
  }
  return plan;
}

}  // namespace hunch::jit
