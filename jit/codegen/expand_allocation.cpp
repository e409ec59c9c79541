// Bump allocation from the thread's gc::AllocationBuffer, whose memory is zero already.
#include "base/bits.h"
#include "gc/allocation_buffer.h"
#include "jit/codegen/emitter.h"
#include "jit/codegen/fields.h"
#include "jit/ir/class_facts.h"
#include "vm/jit_interface/layouts.h"
#include "vm/jit_interface/records.h"

namespace hunch::jit {

// The result is the cursor, and the scratch register is where the object would end.
void Emitter::finish_allocation(CodeLabel slow) {
  assembler_.branch(Condition::Above, scratch_, of_thread(thread_fields::allocation_limit), slow);
  assembler_.store(of_thread(thread_fields::allocation_cursor), scratch_);
  assembler_.store(class_of_object(out()), loaded_class_reference());
}

void Emitter::expand_new_object() {
  const uint32_t size = current_->class_type->base_size;
  if (size > gc::max_inline_allocation_size) return call_helper(vm::Helper::NewObject, loaded_class_reference());
  const CodeLabel done = assembler_.new_label();
  assembler_.load(out(), of_thread(thread_fields::allocation_cursor));
  assembler_.load_address(scratch_, Memory{out(), align_up(static_cast<int32_t>(size), 8)});
  finish_allocation(defer_helper(vm::Helper::NewObject, done, loaded_class_reference()));
  assembler_.bind(done);
}

void Emitter::expand_new_vector() {
  const vm::Type* type = current_->class_type;
  const Register length = in(0);
  const CodeLabel done = assembler_.new_label();
  const CodeLabel slow = defer_helper(vm::Helper::NewVector, done, loaded_class_reference(), length);
  assembler_.load(out(), of_thread(thread_fields::allocation_cursor));
  if (const std::optional<int32_t> size = constant_allocation_size(current_)) {
    assembler_.load_address(scratch_, Memory{out(), *size});
  } else {
    const auto base_size = static_cast<int32_t>(type->base_size);
    const int64_t element_size = type->component_size();
    const int64_t room = int64_t{gc::max_inline_allocation_size} - align_up(base_size, 8);
    assembler_.branch(Condition::Above, length, Immediate{room / element_size}, slow);
    assembler_.compute(Arithmetic::Multiply, scratch_, length, Immediate{element_size});
    assembler_.load_address(scratch_, Memory{.base = out(), .offset = base_size + 7, .index = scratch_});
    assembler_.compute(Arithmetic::And, scratch_, scratch_, Immediate{-8});
  }
  finish_allocation(slow);
  assembler_.store(Memory{out(), vm::offsets::length, 4}, length);
  assembler_.bind(done);
}

}  // namespace hunch::jit
