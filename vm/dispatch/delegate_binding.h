#pragma once

namespace hunch::vm {

class Method;
class Type;

// The fields of a new delegate. It is open if `open_target` is set, and its `target` is then the delegate itself.
struct DelegateBinding {
  Method* method_pointer;
  Method* open_target;
  bool needs_target;  // It is closed over `this`, so a null target is an ArgumentException.
};

// How a delegate of that type calls `method`, which is what ldftn or ldvirtftn gave.
DelegateBinding choose_binding(Type* delegate_type, Method* method);

}  // namespace hunch::vm
