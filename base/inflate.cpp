#include "base/inflate.h"

#include <zlib.h>

#include <climits>
#include <new>

namespace hunch {

bool inflate_exactly(std::span<const uint8_t> deflated, std::span<uint8_t> output) {
  if (deflated.size() > UINT_MAX || output.size() > UINT_MAX) return false;
  z_stream stream{.next_in = const_cast<uint8_t*>(deflated.data()),
                  .avail_in = static_cast<uInt>(deflated.size()),
                  .next_out = output.data(),
                  .avail_out = static_cast<uInt>(output.size())};
  if (inflateInit2(&stream, -MAX_WBITS) != Z_OK) throw std::bad_alloc();
  const bool is_whole = inflate(&stream, Z_FINISH) == Z_STREAM_END && stream.avail_out == 0;
  inflateEnd(&stream);
  return is_whole;
}

}  // namespace hunch
