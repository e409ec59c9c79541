#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "runtime/events/event.h"

namespace hunch::runtime {

// What a session wants of one provider.
struct ProviderRequest {
  std::string name;
  uint64_t keywords = 0;
  EventLevel level = EventLevel::Verbose;
  std::string arguments;          // key=value;key="value"
  bool lists_wanted_ids = false;  // Otherwise `event_ids` are those to leave out.
  std::vector<uint32_t> event_ids;

  EventLevel least_important_level() const { return level == EventLevel::Always ? EventLevel::Verbose : level; }
  bool admits(const EventType& type) const;

  // As an EventSource takes them: each key and each value ends in a NUL.
  std::string separated_arguments() const;
};

struct SessionRequest {
  static constexpr uint64_t usual_rundown_keywords = 0x80020139;

  uint32_t buffer_in_megabytes = 256;
  uint64_t rundown_keywords = usual_rundown_keywords;
  bool wants_stacks = true;
  std::vector<ProviderRequest> providers;
  bool wants_heap_snapshot = false;

  // Whatever the case of its name. Null if the session does not want it.
  const ProviderRequest* find(std::string_view provider) const;
};

// Takes DOTNET_EventPipeConfig: name[:keywords[:level[:arguments]]], with commas between. Throws an Error.
std::vector<ProviderRequest> parse_providers(std::string_view list);

}  // namespace hunch::runtime
