// The methods of the portable classes that are one or two instructions here, but which VectorBuilder would compose or
// leave to their IL.
#include "jit/arm64/hardware_builder.h"
#include "jit/intrinsics/instruction_sets.h"

namespace hunch::jit {
namespace arm64 {
namespace {

using enum Mnemonic;

Instruction* on_lanes(const VectorCall& v, Mnemonic mnemonic, const Vectors& operands) {
  return compute(v.call.builder, v.type, {mnemonic, v.lane_size()}, operands);
}

// `mnemonic` narrows one vector into one half of its destination.
Instruction* narrow_both(const VectorCall& v, Mnemonic mnemonic) {
  Instruction* lower = compute(v.call.builder, v.type, {mnemonic, v.lane_size() / 2, false}, {v[0]});
  return compute(v.call.builder, v.type, {mnemonic, v.lane_size() / 2}, {lower, v[1]});
}

// The instructions' NaNs, zeros and saturation are just what .NET asks for.
Instruction* expand_for_floats(const VectorCall& v) {
  const std::string_view name = v.call.name;
  if (name == "Min" || name == "MinNative") return on_lanes(v, fmin, {v[0], v[1]});
  if (name == "Max" || name == "MaxNative") return on_lanes(v, fmax, {v[0], v[1]});
  if (name.starts_with("ConvertToInt")) return on_lanes(v, fcvtzs, {v[0]});
  if (name.starts_with("ConvertToUInt")) return on_lanes(v, fcvtzu, {v[0]});
  return name == "Narrow" ? narrow_both(v, fcvtn) : nullptr;
}

Instruction* expand_for_integers(const VectorCall& v) {
  const std::string_view name = v.call.name;
  const auto by_sign = [&](Mnemonic for_signed, Mnemonic for_unsigned) {
    return v.is_unsigned ? for_unsigned : for_signed;
  };
  if (name == "ConvertToSingle" || name == "ConvertToDouble") return on_lanes(v, by_sign(scvtf, ucvtf), {v[0]});
  if (name == "AddSaturate" && v.lane_size() > 2) return on_lanes(v, by_sign(sqadd, uqadd), {v[0], v[1]});
  if (name == "SubtractSaturate" && v.lane_size() > 2) return on_lanes(v, by_sign(sqsub, uqsub), {v[0], v[1]});
  if (name == "Abs" && !v.is_unsigned) return on_lanes(v, abs, {v[0]});
  if (name == "op_Multiply" && v.lane_size() == 1) return on_lanes(v, mul, {v[0], v[1]});
  if (name == "Sum") return v.extract(on_lanes(v, v.lane_size() == 8 ? addp_scalar : addv, {v[0]}), 0);
  if (name == "Narrow") return compute(v.call.builder, v.type, {uzp1, v.lane_size() / 2}, {v[0], v[1]});
  return name == "NarrowWithSaturation" ? narrow_both(v, by_sign(sqxtn, uqxtn)) : nullptr;
}

}  // namespace
}  // namespace arm64

Instruction* expand_native_vector_operation(const VectorCall& v) {
  using namespace arm64;
  if (v.call.name == "ConditionalSelect") return on_lanes(v, Mnemonic::bsl, {v[0], v[1], v[2]});
  return v.is_float() ? expand_for_floats(v) : expand_for_integers(v);
}

Instruction* expand_native_float_operation(const IntrinsicCall& call) {
  using namespace arm64;
  const auto on_floats = [&](Mnemonic mnemonic, const Vectors& operands) {
    return compute(call.builder, call[0]->type, {mnemonic, size_of(call[0]->type), false}, operands);
  };
  if (call.name == "Min") return on_floats(Mnemonic::fmin_scalar, {call[0], call[1]});
  if (call.name == "Max") return on_floats(Mnemonic::fmax_scalar, {call[0], call[1]});
  if (call.name != "FusedMultiplyAdd" && call.name != "MultiplyAddEstimate") return nullptr;
  return on_floats(Mnemonic::fmadd, {call[0], call[1], call[2]});
}

}  // namespace hunch::jit
