#include "runtime/events/known_events.h"

#include <algorithm>

#include "base/text.h"

namespace hunch::runtime {
namespace {

using namespace keyword;

struct Row {
  const char* name;
  const std::string_view* provider;
  uint16_t id;
  uint8_t version;
  bool has_stack;
  EventLevel level;
  uint64_t keywords;
  const char* fields;
};

constexpr Row rows[] = {
#define HUNCH_ROW(name, source, id, version, level, keywords, has_stack, fields) \
  {#name, &provider::source, id, version, has_stack, EventLevel::level, keywords, fields},
    HUNCH_KNOWN_EVENTS(HUNCH_ROW)
#undef HUNCH_ROW
};

// A System.TypeCode.
uint32_t type_code_of(char letter) { return letter == 's' ? 18 : letter == 'u' ? 10 : letter == 'f' ? 13 : 3; }

std::vector<uint8_t> describe(std::string_view name, uint32_t id, uint64_t keywords, uint32_t version, EventLevel level,
                              std::string_view fields) {
  const uint32_t field_count = fields.empty() ? 0 : std::ranges::count(fields, ' ') + 1;
  Payload description = Payload::of(id, name, keywords, version, level, field_count);
  while (!fields.empty()) {
    const std::string_view field = take_until(fields, ' ');
    description.add(type_code_of(field[0]), field.substr(1));
  }
  return description.take();
}

}  // namespace

EventDefinition definition_of(KnownEvent event) {
  const Row& row = rows[static_cast<size_t>(event)];
  const std::string_view fields = row.fields;
  return {
      *row.provider, row.id,
      row.keywords,  row.level,
      row.has_stack, describe(fields.empty() ? "" : row.name, row.id, row.keywords, row.version, row.level, fields)};
}

std::vector<uint8_t> describe_without_fields(uint32_t id, uint64_t keywords, uint32_t version, EventLevel level) {
  return describe("", id, keywords, version, level, "");
}

}  // namespace hunch::runtime
