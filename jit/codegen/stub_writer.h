#pragma once

#include "jit/codegen/macro_assembler.h"

namespace hunch::jit {

template <typename Pointee>
Immediate address_of(Pointee* pointer) {
  return {reinterpret_cast<int64_t>(pointer)};
}

// Stubs have two registers to work in besides the scratch one: `call_target` and `temporary` carry no argument.
class StubWriter {
 protected:
  Register argument(size_t index) const { return machine_.arguments.generals[index]; }
  Memory stack_word(size_t index) const { return {machine_.stack_pointer, static_cast<int32_t>(8 * index)}; }

  template <typename Function>
  void call_function(Function* function) {
    as_.load(work_, address_of(function));
    as_.call(work_);
  }

  const std::unique_ptr<MacroAssembler> assembler_ = make_assembler({});
  MacroAssembler& as_ = *assembler_;
  const Machine& machine_ = machine();
  const Register work_ = machine_.call_target;
};

}  // namespace hunch::jit
