#pragma once

#include <span>
#include <vector>

#include "base/arena.h"
#include "gc/contract.h"

namespace hunch::vm {

class Field;
class Type;

// One thread's copies of the [ThreadStatic] fields that it has used. They lie in native memory and never move.
class ThreadStatics {
 public:
  void* address_of(Field* field);

  // By thread-static index; null where there is no copy yet. `address_of` may move the table.
  std::span<void*> addresses() { return addresses_; }

  void visit(gc::RootVisitor& visitor) const;

 private:
  struct Value {
    Type* type;
    void* address;
  };

  Arena storage_;
  std::vector<void*> addresses_;
  std::vector<Value> values_;
};

}  // namespace hunch::vm
