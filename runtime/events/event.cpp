#include "runtime/events/event.h"

#include <chrono>

#include "base/text.h"

namespace hunch::runtime {

int64_t event_time_in_nanoseconds() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

void Payload::add_field(std::string_view utf8) { add_field(std::u16string_view(to_utf16(utf8))); }

void Payload::add_field(std::u16string_view text) {
  // An event with a few such texts still fits the size that readers allow.
  constexpr size_t longest = 8000;
  text = text.substr(0, std::min(text.find(u'\0'), longest));
  append({reinterpret_cast<const uint8_t*>(text.data()), text.size() * sizeof(char16_t)});
  write(u'\0');
}

}  // namespace hunch::runtime
