#pragma once

#include "jit/regalloc/machine.h"

namespace hunch::jit {

// What is in the registers at some point. A live value that is not here is in its home in the frame.
struct RegisterState {
  Instruction* occupants[register_limit];  // Only those in `occupied` have a meaning.
  RegisterSet occupied = 0;
  RegisterSet saved = 0;  // Those whose values are in their homes too.

  Register find(const Instruction* value) const {
    for (RegisterSet left = occupied; left != 0; left &= left - 1) {
      if (occupants[first_of(left)] == value) return first_of(left);
    }
    return no_register;
  }

  bool is_in_home(const Instruction* value) const {
    const Register number = find(value);
    return number == no_register || (saved & set_of(number)) != 0;
  }

  void put(Register number, Instruction* value, bool is_saved) {
    occupants[number] = value;
    occupied |= set_of(number);
    saved = is_saved ? saved | set_of(number) : saved & ~set_of(number);
  }

  void release(Register number) {
    occupied &= ~set_of(number);
    saved &= ~set_of(number);
  }
};

}  // namespace hunch::jit
