#pragma once

#include <vector>

#include "jit/values/body_builder.h"

// The code that checked mode adds to CoreLib's natives: see vm/objects/declared_types.h.
namespace hunch::jit {

// Has ObjectHandleOnStack.Create<T> note its T. Does nothing in any other method.
void note_handle_type(BodyBuilder& builder);

// Make one before the call of the native whose body is being built.
class NativeCheck {
 public:
  explicit NativeCheck(BodyBuilder& builder);

  void finish(const Value& result);

 private:
  struct Variable {
    Instruction* address;
    Instruction* type;
  };

  void check(Instruction* object, Instruction* type);

  BodyBuilder& builder_;
  std::vector<Variable> variables_;  // That the native may set.
};

}  // namespace hunch::jit
