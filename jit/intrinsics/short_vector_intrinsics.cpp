#include "jit/intrinsics/short_vector_intrinsics.h"

#include <algorithm>

namespace hunch::jit {

using enum Opcode;

namespace {

VectorBuilder halves_of(const VectorCall& v) { return {v.call.builder, v.type, Scalar::F64}; }

Instruction* with_zeros_above(const VectorCall& v) { return halves_of(v).insert(v.constant(0), 0, v.held(0)); }

Instruction* create(const VectorCall& v) {
  if (!v.call.parameter(0)->is_primitive()) return nullptr;
  if (v.count() == 1) return v[0];
  std::vector<Instruction*> lanes(v.lane_count());
  for (uint32_t i = 0; i < lanes.size(); i++) lanes[i] = v.call[i % v.count()];
  return v.join(lanes);
}

// Adding zeros would lose the sign of a float that is zero.
Instruction* sum(const VectorCall& v) {
  if (!v.is_float()) return v.sum(with_zeros_above(v));
  return v.lane == Scalar::F64 ? v.held(0) : v.call.builder.binary(Add, v.extract(v[0], 0), v.extract(v[0], 1));
}

Instruction* access_lane(const VectorCall& v) {
  const Instruction* index = v.call[1];
  if (!index->is_integer() || static_cast<uint64_t>(index->immediate) >= v.lane_count() / 2) return nullptr;
  return v.count() == 2 ? v.extract(v[0], index->immediate) : v.insert(v[0], index->immediate, v.call[2]);
}

}  // namespace

bool serves_short_vectors(std::string_view name) {
  static constexpr std::string_view prefixes[] = {"op_",         "Equals",    "LessThan",
                                                  "GreaterThan", "ConvertTo", "CreateScalar"};
  static constexpr std::string_view names[] = {"Abs",
                                               "AddSaturate",
                                               "AndNot",
                                               "Ceiling",
                                               "ConditionalSelect",
                                               "Floor",
                                               "FusedMultiplyAdd",
                                               "Max",
                                               "MaxNative",
                                               "Min",
                                               "MinNative",
                                               "MultiplyAddEstimate",
                                               "Round",
                                               "Sqrt",
                                               "SubtractSaturate",
                                               "ToScalar",
                                               "Truncate",
                                               "WidenLower",
                                               "get_AllBitsSet",
                                               "get_Indices",
                                               "get_Zero"};
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return name.starts_with(prefix); }) ||
         std::ranges::find(names, name) != std::end(names);
}

Instruction* expand_short_vector(const VectorCall& v) {
  const std::string_view name = v.call.name;
  ValueBuilder& builder = v.call.builder;
  if (is_vector_cast(name)) return is_short_vector(v.call.parameter(0)) ? v.held(0) : nullptr;
  if (name == "Create") return create(v);
  if (name == "get_Count") return v.call.graph.i32(v.lane_count() / 2);
  if (name == "GetElement" || name == "WithElement") return access_lane(v);
  if (name == "ToVector128") return with_zeros_above(v);
  if (name == "ToVector128Unsafe") return v[0];
  if (name == "ExtractMostSignificantBits") return v.sign_bits(with_zeros_above(v));
  if (name == "Shuffle" || name == "ShuffleNative") return v.shuffle(with_zeros_above(v), v[1]);
  if (name == "WidenUpper") return halves_of(v).extract(v.emit(WidenHalf, {v[0]}), 1);
  if (name == "Sum") return sum(v);
  if (name == "Narrow" && !v.is_float()) {
    Instruction* both = halves_of(v).insert(v[0], 1, v.held(1));
    return v.narrow(both, both);
  }
  if (name == "Load" || name == "LoadUnsafe") return builder.load(Scalar::F64, v.address_at(0));
  if (name != "Store" && name != "StoreUnsafe") return nullptr;
  builder.store(Scalar::F64, v.address_at(1), 0, v.held(0));
  return v.held(0);
}

}  // namespace hunch::jit
