#include "jit/passes/loop_lanes.h"

#include <algorithm>
#include <cstring>

namespace hunch::jit {

using enum Opcode;

namespace {

constexpr std::string_view lacks_operation = "one of its operations has no vector form";

bool fits(Range range, LaneFit fit) {
  if (fit.size == 8) return !fit.is_unsigned || range.least >= 0;
  const int64_t count = int64_t{1} << 8 * fit.size;
  return (fit.is_unsigned ? Range{0, count - 1} : Range{-count / 2, count / 2 - 1}).contains(range);
}

template <typename Operation>
Lanes map(const Lanes& lanes, const Operation& operation) {
  Lanes results(lanes.size());
  std::ranges::transform(lanes, results.begin(), operation);
  return results;
}

template <typename Operation>
Lanes zip(const Lanes& left, const Lanes& right, const Operation& operation) {
  Lanes results(left.size());
  std::ranges::transform(left, right, results.begin(), operation);
  return results;
}

// Whether the low bytes of its result need only the low bytes of its operands.
bool is_modular(Opcode opcode) {
  return (opcode >= Add && opcode <= Mul) || (opcode >= And && opcode <= ShiftLeft) || opcode == Neg || opcode == Not ||
         opcode == Select || opcode == Narrow || opcode == Widen || opcode == Truncate;
}

Instruction* extend_low_bytes(const VectorBuilder& lanes, Scalar scalar, Instruction* vector) {
  if (lanes.lane_size() <= size_of(scalar)) return vector;
  if (range_of(scalar).least == 0) return lanes.emit(LaneAnd, {vector, lanes.constant(range_of(scalar).most)});
  Instruction* count = lanes.graph().i32(int64_t{8} * (lanes.lane_size() - size_of(scalar)));
  return lanes.shift_right(lanes.shift_left(vector, count), count, false);
}

}  // namespace

LaneFit fit_of(Range range, uint32_t narrowest) {
  for (uint32_t size = narrowest;; size *= 2) {
    if (fits(range, {size, false})) return {size, false};
    if (fits(range, {size, true})) return {size, true};
  }
}

LaneBuilder::LaneBuilder(LoopGate& gate, Builder& body, const FlatLoop& flat, Instruction* trip,
                         std::span<Instruction* const> starts)
    : gate_(gate), body_(body), flat_(flat), type_(gate.graph.vector_type), trip_(trip), starts_(starts) {}

VectorBuilder LaneBuilder::vectors(uint32_t size, bool is_unsigned) const {
  using enum Scalar;
  const Scalar lanes[] = {is_unsigned ? U8 : I8, is_unsigned ? U16 : I16, I32, I64};
  return {body_, type_, lanes[std::countr_zero(size)], is_unsigned};
}

Instruction* combine_lanes(const VectorBuilder& lanes, Opcode opcode, Instruction* left, Instruction* right) {
  switch (opcode) {
    case Add: return lanes.emit(LaneAdd, {left, right});
    case Sub: return lanes.emit(LaneSub, {left, right});
    case Mul: return lanes.lane_size() == 1 ? lanes.multiply_bytes(left, right) : lanes.emit(LaneMul, {left, right});
    case And: return lanes.emit(LaneAnd, {left, right});
    case Or: return lanes.emit(LaneOr, {left, right});
    case Xor: return lanes.emit(LaneXor, {left, right});
    default: return lanes.extreme(opcode, left, right);
  }
}

Lanes LaneBuilder::refuse(std::string_view reason, uint32_t size) {
  gate_.refuse(reason);
  return Lanes(count_for(size), body_.graph.zero(type_));  // NOLINT(modernize-return-braced-init-list)
}

// `fits` says that no value is negative, or too large for a smaller size.
Lanes LaneBuilder::resize(Lanes lanes, LaneFit from, uint32_t size, bool fits) const {
  for (; from.size < size; from.size *= 2) {
    Lanes wider;
    for (Instruction* vector : lanes) {
      for (const int half : {0, 1})
        wider.push_back(vectors(from.size, from.is_unsigned).emit(WidenHalf, {vector}, half));
    }
    lanes = wider;
  }
  for (; from.size > size; from.size /= 2) {
    const VectorBuilder pairs = vectors(from.size, true);
    for (size_t i = 0; i < lanes.size(); i += 2)
      lanes[i / 2] = fits ? pairs.emit(NarrowPair, {lanes[i], lanes[i + 1]}) : pairs.narrow(lanes[i], lanes[i + 1]);
    lanes.resize(lanes.size() / 2);
  }
  return lanes;
}

const Lanes& LaneBuilder::lanes_of(const Term* term, uint32_t size) {
  Lanes& lanes = lanes_[{term, size}];
  if (lanes.empty()) lanes = find_lanes(term, size);
  return lanes;
}

const Lanes& LaneBuilder::mask_of(const Term* mask, uint32_t size) {
  Lanes& lanes = masks_[{mask, size}];
  if (lanes.empty()) lanes = find_mask(mask, size);
  return lanes;
}

Lanes LaneBuilder::find_lanes(const Term* term, uint32_t size) {
  if (term->shape == Shape::Carried) return refuse("each trip needs a value from the one before", size);
  if (is_traced(term->type)) return refuse("it works on references", size);
  if (term->shape == Shape::Linear) return spread_linear(term, size);
  if (term->shape == Shape::Uniform) {
    Instruction* value = size == 8 && !is_float(term->type) ? gate_.widen(term->first) : term->first;
    if (size < 8 && value->type == ValueType::I64) value = gate_.emit(Truncate, ValueType::I32, {value});
    const VectorBuilder in_gate(gate_, type_, is_float(term->type) ? scalar_of(term->type) : vectors(size).lane);
    return Lanes(count_for(size), in_gate.emit(Splat, {value}));  // NOLINT(modernize-return-braced-init-list)
  }
  if (term->is_mask)
    return map(mask_of(term, size),
               [&](Instruction* mask) { return combine_lanes(vectors(size), And, mask, vectors(size).constant(1)); });
  if (is_float(term->type)) return compute_floats(term);
  LaneFit fit = fit_of(term->range, flat_.narrowest);
  if (term->opcode == Load) {
    fit = {size_of(term->scalar), term->range.least == 0};
    return fit.size == size ? load(term) : resize(lanes_of(term, fit.size), fit, size);
  }
  if (fit.size < size) return resize(lanes_of(term, fit.size), fit, size);
  return is_modular(term->opcode) ? compute_integers(term, size) : compute_exactly(term, size);
}

Lanes LaneBuilder::spread_linear(const Term* term, uint32_t size) {
  Graph& graph = body_.graph;
  Instruction* trip = term->type == ValueType::I32 ? trip_ : body_.widen(trip_, Flag::Unsigned);
  Instruction* value = body_.binary(Add, term->first, body_.binary(Mul, trip, graph.constant(term->type, term->step)));
  if (size < 8 && value->type == ValueType::I64) value = body_.emit(Truncate, ValueType::I32, {value});
  const VectorBuilder lanes = vectors(size);
  Instruction* firsts = lanes.emit(Splat, {value});
  Lanes spread;
  for (uint32_t start = 0; start < width(); start += lanes.lane_count()) {
    VectorBytes distances{};
    for (uint32_t lane = 0; lane < lanes.lane_count(); lane++) {
      const int64_t distance = term->step * (flat_.direction < 0 ? width() - 1 - (start + lane) : start + lane);
      std::memcpy(&distances[size_t{lane} * size], &distance, size);
    }
    spread.push_back(lanes.emit(LaneAdd, {firsts, VectorBuilder(gate_, type_, lanes.lane).literal(distances)}));
  }
  return spread;
}

Instruction* LaneBuilder::address_of(size_t place) {
  const uint32_t size = size_of(flat_.places[place].access->scalar);
  Instruction* index = body_.widen(trip_, Flag::Unsigned);
  if (flat_.direction > 0) return body_.element_address(starts_[place], index, size, 0);
  return body_.element_address(starts_[place], body_.emit(Neg, ValueType::I64, {index}), size,
                               -int64_t{size} * (width() - 1));
}

Lanes LaneBuilder::load(const Term* term) {
  Lanes lanes(count_for(size_of(term->scalar)));
  for (size_t i = 0; i < lanes.size(); i++)
    lanes[i] = body_.load(scalar_of(type_), address_of(term->immediate), static_cast<int64_t>(i * size_of(type_)));
  return lanes;
}

Lanes LaneBuilder::select(const Term* term, uint32_t size) {
  const Lanes& masks = mask_of(term->operands[0], size);
  const Lanes& if_set = lanes_of(term->operands[1], size);
  const Lanes& if_clear = lanes_of(term->operands[2], size);
  Lanes lanes(masks.size());
  for (size_t i = 0; i < lanes.size(); i++) {
    lanes[i] = term->operands[2]->is_integer(0)   ? vectors(size).emit(LaneAnd, {if_set[i], masks[i]})
               : term->operands[1]->is_integer(0) ? vectors(size).emit(LaneAndNot, {if_clear[i], masks[i]})
                                                  : vectors(size).select(masks[i], if_set[i], if_clear[i]);
  }
  return lanes;
}

// No more bytes are wanted than its value may need.
Lanes LaneBuilder::compute_integers(const Term* term, uint32_t size) {
  const VectorBuilder lanes = vectors(size);
  const Term* right = term->operands[1];
  const auto left = [&]() -> const Lanes& { return lanes_of(term->operands[0], size); };
  switch (term->opcode) {
    case Select: return select(term, size);
    case Narrow: return map(left(), [&](Instruction* vector) { return extend_low_bytes(lanes, term->scalar, vector); });
    case Widen:
    case Truncate: return left();
    case Neg: return map(left(), [&](Instruction* vector) { return lanes.negate(vector); });
    case Not: return map(left(), [&](Instruction* vector) { return lanes.complement(vector); });
    case ShiftLeft:
      if (right->shape != Shape::Uniform) return refuse(lacks_operation, size);
      if (size < size_of(term->type) && !Range{0, 8 * size - 1}.contains(right->range))
        return resize(compute_integers(term, 2 * size), {2 * size}, size);
      return map(left(), [&](Instruction* vector) { return lanes.shift_left(vector, right->first); });
    default:
      if (term->opcode == Mul && size == 8) return refuse("it multiplies in 64 bits", size);
      return zip(left(), lanes_of(right, size),
                 [&](Instruction* a, Instruction* b) { return combine_lanes(lanes, term->opcode, a, b); });
  }
}

// For the two operands, which the operation takes as signed or not.
LaneFit LaneBuilder::common_fit(const Term* term, bool is_unsigned) const {
  const Range a = term->operands[0]->range;
  const Range b = term->operands[1]->range;
  const Range both{std::min(a.least, b.least), std::max(a.most, b.most)};
  return is_unsigned && both.least < 0 ? LaneFit{size_of(term->operands[0]->type), true}
                                       : fit_of(both, flat_.narrowest);
}

// min(a + b, 255) and max(a - b, 0) of bytes, and their like. Empty for anything else.
Lanes LaneBuilder::saturate(const Term* term, uint32_t size) {
  if (size > 2 || term->is_unsigned) return {};
  const bool adds = term->opcode == LaneMin;
  for (size_t side = 0; side < 2; side++) {
    const Term* sum = term->operands[side];
    if (sum->shape != Shape::Varying || sum->opcode != (adds ? Add : Sub) ||
        !term->operands[1 - side]->is_integer(adds ? (1 << 8 * size) - 1 : 0) ||
        !fits(sum->operands[0]->range, {size, true}) || !fits(sum->operands[1]->range, {size, true}))
      continue;
    return zip(lanes_of(sum->operands[0], size), lanes_of(sum->operands[1], size), [&](Instruction* a, Instruction* b) {
      return vectors(size, true).emit(adds ? LaneAddSaturating : LaneSubSaturating, {a, b});
    });
  }
  return {};
}

// The operation needs the whole of its operands.
Lanes LaneBuilder::compute_exactly(const Term* term, uint32_t size) {
  const Term* left = term->operands[0];
  const Term* right = term->operands[1];
  LaneFit fit{size_of(term->type)};
  Lanes lanes;
  if (term->opcode == LaneMin || term->opcode == LaneMax) {
    if (lanes = saturate(term, size); !lanes.empty()) return lanes;
    fit = common_fit(term, term->is_unsigned);
    lanes = zip(lanes_of(left, fit.size), lanes_of(right, fit.size), [&](Instruction* a, Instruction* b) {
      return combine_lanes(vectors(fit.size, fit.is_unsigned), term->opcode, a, b);
    });
  } else if (term->opcode == ShiftRight && right->shape == Shape::Uniform) {
    const LaneFit least = fit_of(left->range, flat_.narrowest);
    const bool can_be_narrow =
        Range{0, 8 * least.size - 1}.contains(right->range) && (!term->is_unsigned || left->range.least >= 0);
    fit = can_be_narrow ? least : LaneFit{fit.size, term->is_unsigned};
    lanes = map(lanes_of(left, fit.size), [&](Instruction* vector) {
      return vectors(fit.size).shift_right(vector, right->first, term->is_unsigned || left->range.least >= 0);
    });
  } else if (term->opcode == Bitcast) {
    lanes = lanes_of(left, fit.size);
  } else if (term->opcode == FloatToInt && left->type == ValueType::F32 && fit.size == 4 && !term->is_unsigned) {
    lanes = map(lanes_of(left, 4), [&](Instruction* vector) { return floats(ValueType::F32).to_integers(vector); });
  } else {
    return refuse(term->opcode >= MulHigh && term->opcode <= Rem ? "it divides integers" : lacks_operation, size);
  }
  return resize(lanes, fit, size, fits(term->range, {size, true}));
}

Lanes LaneBuilder::convert_to_floats(const Term* term) {
  const Term* number = term->operands[0];
  const uint32_t size = size_of(term->type);
  if (!fits(number->range, {4, false}) || (term->is_unsigned && number->range.least < 0))
    return refuse(lacks_operation, size);
  if (term->type == ValueType::F32)
    return map(lanes_of(number, 4), [&](Instruction* vector) { return vectors(4).emit(LanesToFloats, {vector}); });
  // The doubles from 2^52 have an integer as their low bits. That is made unsigned first, by adding 2^31.
  const VectorBuilder doubles = floats(ValueType::F64);
  Instruction* bias = doubles.constant(std::bit_cast<uint64_t>(0x1p52 + 0x1p31));
  const Lanes integers = flat_.narrowest == 8 ? lanes_of(number, 8) : resize(lanes_of(number, 4), {4}, 8);
  return map(integers, [&](Instruction* vector) {
    return doubles.emit(LaneSub, {vectors(8).emit(LaneAdd, {vector, bias}), bias});
  });
}

Lanes LaneBuilder::compute_floats(const Term* term) {
  const uint32_t size = size_of(term->type);
  const VectorBuilder lanes = floats(term->type);
  const auto unary = [&](const auto& operation) { return map(lanes_of(term->operands[0], size), operation); };
  const auto binary = [&](Opcode opcode) {
    const Lanes& left = lanes_of(term->operands[0], size);
    return zip(left, lanes_of(term->operands[1], size),
               [&](Instruction* a, Instruction* b) { return lanes.emit(opcode, {a, b}); });
  };
  switch (term->opcode) {
    case Load: return load(term);
    case Select: return select(term, size);
    case IntToFloat: return convert_to_floats(term);
    case Bitcast: return lanes_of(term->operands[0], size);
    case Add: return binary(LaneAdd);
    case Sub: return binary(LaneSub);
    case Mul: return binary(LaneMul);
    case Div: return binary(LaneDiv);
    case Neg: return unary([&](Instruction* vector) { return lanes.negate(vector); });
    case Abs: return unary([&](Instruction* vector) { return lanes.absolute(vector); });
    case Sqrt: return unary([&](Instruction* vector) { return lanes.emit(LaneSqrt, {vector}); });
    case Round: return unary([&](Instruction* vector) { return lanes.emit(LaneRound, {vector}, term->immediate); });
    default: break;
  }
  if (term->opcode != ResizeFloat || term->type != ValueType::F64) return refuse(lacks_operation, size);
  Lanes doubles;
  for (Instruction* vector : lanes_of(term->operands[0], 4)) {
    for (const int half : {0, 1}) doubles.push_back(floats(ValueType::F32).emit(WidenHalf, {vector}, half));
  }
  return doubles;
}

uint32_t LaneBuilder::size_for_mask(const Term* mask) const {
  while (mask->opcode != Compare) mask = mask->operands[0];
  const Term* left = mask->operands[0];
  if (left->is_mask && mask->operands[1]->is_integer(0)) return size_for_mask(left);
  return is_float(left->type) ? size_of(left->type) : common_fit(mask, mask->condition >= Condition::Below).size;
}

Lanes LaneBuilder::compare(const Term* term) {
  using enum Condition;
  const Term* left = term->operands[0];
  Condition condition = term->condition;
  const bool is_unusual = condition >= Below;
  const bool is_inverted = condition == NotEqual || (is_unusual && is_float(left->type));
  if (is_inverted) condition = negate(condition, left->type);
  if (condition >= Below)
    condition = static_cast<Condition>(static_cast<int>(condition) - static_cast<int>(Below) + static_cast<int>(Less));
  const uint32_t size = size_for_mask(term);
  const VectorBuilder lanes =
      is_float(left->type) ? floats(left->type) : vectors(size, common_fit(term, is_unusual).is_unsigned);
  const Lanes& lefts = lanes_of(left, size);
  return zip(lefts, lanes_of(term->operands[1], size), [&](Instruction* a, Instruction* b) {
    Instruction* mask = lanes.compare(condition, a, b);
    return is_inverted ? vectors(size).complement(mask) : mask;
  });
}

Lanes LaneBuilder::find_mask(const Term* mask, uint32_t size) {
  if (mask->shape == Shape::Carried) return refuse("each trip needs a value from the one before", size);
  if (const uint32_t own = size_for_mask(mask); own != size) return resize(mask_of(mask, own), {own}, size);
  const Term* left = mask->operands[0];
  if (mask->opcode != Compare) {
    const Lanes& lefts = mask_of(left, size);
    return zip(lefts, mask_of(mask->operands[1], size),
               [&](Instruction* a, Instruction* b) { return combine_lanes(vectors(size), mask->opcode, a, b); });
  }
  if (!left->is_mask || !mask->operands[1]->is_integer(0) || mask->condition != Condition::Equal) return compare(mask);
  return map(mask_of(left, size), [&](Instruction* vector) { return vectors(size).complement(vector); });
}

}  // namespace hunch::jit
