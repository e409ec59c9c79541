#pragma once

#include <cstdint>
#include <string>
#include <string_view>

// Requests as a client of the diagnostics socket writes them.
namespace hunch::runtime {

template <typename Number>
std::string bytes_of(Number number) {
  return {reinterpret_cast<const char*>(&number), sizeof number};
}

inline std::string counted_text(std::u16string_view text) {
  std::string bytes = bytes_of<uint32_t>(text.size() + 1);
  for (const char16_t unit : text) bytes += bytes_of(unit);
  return bytes + bytes_of(u'\0');
}

inline std::string message(uint16_t command, const std::string& payload = {}) {
  return std::string("DOTNET_IPC_V1") + '\0' + bytes_of<uint16_t>(20 + payload.size()) +
         bytes_of(__builtin_bswap16(command)) + bytes_of<uint16_t>(0) + payload;
}

inline std::string provider_choice(std::u16string_view name, std::u16string_view arguments = {}) {
  return bytes_of<uint64_t>(0xF0) + bytes_of<uint32_t>(4) + counted_text(name) + counted_text(arguments);
}

// The oldest form of the request.
inline std::string trace_request(std::u16string_view name, uint32_t format = 1) {
  return message(0x0202, bytes_of<uint32_t>(1) + bytes_of(format) + bytes_of<uint32_t>(1) + provider_choice(name));
}

}  // namespace hunch::runtime
