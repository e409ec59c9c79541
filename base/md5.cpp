#include "base/md5.h"

#include <bit>
#include <cmath>
#include <cstring>

namespace hunch {
namespace {

constexpr size_t block_size = 64;
using State = std::array<uint32_t, 4>;

void add_block(State& state, const char* block) {
  constexpr int rotations[4][4] = {{7, 12, 17, 22}, {5, 9, 14, 20}, {4, 11, 16, 23}, {6, 10, 15, 21}};
  uint32_t words[16];
  std::memcpy(words, block, block_size);
  auto [a, b, c, d] = state;
  for (uint32_t step = 0; step < 64; ++step) {
    const uint32_t round = step / 16;
    const uint32_t mixes[] = {(b & c) | (~b & d), (b & d) | (c & ~d), b ^ c ^ d, c ^ (b | ~d)};
    const uint32_t places[] = {step, 5 * step + 1, 3 * step + 5, 7 * step};
    const auto sine = static_cast<uint32_t>(std::ldexp(std::fabs(std::sin(step + 1.0)), 32));
    const uint32_t next =
        b + std::rotl(a + mixes[round] + sine + words[places[round] % 16], rotations[round][step % 4]);
    a = d;
    d = c;
    c = b;
    b = next;
  }
  state = {state[0] + a, state[1] + b, state[2] + c, state[3] + d};
}

}  // namespace

std::array<uint8_t, 16> md5(std::string message) {
  const auto length_in_bits = std::bit_cast<std::array<char, 8>>(uint64_t{message.size()} * 8);
  message += '\x80';
  while ((message.size() + length_in_bits.size()) % block_size != 0) message += '\0';
  message.append(length_in_bits.begin(), length_in_bits.end());

  State state = {0x67452301, 0xEFCDAB89, 0x98BADCFE, 0x10325476};
  for (size_t start = 0; start < message.size(); start += block_size) add_block(state, &message[start]);
  return std::bit_cast<std::array<uint8_t, 16>>(state);
}

}  // namespace hunch
