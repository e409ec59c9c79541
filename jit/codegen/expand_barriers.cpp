// The write barrier, which marks the card table: see gc::Barrier.
#include "gc/heap.h"
#include "jit/codegen/emitter.h"
#include "jit/codegen/fields.h"

namespace hunch::jit {

// The scratch register holds an offset in the old space.
void Emitter::mark_cards_from_scratch(uint32_t count) {
  assembler_.compute(Arithmetic::ShiftRight, scratch_, scratch_, Immediate{gc::card_shift});
  assembler_.compute(Arithmetic::Add, scratch_, scratch_, of_thread(thread_fields::cards));
  for (uint32_t card = 0; card < count; card++)
    assembler_.store(Memory{scratch_, static_cast<int32_t>(card), 1}, Immediate{1});
}

// Marks `count` cards, from that of the byte `offset` past the destination.
void Emitter::mark_cards(uint32_t offset, uint32_t count) {
  assembler_.compute(Arithmetic::Subtract, scratch_, destination(), of_thread(thread_fields::old_range));
  if (offset != 0) assembler_.compute(Arithmetic::Add, scratch_, scratch_, Immediate{offset});
  mark_cards_from_scratch(count);
}

// Follows the write. Only the test for the old space is in line.
void Emitter::expand_barrier() {
  const bool is_copy = current_->is(Opcode::Copy);
  if (current_->operand(0)->is(Opcode::SlotAddress) || (!is_copy && is_encoded(1))) return;
  const CodeLabel done = assembler_.new_label();
  if (favors_size && !is_copy) {
    // To mark the card whatever the value takes half the code.
    assembler_.branch_on_range(destination(), of_thread(thread_fields::old_range), false, done);
    mark_cards_from_scratch(1);
    return assembler_.bind(done);
  }
  const auto record_store = [done, this] {
    assembler_.branch_on_range(in(1), of_thread(thread_fields::watched_range), false, done);
    mark_cards(0, 1);
    assembler_.jump(done);
  };
  const auto record_block = [done, this] {
    const uint32_t first = current_->layout->traced.front().offset;
    const uint32_t last = current_->layout->traced.back().offset;
    if (first != last) mark_cards(first, ((last - first - 1) >> gc::card_shift) + 1);
    mark_cards(last, 1);
    assembler_.jump(done);
  };
  assembler_.branch_on_range(destination(), of_thread(thread_fields::old_range), true,
                             is_copy ? defer(record_block) : defer(record_store));
  assembler_.bind(done);
}

}  // namespace hunch::jit
