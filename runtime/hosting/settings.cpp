#include "runtime/hosting/settings.h"

#include <fmt/core.h>
#include <strings.h>

#include <charconv>

#include "base/result.h"

namespace hunch::runtime {
namespace {

// As in .NET, a variable is hexadecimal, and a property is decimal unless it starts with 0x.
std::optional<size_t> parse_number(std::string_view text, int base) {
  const bool has_prefix = text.starts_with("0x") || text.starts_with("0X");
  const char* end = text.data() + text.size();
  size_t number = 0;
  const auto parsed = std::from_chars(text.data() + (has_prefix ? 2 : 0), end, number, has_prefix ? 16 : base);
  return parsed.ec == std::errc() && parsed.ptr == end ? std::optional(number) : std::nullopt;
}

// One setting as the user gave it.
struct Given {
  std::string name;
  std::string text;  // Empty if they did not.
  int base = 10;

  size_t as_size() const {
    if (const std::optional<size_t> size = text.empty() ? 0 : parse_number(text, base)) return *size;
    throw Error{fmt::format("{} must be a {}number of bytes, not '{}'", name, base == 16 ? "hexadecimal " : "", text)};
  }

  bool as_switch(bool by_default) const {
    if (text.empty()) return by_default;
    if (const std::optional<size_t> number = parse_number(text, base)) return *number != 0;
    if (strcasecmp(text.c_str(), "true") == 0) return true;
    if (strcasecmp(text.c_str(), "false") == 0) return false;
    throw Error{fmt::format("{} must be 0, 1, true or false, not '{}'", name, text)};
  }
};

}  // namespace

Settings Settings::read(const HostEnvironment& environment, const Properties& properties) {
  const auto variable = [&](const std::string& name) { return Given{"DOTNET_" + name, environment.setting(name), 16}; };
  const auto either = [&](const std::string& variable_name, const std::string& property_name) {
    const Given given = variable(variable_name);
    const auto property = properties.find(property_name);
    return given.text.empty() && property != properties.end() ? Given{property_name, property->second} : given;
  };
  return {
      .heap_limit_in_bytes = either("GCHeapHardLimit", "System.GC.HeapHardLimit").as_size(),
      .nursery_in_bytes = either("GCgen0size", "System.GC.Gen0Size").as_size(),
      .is_concurrent = either("gcConcurrent", "System.GC.Concurrent").as_switch(true),
      .is_tiered = either("TieredCompilation", "System.Runtime.TieredCompilation").as_switch(true),
      .uses_profiles = either("TieredPGO", "System.Runtime.TieredPGO").as_switch(true),
      .writes_perf_map = variable("PerfMapEnabled").as_switch(false),
      .disassembled_methods = variable("JitDisasm").text,
  };
}

Options Settings::applied_to(Options options) const {
  if (!is_tiered && options.tier_policy == TierPolicy::Tiered) options.tier_policy = TierPolicy::Tier1Only;
  options.no_gdv |= !uses_profiles;
  options.writes_perf_map |= writes_perf_map;
  if (options.disassembled_methods.empty()) options.disassembled_methods = disassembled_methods;
  if (options.profile_path.empty()) options.profile_path = profile_path;
  if (options.image_path.empty()) options.image_path = image_path;
  return options;
}

}  // namespace hunch::runtime
