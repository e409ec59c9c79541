#pragma once

#include <vector>

#include "vm/types/signature.h"

namespace hunch::vm {

// Room for a list of types while it is put together. Most lists are short, and then it allocates nothing.
class TypeBuffer {
 public:
  TypeBuffer() = default;
  TypeBuffer(const TypeBuffer&) = delete;
  TypeBuffer& operator=(const TypeBuffer&) = delete;

  std::span<Type*> take(size_t count) {
    if (count <= std::size(few_)) return {few_, count};
    many_.resize(count);
    return many_;
  }

 private:
  Type* few_[6];
  std::vector<Type*> many_;
};

}  // namespace hunch::vm
