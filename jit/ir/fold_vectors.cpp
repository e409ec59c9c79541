#include <algorithm>
#include <cmath>
#include <cstring>

#include "jit/ir/fold_rules.h"
#include "jit/ir/vector_builder.h"

namespace hunch::jit {

using enum Opcode;

namespace {

bool has_lanes_of(const Instruction* a, const Instruction* b) {
  return size_of(a->scalar) == size_of(b->scalar) && vm::is_float(a->scalar) == vm::is_float(b->scalar);
}

bool fold_extracted_lane(Graph& graph, Instruction* extract) {
  const Instruction* vector = extract->operand(0);
  const uint32_t size = size_of(extract->scalar);
  if (VectorBytes bytes; read_vector(vector, bytes)) {
    int64_t bits = 0;
    std::memcpy(&bits, &bytes[extract->immediate * size], size);
    return fold_to(extract, graph.constant(extract->type, bits));
  }
  if (!is_vector_opcode(vector->opcode) || !has_lanes_of(extract, vector)) return false;
  if (vector->is(InsertLane) && vector->immediate != extract->immediate) {
    extract->set_operand(0, vector->operand(0));
    return true;
  }
  // A small lane comes out with zeros above it, whatever went in.
  if (size < 4) return false;
  if (vector->is(InsertLane) || vector->is(Splat)) return fold_to(extract, vector->last_operand());
  return vector->is(JoinFloats) && extract->immediate < vector->operand_count &&
         fold_to(extract, vector->operand(extract->immediate));
}

// Vector3 and its kin keep their lanes as floats, and become vectors for each operation.
bool fold_joined_floats(const VectorBuilder& vectors, Instruction* join) {
  const std::span<Instruction*> lanes = join->operands();
  if (std::ranges::all_of(lanes, &Instruction::is_number)) return fold_to(join, vectors.join(lanes));
  uint32_t kept = 0;
  for (; kept < join->operand_count; kept++) {
    const Instruction* lane = join->operand(kept);
    if (!lane->is(ExtractLane) || lane->immediate != kept || lane->operand(0) != join->operand(0)->operand(0)) break;
  }
  if (kept == 0) {
    const bool are_same = std::cmp_equal(std::ranges::count(lanes, lanes[0]), lanes.size());
    return are_same && fold_to(join, vectors.emit(Splat, {lanes[0]}));
  }
  Instruction* vector = join->operand(0)->operand(0);
  for (uint32_t i = kept; i < join->operand_count; i++) vector = vectors.insert(vector, i, join->operand(i));
  return fold_to(join, vector);
}

bool fold_extracted_half(const VectorBuilder& vectors, Instruction* extract) {
  const Instruction* vector = extract->operand(0);
  if (vector->is(JoinHalves)) return fold_to(extract, vector->operand(extract->immediate));
  VectorBytes bytes;
  if (!read_vector(vector, bytes)) return false;
  if (extract->immediate != 0) std::copy(bytes.begin() + 16, bytes.end(), bytes.begin());
  return fold_to(extract, vectors.literal(bytes));
}

bool fold_joined_halves(const VectorBuilder& vectors, Instruction* join) {
  const Instruction* lower = join->operand(0);
  const Instruction* upper = join->operand(1);
  if (lower->is(ExtractHalf) && upper->is(ExtractHalf) && lower->operand(0) == upper->operand(0)) {
    return lower->immediate == 0 && upper->immediate == 1 && fold_to(join, lower->operand(0));
  }
  VectorBytes bytes;
  VectorBytes upper_bytes;
  if (!read_vector(lower, bytes) || !read_vector(upper, upper_bytes)) return false;
  std::copy_n(upper_bytes.begin(), 16, bytes.begin() + 16);
  return fold_to(join, vectors.literal(bytes));
}

bool fold_bitwise(const VectorBuilder& vectors, Instruction* instruction) {
  Instruction* left = instruction->operand(0);
  Instruction* right = instruction->operand(1);
  if (right->is_constant() && right->immediate == (instruction->is(LaneAnd) ? -1 : 0))
    return fold_to(instruction, left);
  // ~~x => x
  if (instruction->is(LaneXor) && left->is(LaneXor) && left->operand(1) == right)
    return fold_to(instruction, left->operand(0));
  // x & ~constant => x & its complement, which an instruction can read from memory.
  if (instruction->is(LaneAndNot) && right->is_constant()) {
    instruction->opcode = LaneAnd;
    return fold_operands(instruction, left, vectors.graph().constant(right->type, ~right->immediate));
  }
  VectorBytes a;
  VectorBytes b;
  if (!read_vector(left, a) || !read_vector(right, b)) return false;
  for (size_t i = 0; i < a.size(); i++) {
    a[i] = instruction->is(LaneAnd)   ? a[i] & b[i]
           : instruction->is(LaneOr)  ? a[i] | b[i]
           : instruction->is(LaneXor) ? a[i] ^ b[i]
                                      : a[i] & ~b[i];
  }
  return fold_to(instruction, vectors.literal(a));
}

// The lane's number, extended as the instruction sees it. Lanes of 64 bits come out signed.
int64_t number_at(const Instruction* instruction, const VectorBytes& bytes, size_t offset) {
  const uint32_t size = size_of(instruction->scalar);
  int64_t bits = 0;
  std::memcpy(&bits, &bytes[offset], size);
  const bool is_signed = !instruction->has(Flag::Unsigned) || instruction->is(LaneGreater);
  return is_signed ? bits << (64 - 8 * size) >> (64 - 8 * size) : bits;
}

// The indices of a shuffle, for one, often become constant only once it is inlined.
bool fold_integer_lanes(const VectorBuilder& vectors, Instruction* instruction) {
  VectorBytes left;
  VectorBytes right;
  if (!read_vector(instruction->operand(0), left) || !read_vector(instruction->operand(1), right)) return false;
  for (size_t offset = 0; offset < left.size(); offset += vectors.lane_size()) {
    const int64_t a = number_at(instruction, left, offset);
    const int64_t b = number_at(instruction, right, offset);
    uint64_t bits = 0;
    switch (instruction->opcode) {
      case LaneAdd: bits = static_cast<uint64_t>(a) + b; break;
      case LaneSub: bits = static_cast<uint64_t>(a) - b; break;
      case LaneMul: bits = static_cast<uint64_t>(a) * b; break;
      case LaneMin: bits = std::min(a, b); break;
      case LaneMax: bits = std::max(a, b); break;
      default: bits = (instruction->is(LaneEqual) ? a == b : a > b) ? UINT64_MAX : 0; break;
    }
    std::memcpy(&left[offset], &bits, vectors.lane_size());
  }
  return fold_to(instruction, vectors.literal(left));
}

template <typename Float>
Float evaluate_lane(Opcode opcode, Float a, Float b, Float c) {
  switch (opcode) {
    case LaneAdd: return a + b;
    case LaneSub: return a - b;
    case LaneMul: return a * b;
    case LaneDiv: return a / b;
    case LaneSqrt: return std::sqrt(a);
    default: return std::fma(a, b, c);
  }
}

// The bits of a NaN are the processor's business.
template <typename Float>
bool fold_float_lanes(const VectorBuilder& vectors, Instruction* instruction) {
  std::array<Float, sizeof(VectorBytes) / sizeof(Float)> lanes[3] = {};
  for (size_t i = 0; i < instruction->operand_count; i++) {
    VectorBytes bytes;
    if (!read_vector(instruction->operand(i), bytes)) return false;
    std::memcpy(lanes[i].data(), bytes.data(), bytes.size());
  }
  const Opcode opcode = instruction->opcode;
  VectorBytes bytes{};
  for (size_t i = 0; i < vectors.lane_count(); i++) {
    const Float a = lanes[0][i];
    const Float b = lanes[1][i];
    if (opcode >= LaneEqual) {
      const bool holds = opcode == LaneEqual ? a == b : opcode == LaneGreater ? a > b : a >= b;
      std::memset(&bytes[i * sizeof(Float)], holds ? UINT8_MAX : 0, sizeof(Float));
      continue;
    }
    const Float result = evaluate_lane(opcode, a, b, lanes[2][i]);
    if (std::isnan(result)) return false;
    std::memcpy(&bytes[i * sizeof(Float)], &result, sizeof(Float));
  }
  return fold_to(instruction, vectors.literal(bytes));
}

bool fold_lanes(const VectorBuilder& vectors, Instruction* instruction) {
  if (!vectors.is_float()) return fold_integer_lanes(vectors, instruction);
  return vectors.lane == Scalar::F32 ? fold_float_lanes<float>(vectors, instruction)
                                     : fold_float_lanes<double>(vectors, instruction);
}

bool fold_summary(Graph& graph, Instruction* summary) {
  VectorBytes bytes;
  if (!read_vector(summary->operand(0), bytes)) return false;
  const std::span<const uint8_t> used = std::span(bytes).first(size_of(summary->operand(0)->type));
  if (summary->is(AnyBit)) return fold_to(summary, graph.i32(std::ranges::max(used) != 0 ? 1 : 0));
  const uint32_t size = size_of(summary->scalar);
  int64_t signs = 0;
  for (size_t lane = 0; lane < used.size() / size; lane++) signs |= int64_t{used[(lane + 1) * size - 1] >> 7} << lane;
  return fold_to(summary, graph.i32(signs));
}

}  // namespace

bool fold_vector_operation(Graph& graph, Instruction* instruction) {
  Builder builder(graph, instruction);
  const VectorBuilder vectors(builder, instruction->type, instruction->scalar);
  switch (instruction->opcode) {
    case Splat:
      return instruction->operand(0)->is_number() &&
             fold_to(instruction, vectors.constant(instruction->operand(0)->immediate));
    case ExtractLane: return fold_extracted_lane(graph, instruction);
    case JoinFloats: return fold_joined_floats(vectors, instruction);
    case ExtractHalf: return fold_extracted_half(vectors, instruction);
    case JoinHalves: return fold_joined_halves(vectors, instruction);
    case LaneAdd:
    case LaneSub:
    case LaneMul:
    case LaneDiv:
    case LaneSqrt:
    case LaneMultiplyAdd:
    case LaneMin:
    case LaneMax:
    case LaneEqual:
    case LaneGreater:
    case LaneGreaterEqual: return fold_lanes(vectors, instruction);
    case SignBits:
    case AnyBit: return fold_summary(graph, instruction);
    case LaneAnd:
    case LaneOr:
    case LaneXor:
    case LaneAndNot: return fold_bitwise(vectors, instruction);
    default: return false;
  }
}

}  // namespace hunch::jit
