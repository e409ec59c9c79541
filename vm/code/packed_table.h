#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <numeric>
#include <span>

namespace hunch::vm {

// Rows of numbers, where each column takes only the bytes that its largest needs. A large program has millions of such
// rows, and most then take a quarter of the room. `Row` converts to and from an array, `Row::Columns`.
template <typename Row>
struct PackedTable {
  using Columns = typename Row::Columns;
  static constexpr size_t column_count = std::tuple_size_v<Columns>;
  static_assert(column_count >= sizeof(uint32_t) && std::endian::native == std::endian::little);

  // The rows, and then each column's width. So a whole word may be read at any number. Empty if there is no row.
  std::span<const uint8_t> bytes;

  // `allocate` returns a span of so many bytes.
  static PackedTable pack(std::span<const Row> rows, const auto& allocate) {
    if (rows.empty()) return {};
    Columns all_bits{1};  // No row is empty, or they could not be counted.
    for (const Row& row : rows) std::ranges::transform(row.columns(), all_bits, all_bits.begin(), std::bit_or<>());
    std::array<uint8_t, column_count> widths{};
    std::ranges::transform(all_bits, widths.begin(), [](uint32_t bits) { return (std::bit_width(bits) + 7) / 8; });
    const std::span<uint8_t> packed = allocate(rows.size() * stride_of(widths) + column_count);
    uint8_t* next = packed.data();
    for (const Row& row : rows) {
      const Columns numbers = row.columns();
      for (size_t i = 0; i < column_count; next += widths[i++]) std::memcpy(next, &numbers[i], sizeof numbers[i]);
    }
    std::ranges::copy(widths, next);
    return {packed};
  }

  size_t size() const { return bytes.empty() ? 0 : (bytes.size() - column_count) / stride_of(widths()); }

  Row operator[](size_t index) const {
    const uint8_t* next = &bytes[index * stride_of(widths())];
    Columns numbers;
    for (size_t i = 0; i < column_count; next += widths()[i++]) numbers[i] = read(next, widths()[i]);
    return Row::from(numbers);
  }

  // For a table that is sorted by its first column: the index of the first row where that is at least `key`.
  size_t lower_bound(uint32_t key) const {
    size_t first = 0;
    for (size_t count = size(), stride = count != 0 ? stride_of(widths()) : 0; count != 0;) {
      const size_t half = count / 2;
      const bool is_after = read(&bytes[(first + half) * stride], widths()[0]) < key;
      first += is_after ? half + 1 : 0;
      count = is_after ? count - half - 1 : half;
    }
    return first;
  }

 private:
  using Widths = std::span<const uint8_t, column_count>;

  Widths widths() const { return bytes.template last<column_count>(); }
  static size_t stride_of(Widths widths) { return std::accumulate(widths.begin(), widths.end(), size_t{0}); }

  static uint32_t read(const uint8_t* place, uint8_t width) {
    uint32_t word = 0;
    std::memcpy(&word, place, sizeof word);
    return word & ((uint64_t{1} << 8 * width) - 1);
  }
};

}  // namespace hunch::vm
