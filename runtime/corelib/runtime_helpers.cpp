#include <cstring>

#include "runtime/corelib/core_natives.h"
#include "runtime/natives/qcall.h"
#include "vm/loader/world.h"
#include "vm/objects/allocation.h"
#include "vm/objects/identity_hash.h"
#include "vm/threads/stack_limits.h"
#include "vm/threads/suspension.h"
#include "vm/types/type.h"

namespace hunch::runtime {
namespace {

// Never zero for an object, so CoreLib never needs its slow path.
int32_t hash_code(vm::Object* object) { return object != nullptr ? vm::identity_hash(object) : 0; }

// Both are boxes of one type.
bool contents_equal(vm::Object* left, vm::Object* right) {
  return std::memcmp(left->data(), right->data(), left->type->field_bytes()) == 0;
}

void replace_with_blank_copy(ObjectHandleOnStack object) { object.set(vm::new_object_like(object.get())); }

void flush_all_processors() { vm::Thread::current().world().suspension->flush_all_processors(); }

}  // namespace

NativeList runtime_helpers_natives() {
  static const Native natives[] = {
      native<flush_all_processors>("Interlocked_MemoryBarrierProcessWide"),
      native<replace_with_blank_copy>("ObjectNative_AllocateUninitializedClone"),
      leaf<contents_equal>("System.Runtime.CompilerServices.RuntimeHelpers::ContentEquals"),
      leaf<vm::has_sufficient_stack>(
          "System.Runtime.CompilerServices.RuntimeHelpers::TryEnsureSufficientExecutionStack"),
      leaf<hash_code>("System.Runtime.CompilerServices.RuntimeHelpers::TryGetHashCode"),
  };
  return natives;
}

}  // namespace hunch::runtime
