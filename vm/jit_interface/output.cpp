#include "vm/jit_interface/output.h"

#include "vm/code/code_services.h"
#include "vm/loader/load_context.h"
#include "vm/loader/world.h"
#include "vm/types/method.h"

namespace hunch::vm {

void* MethodMemory::allocate(size_t size_in_bytes, size_t alignment) const {
  return method_->context().allocate(size_in_bytes, alignment);
}

void install_code(const Method* method, std::span<const uint8_t> bytes, Code* code) {
  method->world().code->space.add(bytes, code->alignment(), code, &method->context());
}

void watch_fact(HierarchyFact* fact, const Code& code, CodePatch patch) {
  code.methods[0].method->world().code->hierarchy.watch(*fact, code, patch);
}

}  // namespace hunch::vm
