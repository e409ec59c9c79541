#include "jit/arm64/vector_lists.h"

namespace hunch::jit::arm64 {
namespace {

// Bytes whose indices are past the table's end stay as in `fallback`, or are zero if that is null.
Instruction* look_up(const ArmCall& v, ValueType type, Instruction* fallback, Instruction* table,
                     Instruction* indices) {
  const bool is_wide = type == ValueType::V128;
  return fallback ? compute(v.call.builder, type, {Mnemonic::tbx, 1, is_wide}, {fallback, table, indices})
                  : compute(v.call.builder, type, {Mnemonic::tbl, 1, is_wide}, {table, indices});
}

// For three vectors, which no instruction zips.
Vectors rearrange_by_tables(const ArmCall& v, const Vectors& from, bool zips) {
  const uint32_t width = size_of(from[0]->type);
  const uint32_t size = v.lane_size();
  const uint32_t lanes = width / size;
  const uint32_t count = from.size();
  Vectors to(count);
  for (uint32_t result = 0; result < count; result++) {
    for (uint32_t source = 0; source < count; source++) {
      VectorBytes indices{};
      for (uint32_t byte = 0; byte < width; byte++) {
        // Lanes are numbered on from one vector to the next.
        const uint32_t place = result * lanes + byte / size;
        const uint32_t origin = zips ? place % count * lanes + place / count : place % lanes * count + place / lanes;
        indices[byte] = origin / lanes == source ? origin % lanes * size + byte % size : UINT8_MAX;
      }
      to[result] = look_up(v, from[0]->type, to[result], from[source], v.literal(indices));
    }
  }
  return to;
}

// Zipping interleaves the vectors' lanes, and unzipping undoes that.
Vectors rearrange(const ArmCall& v, Vectors vectors, bool zips) {
  if (vectors.size() == 3) return rearrange_by_tables(v, vectors, zips);
  const ValueType type = vectors[0]->type;
  const auto combine = [&](Mnemonic mnemonic, Instruction* left, Instruction* right) {
    return compute(v.call.builder, type, {mnemonic, v.lane_size(), type == ValueType::V128}, {left, right});
  };
  const size_t half = vectors.size() / 2;
  for (size_t round = 0; round < half; round++) {
    const Vectors old = vectors;
    for (size_t i = 0; i < half; i++) {
      if (zips) {
        vectors[2 * i] = combine(Mnemonic::zip1, old[i], old[half + i]);
        vectors[2 * i + 1] = combine(Mnemonic::zip2, old[i], old[half + i]);
      } else {
        vectors[i] = combine(Mnemonic::uzp1, old[2 * i], old[2 * i + 1]);
        vectors[half + i] = combine(Mnemonic::uzp2, old[2 * i], old[2 * i + 1]);
      }
    }
  }
  return vectors;
}

// (vectors, index, address)
Value expand_load_and_insert(const ArmCall& v) {
  Vectors vectors = v.vectors_in(0);
  Instruction* index = v.checked_lane(v.call[1], vectors[0]);
  Instruction* address = v.call.checked_pointer(2);
  for (int64_t i = 0; i < std::ssize(vectors); i++)
    vectors[i] = v.insert_lane(vectors[i], index, v.call.builder.load(v.lane, address, i * v.lane_size()));
  return v.tuple_of(vectors);
}

}  // namespace

Value expand_load(const ArmCall& v) {
  if (v.mentions("Insert")) return expand_load_and_insert(v);
  ValueBuilder& builder = v.call.builder;
  Instruction* address = v.call.checked_pointer(0);
  const ValueType type = v.result_type();
  Vectors vectors(layout_of(v.return_type()).pieces.size());
  for (int64_t i = 0; i < std::ssize(vectors); i++) {
    if (v.mentions("Replicate")) {
      vectors[i] = v.filled_with(builder.load(v.lane, address, i * v.lane_size()), type);
    } else if (v.mentions("Scalar")) {
      Instruction* bits = builder.widen(builder.load(Scalar::I32, address, i * v.lane_size()), Flag::Unsigned);
      vectors[i] = builder.emit(Opcode::Bitcast, type, {bits});
    } else {
      vectors[i] = builder.load(scalar_of(type), address, i * size_of(type));
    }
  }
  return v.tuple_of(v.mentions("Unzip") ? rearrange(v, vectors, false) : vectors);
}

// (address, vectors), (address, vector, vector) or (address, vectors, index)
void expand_store(const ArmCall& v) {
  Vectors vectors = v.vectors_in(1);
  if (v.mentions("Pair")) vectors.push_back(v.held(2));
  if (v.mentions("Zip")) vectors = rearrange(v, vectors, true);
  Instruction* index = v.mentions("Selected") ? v.checked_lane(v.call[2], vectors[0]) : v.call.graph.i32(0);
  Instruction* address = v.call.checked_pointer(0);
  const bool stores_lanes = v.mentions("Scalar");
  const Scalar scalar = stores_lanes ? v.lane : scalar_of(vectors[0]->type);
  for (int64_t i = 0; i < std::ssize(vectors); i++) {
    v.call.builder.store(scalar, address, i * size_of(scalar),
                         stores_lanes ? v.extract_lane(vectors[i], index) : vectors[i]);
  }
}

// (tables, indices) or (fallback, tables, indices)
Instruction* expand_table_lookup(const ArmCall& v) {
  constexpr int64_t sixteens = 0x10101010'10101010;
  Instruction* indices = v.held(v.count() - 1);
  const ValueType type = indices->type;
  Instruction* result = v.count() == 3 ? v.held(0) : nullptr;
  const Vectors tables = v.vectors_in(v.count() - 2);
  for (size_t i = 0; i < tables.size(); i++) {
    if (i != 0) {
      indices = compute(v.call.builder, type, {Mnemonic::sub, 1, type == ValueType::V128},
                        {indices, v.call.graph.constant(type, sixteens)});
    }
    result = look_up(v, type, result, tables[i], indices);
  }
  return result;
}

}  // namespace hunch::jit::arm64
