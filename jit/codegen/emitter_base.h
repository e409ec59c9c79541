#pragma once

#include <functional>

#include "jit/codegen/macro_assembler.h"

namespace hunch::jit {

// What every architecture's MacroAssembler keeps track of. `Label` is its assembler's.
template <typename Label>
class EmitterBase : public MacroAssembler {
 protected:
  EmitterBase(const Allocation& allocation, const Frame& frame, EmitOptions options)
      : allocation_(allocation), frame_(frame), notes_relocations_(options.notes_relocations) {
    sites_.reserve(32);
    slow_paths_.reserve(16);
  }

  static Label to_label(CodeLabel label) { return Label(static_cast<uint32_t>(label)); }

  const Assignment& assignment() const { return allocation_.assignments[current_->id]; }
  bool is_encoded(size_t index) const { return assignment().operands[index] == no_register; }
  void record_site(uint32_t offset) { sites_.push_back({offset, current_}); }
  void record_relocation(uint32_t offset, const Reference& reference) {
    if (notes_relocations_) relocations_.push_back({offset, reference});
  }

  // What the current instruction names.
  Reference class_reference() const { return Reference::to(Symbol::Type, current_->class_type); }
  Reference loaded_class_reference() const { return Reference::to(Symbol::LoadedType, current_->class_type); }
  Reference counter_reference() const {
    return current_->is(Opcode::CountCall)
               ? Reference::to(Symbol::State, current_->method)
               : Reference::to(Symbol::Data, reinterpret_cast<const void*>(current_->immediate));
  }

  void save_vectors() {
    for (const Move& save : assignment().vector_saves) move(save);
  }
  void restore_vectors() {
    for (const Move& save : assignment().vector_saves) move({save.from, save.to, save.size_in_bytes});
  }

  // Returns the label of code that `emit` adds later, out of line, for the current instruction.
  Label defer(std::function<void()> emit) {
    slow_paths_.push_back({new_label(), current_, std::move(emit)});
    return to_label(slow_paths_.back().label);
  }

  void emit_slow_paths() {
    // One may add another.
    for (size_t index = 0; index != slow_paths_.size();) {
      const SlowPath path = std::move(slow_paths_[index++]);
      current_ = path.instruction;
      bind(path.label);
      path.emit();
    }
  }

  const Allocation& allocation_;
  const Frame& frame_;
  const Instruction* current_ = nullptr;
  const bool notes_relocations_;
  std::vector<EmittedSite> sites_;
  std::vector<Relocation> relocations_;

 private:
  struct SlowPath {
    CodeLabel label;
    const Instruction* instruction;
    std::function<void()> emit;
  };

  std::vector<SlowPath> slow_paths_;
};

// A comment line for a listing, which names the addresses that the instruction's code holds. Empty if there are none.
std::string annotation_of(const Instruction* instruction);

}  // namespace hunch::jit
