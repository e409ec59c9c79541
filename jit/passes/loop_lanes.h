#pragma once

#include <map>

#include "jit/ir/vector_builder.h"
#include "jit/passes/flat_loop.h"

namespace hunch::jit {

// The vectors that hold one value for each of several trips, in the order of memory.
using Lanes = std::vector<Instruction*>;

// The least size in bytes, from `narrowest`, that holds any integer of a range, and how it does.
struct LaneFit {
  uint32_t size;
  bool is_unsigned;
};
LaneFit fit_of(Range range, uint32_t narrowest);

// The operation of two integer terms, lane by lane.
Instruction* combine_lanes(const VectorBuilder& lanes, Opcode opcode, Instruction* left, Instruction* right);

// Works out the terms of a flat loop for as many trips at once as a vector has lanes of the narrowest size. A wider
// value takes several vectors. An integer is worked out in the least size that holds it, or the part of it that is
// wanted.
class LaneBuilder {
 public:
  // `trip` is an I32 that counts the trips before these. What is uniform goes to the gate, and the rest to `body`.
  LaneBuilder(LoopGate& gate, Builder& body, const FlatLoop& flat, Instruction* trip,
              std::span<Instruction* const> starts);

  uint32_t width() const { return size_of(type_) / flat_.narrowest; }

  // Each lane has the low bytes of its value.
  const Lanes& lanes_of(const Term* term, uint32_t size);
  // Each lane has all its bits set or none.
  const Lanes& mask_of(const Term* mask, uint32_t size);
  // In whatever size takes least work.
  uint32_t size_for_mask(const Term* mask) const;

  VectorBuilder vectors(uint32_t size, bool is_unsigned = false) const;
  // Of the first lane of a stream.
  Instruction* address_of(size_t place);

 private:
  Lanes find_lanes(const Term* term, uint32_t size);
  Lanes find_mask(const Term* mask, uint32_t size);
  Lanes spread_linear(const Term* term, uint32_t size);
  Lanes load(const Term* term);
  Lanes compute_integers(const Term* term, uint32_t size);
  Lanes compute_exactly(const Term* term, uint32_t size);
  Lanes compute_floats(const Term* term);
  Lanes convert_to_floats(const Term* term);
  Lanes saturate(const Term* term, uint32_t size);
  Lanes compare(const Term* term);
  Lanes select(const Term* term, uint32_t size);
  LaneFit common_fit(const Term* term, bool is_unsigned) const;
  Lanes resize(Lanes lanes, LaneFit from, uint32_t size, bool fits = false) const;
  Lanes refuse(std::string_view reason, uint32_t size);
  VectorBuilder floats(ValueType type) const { return {body_, type_, scalar_of(type)}; }
  size_t count_for(uint32_t size) const { return size / flat_.narrowest; }

  LoopGate& gate_;
  Builder& body_;
  const FlatLoop& flat_;
  const ValueType type_;
  Instruction* const trip_;
  const std::span<Instruction* const> starts_;  // The first address of each place.
  std::map<std::pair<const Term*, uint32_t>, Lanes> lanes_;
  std::map<std::pair<const Term*, uint32_t>, Lanes> masks_;
};

}  // namespace hunch::jit
