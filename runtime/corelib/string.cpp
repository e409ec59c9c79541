#include "runtime/corelib/core_natives.h"
#include "runtime/natives/qcall.h"
#include "vm/objects/allocation.h"
#include "vm/objects/string_literals.h"

namespace hunch::runtime {
namespace {

vm::InternedStrings& interned() { return *this_world().interned_strings; }

void intern(StringHandleOnStack string) { string.set(interned().intern(string.get())); }
void find_interned(StringHandleOnStack string) { string.set(interned().find(string.get())); }

vm::String* allocate(vm::Type* /*string_type*/, intptr_t length) { return vm::new_string_of_length(length); }

}  // namespace

NativeList string_natives() {
  static const Native natives[] = {
      native<intern>("String_Intern"),
      native<find_interned>("String_IsInterned"),
      native<allocate>("System.String::FastAllocateString"),
  };
  return natives;
}

}  // namespace hunch::runtime
