#pragma once

#include <cstdint>

#include "jit/ir/link.h"

namespace hunch::jit {

struct Instruction;

// A number that machine code holds, and that another process must work out for itself.
struct Reference {
  Link link;
  int64_t value_of_link;
  uint8_t addend = 0;
  bool is_hashed = false;  // The code holds the vm::lookup_hash of the sum.

  static Reference to(Symbol symbol, const void* subject) { return {{symbol, subject}, value_of({symbol, subject})}; }
  // A constant that is only compared needs nothing loaded.
  static Reference to_compare(const Instruction* constant);
  static Reference to_use(const Instruction* constant);

  Reference plus(uint8_t offset) const { return {link, value_of_link, offset}; }
  Reference hashed() const { return {link, value_of_link, addend, true}; }

  int64_t value() const { return is_hashed ? hash() : value_of_link + addend; }
  bool is_wide() const { return static_cast<uint64_t>(value()) > INT32_MAX; }

 private:
  int64_t hash() const;
};

// The instructions at `offset` have room for 64 bits if the reference is wide, and otherwise for 31.
struct Relocation {
  uint32_t offset;
  Reference reference;
};

// Each architecture's folder defines these two.

void relocate(uint8_t* place, bool is_wide, int64_t value);

// A bit for each feature of this processor that changes what the compiler emits.
uint32_t processor_features();

}  // namespace hunch::jit
