#pragma once

#include <span>
#include <vector>

#include "base/arena.h"
#include "gc/contract.h"

namespace hunch::vm {

class Field;

// One thread's copies of the [ThreadStatic] fields that it has used. They lie in native memory and never move.
//
// Those of a collectible context lie in that context and are its roots, so that they do not keep it alive.
class ThreadStatics {
 public:
  void* address_of(Field* field);

  // By thread-static index; null where there is no copy yet. `address_of` may move the table.
  std::span<void*> addresses() { return addresses_; }

  void visit(gc::RootVisitor& visitor) const;

  // The field whose copy `address` lies in, if `visit` reports that one.
  const Field* field_at(const void* address) const;

  // Drops the copies of dead contexts. The world is stopped.
  void forget_dead();

  // Gives the collectible contexts their copies back, for other threads to use. Managed mode.
  void release();

 private:
  struct Value {
    Field* field;
    void* address;
  };

  Arena storage_{Arena::Placement::Small};
  std::vector<void*> addresses_;
  std::vector<Value> values_;
  std::vector<Value> borrowed_values_;
};

// The calling thread's copy of a [ThreadStatic] field, made on first use. It does not initialise the class.
void* thread_static_address(Field* field);

}  // namespace hunch::vm
