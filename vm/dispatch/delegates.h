#pragma once

#include <cstdint>

#include "vm/dispatch/delegate_binding.h"
#include "vm/objects/object.h"

namespace hunch::vm {

class Method;
class Type;

// System.MulticastDelegate. A call is always `method_pointer(target, arguments...)`.
struct Delegate : Object {
  Object* target;  // The delegate itself if it is open or multicast.
  Object* helper;  // CoreLib's, which caches Delegate.Method there.
  Method* method_pointer;
  Method* open_target;  // CoreLib's _methodPtrAux: null for a closed delegate.

  bool is_multicast() const;
  bool wraps_native_function() const;  // The function is then in `open_target`.

  // These lie where the class library's version has them, and serve other ends unless it is multicast.
  Array*& invocation_list();
  intptr_t& invocation_count();
};

// Fills in a new delegate, even one that is closed over a null `this`.
void bind_delegate(Object* delegate, Object* target, const DelegateBinding& binding);

// The body of every delegate's constructor.
void construct_delegate(Object* delegate, Object* target, Method* method);

// The method that Delegate.Method reports, never a stub. For a multicast delegate it is that of the last in the list.
Method* delegate_target_method(Object* delegate);

Method* delegate_invoke_method(Type* delegate_type);

}  // namespace hunch::vm
