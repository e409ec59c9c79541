#include "gc/spaces/card_table.h"

#include <bit>

namespace hunch::gc {

// It reads whole cache lines, which lie on committed pages if any of their cards does.
[[gnu::no_sanitize_thread]] uint8_t* CardTable::find_set(uint8_t* card, const uint8_t* end) {
  using Word [[gnu::may_alias]] = uint64_t;
  using Lanes [[gnu::vector_size(16), gnu::may_alias]] = uint64_t;
  static_assert(std::endian::native == std::endian::little);
  while (card < end) {
    const size_t offset = address_of(card) % cache_line_size;
    if (offset == 0) {
      const auto* line = reinterpret_cast<const Lanes*>(card);
      const Lanes any = line[0] | line[1] | line[2] | line[3];
      if ((any[0] | any[1]) == 0) {
        card += cache_line_size;
        continue;
      }
    }
    const uint64_t cards = *reinterpret_cast<const Word*>(card - offset % 8) >> (offset % 8 * 8);
    if (cards != 0) return card + std::countr_zero(cards) / 8;
    card += 8 - offset % 8;
  }
  return card;
}

}  // namespace hunch::gc
