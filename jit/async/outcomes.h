#pragma once

#include "jit/values/body_builder.h"
#include "vm/jit_interface/async.h"

namespace hunch::jit {

// What the awaited form of a method returns.
struct Outcome {
  Instruction* continuation;  // Null at run time, unless the method was suspended.
  Value result;               // Void if it has none. Otherwise it means nothing beside a continuation.
};

Outcome split_outcome(ValueBuilder& builder, vm::Method* form, const Value& returned);

// The outcome of `form` when it has finished, and when it has not.
Value finished_outcome(ValueBuilder& builder, vm::Method* form, const Value& result);
Value suspended_outcome(ValueBuilder& builder, vm::Method* form, Instruction* continuation);

// What probing code counts at an await.
constexpr size_t finished_count = 0, suspended_count = 1, resumed_count = 2, await_counts = 3;

// Branches on whether an outcome has a continuation. Goes on where it has none, and returns the other block, which lies
// in `region`. The probe belongs to the builder's origin.
Block* branch_on_suspension(BodyBuilder& builder, Instruction* continuation, Region* region);

// Makes the builder's method return what awaiting `task` gives, with no frame of its own in between.
void forward_task(BodyBuilder& builder, const Value& task);

}  // namespace hunch::jit
