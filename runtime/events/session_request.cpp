#include "runtime/events/session_request.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "base/result.h"
#include "base/text.h"
#include "runtime/events/known_events.h"

namespace hunch::runtime {
namespace {

template <typename Number>
Number parse_number(std::string_view text, int base, Number by_default, std::string_view what) {
  if (text.empty()) return by_default;
  const bool has_prefix = base == 16 && (text.starts_with("0x") || text.starts_with("0X"));
  const char* end = text.data() + text.size();
  Number number = 0;
  const auto parsed = std::from_chars(text.data() + (has_prefix ? 2 : 0), end, number, base);
  if (parsed.ec == std::errc() && parsed.ptr == end) return number;
  throw Error{fmt::format("DOTNET_EventPipeConfig has '{}' in place of {}", text, what)};
}

}  // namespace

bool ProviderRequest::admits(const EventType& type) const {
  const bool is_listed = std::ranges::find(event_ids, type.id) != event_ids.end();
  // No keywords is what dotnet-trace asks for by default. Of .NET's providers that gets next to nothing.
  const bool wants_all = keywords == 0 && name == provider::hunch;
  return (wants_all || type.keywords == 0 || (type.keywords & keywords) != 0) &&
         type.level <= least_important_level() && is_listed == lists_wanted_ids;
}

std::string ProviderRequest::separated_arguments() const {
  std::string separated;
  bool is_quoted = false;
  for (const char character : arguments) {
    if (character == '"') {
      is_quoted = !is_quoted;
    } else {
      separated += !is_quoted && (character == '=' || character == ';') ? '\0' : character;
    }
  }
  return separated.empty() ? separated : separated + '\0';
}

const ProviderRequest* SessionRequest::find(std::string_view provider) const {
  const auto found = std::ranges::find_if(providers, [&](const ProviderRequest& request) {
    return request.name.size() == provider.size() &&
           in_lower_case(request.name) == in_lower_case(std::string(provider));
  });
  return found != providers.end() ? &*found : nullptr;
}

std::vector<ProviderRequest> parse_providers(std::string_view list) {
  std::vector<ProviderRequest> providers;
  while (!list.empty()) {
    std::string_view entry = take_until(list, ',');
    ProviderRequest request{std::string(take_until(entry, ':'))};
    request.keywords = parse_number(take_until(entry, ':'), 16, UINT64_MAX, "hexadecimal keywords");
    request.level = EventLevel{parse_number(take_until(entry, ':'), 10, uint32_t{5}, "a level")};
    request.arguments = entry;
    if (!request.name.empty()) providers.push_back(std::move(request));
  }
  return providers;
}

}  // namespace hunch::runtime
