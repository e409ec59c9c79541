#pragma once

#include <map>

#include "jit/ir/unit.h"
#include "jit/values/inlined_body.h"
#include "jit/values/value_builder.h"
#include "vm/jit_interface/profiles.h"

namespace hunch::jit {

// Builds the body of one method, on its own or inlined: the difference is in where arguments come from and where
// results go, and it ends here.
class BodyBuilder : public ValueBuilder {
 public:
  // Starts the graph's entry block.
  BodyBuilder(Graph& graph, Expander expand, const Unit& unit);
  BodyBuilder(Graph& graph, Expander expand, const InlineFrame& frame, std::span<Instruction* const> passed,
              Region* region, InlinedBody& body);

  const Unit unit;
  vm::Method* const method;
  Region* const outer_region = nullptr;
  // For an OSR entry, the old frame's pointer. For a filter, that and the exception.
  std::span<Value> arguments;

  bool is_inlined() const { return inlined_ != nullptr; }
  bool may_be_contained() const;
  // Ends the block.
  void return_value(const Value& value);
  // Likewise, for the result of the call just made, which becomes a tail call if it can.
  void return_from_call(const Value& value, uint8_t frames_left = 1);
  // Whether a tail call could pass such arguments with no frame to keep them in.
  bool has_room_for(std::span<const vm::ValueLayout* const> layouts) const;
  // Adds the class initialisation that entering the method triggers.
  void initialize_owner();

  void count_call();
  void count(std::atomic<uint32_t>* counter);

  // The probe of the IL instruction at an offset. Probing code gets a new one if there is none yet, and baseline
  // code never gets one.
  vm::TargetHistogram* histogram_at(uint32_t il_offset, uint32_t argument = 0);
  std::span<std::atomic<uint32_t>> edge_counts_at(uint32_t il_offset, size_t edge_count);
  // Probes an object at the current instruction, or notes in the graph what its probe saw.
  void observe(Instruction* object, uint32_t argument = 0, bool is_delegate = false);
  // Adds the new probes to the method's profile.
  void publish_profile();

  // The pad is not yet in the graph; `begin_landing_pad` adds it, goes there and returns the exception.
  Region* make_region(vm::ClauseKind kind, Region* parent);
  Instruction* begin_landing_pad(const Region* region);
  // Ends the block with a jump to a new one in `region`, and goes there.
  void continue_in(Region* region);

 private:
  void receive(std::span<Instruction* const> passed);
  void return_scalars(std::span<Instruction* const> results);
  Instruction* last_call_yielding(const Value& value) const;
  bool can_jump(const Instruction* call) const;

  const vm::MethodProfile* profile() const;
  const vm::Probe* find_probe(vm::ProbePlace place) const;
  const vm::Probe& add_probe(const vm::Probe& probe) { return new_probes_[probe.place] = probe; }

  InlinedBody* inlined_ = nullptr;
  std::map<vm::ProbePlace, vm::Probe> new_probes_;
  const vm::ValueLayout* result_ = nullptr;
  Instruction* return_buffer_ = nullptr;
};

}  // namespace hunch::jit
