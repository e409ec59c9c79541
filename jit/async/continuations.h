#pragma once

#include <optional>
#include <span>

#include "jit/async/contexts.h"
#include "vm/jit_interface/async.h"

namespace hunch::jit {

// Where a method carries on after an await that suspended it.
enum class Scheduling : uint8_t {
  Anywhere,    // Wherever what it awaited ends. That has seen to it.
  Captured,    // Under the synchronisation context or the task scheduler that it had.
  ThreadPool,  // ConfigureAwait(false).
};

// Fills and reads the continuations of one await, which is at the builder's origin.
class ContinuationBuilder {
 public:
  struct Shape {
    Scheduling scheduling;
    bool catches;      // The await lies in a try block. Otherwise an exception passes the method by.
    vm::Type* result;  // Of the await, or null.
    std::span<vm::Type* const> saved;
  };

  // `method` is the awaited form that first ran.
  ContinuationBuilder(BodyBuilder& builder, vm::Method* method, const Shape& shape);

  vm::Type* type() const { return point_->continuation_class; }
  int64_t offset_of_saved(size_t index) const { return offset_of(first_saved_ + index); }

  // Fills all but the saved values, and makes it the next to run after the callee's. Leaves `contexts` on the thread.
  void chain(Instruction* continuation, Instruction* callees, const std::optional<Contexts>& contexts) const;

  // Throws what the callee threw, or returns its result.
  Value take_result(Instruction* continuation) const;
  // Each of these leaves the continuation with no reference to what it takes.
  Value take_saved(Instruction* continuation, size_t index) const { return take(continuation, first_saved_ + index); }

 private:
  int64_t offset_of(size_t field) const { return vm::offsets::object_data + point_->offsets[field]; }
  Value take(Instruction* continuation, size_t field) const;

  BodyBuilder& builder_;
  const Scheduling scheduling_;
  const vm::SuspensionPoint* point_;
  // The numbers of its fields, which start with the execution context. 0 for one that it lacks.
  size_t scheduler_ = 0;
  size_t exception_ = 0;
  size_t result_ = 0;
  size_t first_saved_ = 0;
};

// The offset of the await at which a continuation was made.
Instruction* await_offset_of(BodyBuilder& builder, Instruction* continuation);

}  // namespace hunch::jit
