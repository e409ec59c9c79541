// The write barrier, which sets cards: see gc/barrier.h.
#include "gc/barrier.h"
#include "jit/codegen/emitter.h"
#include "jit/codegen/fields.h"

namespace hunch::jit {

// The scratch register holds an offset in the old space, and is left with the card's address.
void Emitter::set_cards_from_scratch(uint32_t count) {
  assembler_.compute(Arithmetic::ShiftRight, scratch_, scratch_, Immediate{gc::card_shift});
  set_cards_at(thread_fields::cards, count);
}

void Emitter::set_cards_at(const vm::ThreadField& offset, uint32_t count) {
  assembler_.compute(Arithmetic::Add, scratch_, scratch_, of_thread(offset));
  for (uint32_t card = 0; card < count; card++)
    assembler_.store(Memory{scratch_, static_cast<int32_t>(card), 1}, Immediate{1});
}

// Sets `count` cards in both tables, from that of the byte `offset` past the destination.
void Emitter::set_both_cards(uint32_t offset, uint32_t count) {
  assembler_.compute(Arithmetic::Subtract, scratch_, destination(), of_thread(thread_fields::old_range));
  if (offset != 0) assembler_.compute(Arithmetic::Add, scratch_, scratch_, Immediate{offset});
  set_cards_from_scratch(count);
  set_cards_at(thread_fields::changed_offset, count);
}

// Follows the write. Only the test for the old space is in line.
void Emitter::expand_barrier() {
  const bool is_copy = current_->is(Opcode::Copy);
  if (current_->operand(0)->is(Opcode::SlotAddress) || (!is_copy && is_encoded(1))) return;
  const CodeLabel done = assembler_.new_label();
  if (favors_size && !is_copy) {
    // To set both cards whatever the value takes half the code.
    assembler_.branch_on_range(destination(), of_thread(thread_fields::old_range), false, done);
    set_cards_from_scratch(1);
    set_cards_at(thread_fields::changed_offset, 1);
    return assembler_.bind(done);
  }
  const auto record_store = [done, this] {
    const CodeLabel is_not_young = assembler_.new_label();
    const CodeLabel has_offset = assembler_.new_label();
    const Memory old_range = of_thread(thread_fields::old_range);
    assembler_.branch_on_range(in(1), of_thread(thread_fields::watched_range), false, done);
    assembler_.branch(Condition::AboveEqual, scratch_, of_thread(thread_fields::young_size), is_not_young);
    assembler_.compute(Arithmetic::Subtract, scratch_, destination(), old_range);
    assembler_.bind(has_offset);
    set_cards_from_scratch(1);
    assembler_.jump(done);
    // The changed cards follow the dirty ones, as if they were those of a second old space.
    assembler_.bind(is_not_young);
    assembler_.compute(Arithmetic::Subtract, scratch_, destination(), old_range);
    assembler_.compute(Arithmetic::Add, scratch_, scratch_, old_range.plus(8));
    assembler_.jump(has_offset);
  };
  const auto record_block = [done, this] {
    const uint32_t first = current_->layout->traced.front().offset;
    const uint32_t last = current_->layout->traced.back().offset;
    if (first != last) set_both_cards(first, ((last - first - 1) >> gc::card_shift) + 1);
    set_both_cards(last, 1);
    assembler_.jump(done);
  };
  assembler_.branch_on_range(destination(), of_thread(thread_fields::old_range), true,
                             is_copy ? defer(record_block) : defer(record_store));
  assembler_.bind(done);
}

}  // namespace hunch::jit
