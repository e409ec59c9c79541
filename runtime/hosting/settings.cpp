#include "runtime/hosting/settings.h"

#include <fmt/core.h>
#include <strings.h>

#include <algorithm>
#include <charconv>

#include "base/os_limits.h"
#include "base/result.h"
#include "base/text.h"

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

  size_t as_number(std::string_view what) const {
    if (const std::optional<size_t> number = text.empty() ? 0 : parse_number(text, base)) return *number;
    throw Error{fmt::format("{} must be a {}{}, not '{}'", name, base == 16 ? "hexadecimal " : "", what, text)};
  }

  size_t as_size() const { return as_number("number of bytes"); }

  // As in .NET, 100 or more counts as not given.
  size_t as_percent() const {
    const size_t percent = as_number("percentage");
    return percent < 100 ? percent : 0;
  }

  bool as_switch(bool by_default) const {
    if (text.empty()) return by_default;
    if (const std::optional<size_t> number = parse_number(text, base)) return *number != 0;
    if (strcasecmp(text.c_str(), "true") == 0) return true;
    if (strcasecmp(text.c_str(), "false") == 0) return false;
    throw Error{fmt::format("{} must be 0, 1, true or false, not '{}'", name, text)};
  }
};

struct Sources {
  Given variable(const std::string& name) const { return {"DOTNET_" + name, environment.setting(name), 16}; }

  Given either(const std::string& variable_name, const std::string& property_name) const {
    const Given given = variable(variable_name);
    const auto property = properties.find(property_name);
    return given.text.empty() && property != properties.end() ? Given{property_name, property->second} : given;
  }

  Given of_collector(const std::string& name) const { return either("GC" + name, "System.GC." + name); }

  const HostEnvironment& environment;
  const Properties& properties;
};

// There is one heap where .NET has three, so their limits add up. They win over the limit of the whole.
size_t read_heap_limit(const Sources& sources, size_t given_total) {
  const auto share_of_memory = [&](size_t percent) {
    return percent == 0 ? 0 : (given_total != 0 ? given_total : os::total_memory()) * percent / 100;
  };
  size_t size = 0;
  size_t percent = 0;
  for (const std::string heap : {"SOH", "LOH", "POH"}) {
    size += sources.of_collector("HeapHardLimit" + heap).as_size();
    percent += sources.of_collector("HeapHardLimit" + heap + "Percent").as_percent();
  }
  if (size == 0) size = share_of_memory(percent);
  if (size == 0) size = sources.of_collector("HeapHardLimit").as_size();
  if (size == 0) size = share_of_memory(sources.of_collector("HeapHardLimitPercent").as_percent());
  constexpr size_t least_default_limit = 20 << 20;
  return size == 0 && given_total != 0 ? std::max(share_of_memory(75), least_default_limit) : size;
}

size_t read_default_stack(const Sources& sources) {
  const size_t size = sources.either("Thread_DefaultStackSize", "System.Threading.DefaultStackSize").as_size();
  return size != 0 ? size : sources.variable("DefaultStackSize").as_size();
}

// path[,tag...], with semicolons between. Of two tags that disagree, the first counts.
std::vector<DiagnosticPort> read_ports(std::string_view list) {
  std::vector<DiagnosticPort> ports;
  while (!list.empty()) {
    std::string_view entry = take_until(list, ';');
    const std::string_view path = take_until(entry, ',');
    std::optional<bool> listens;
    std::optional<bool> suspends;
    while (!entry.empty()) {
      const std::string tag = in_lower_case(std::string(take_until(entry, ',')));
      if (tag == "listen" || tag == "connect") {
        listens = listens.value_or(tag == "listen");
      } else if (tag == "suspend" || tag == "nosuspend") {
        suspends = suspends.value_or(tag == "suspend");
      } else if (!tag.empty()) {
        throw Error{fmt::format("DOTNET_DiagnosticPorts takes listen, connect, suspend or nosuspend, not '{}'", tag)};
      }
    }
    if (!path.empty()) ports.push_back({std::string(path), listens.value_or(false), suspends.value_or(true)});
  }
  return ports;
}

TraceFileSettings read_trace_file(const Sources& sources) {
  constexpr uint32_t usual_buffer_in_megabytes = 256;
  const auto text = [&](const std::string& name, std::string_view by_default) {
    const std::string given = sources.variable(name).text;
    return given.empty() ? std::string(by_default) : given;
  };
  const size_t size = sources.variable("EventPipeCircularMB").as_number("number of megabytes");
  return {text("EventPipeOutputPath", "trace.nettrace"),
          text("EventPipeConfig", "Microsoft-Windows-DotNETRuntime:4c14fccbd:5,Microsoft-DotNETCore-SampleProfiler"),
          size != 0 ? static_cast<uint32_t>(std::min<size_t>(size, UINT32_MAX)) : usual_buffer_in_megabytes,
          sources.variable("EventPipeRundown").as_switch(true),
          sources.variable("EventPipeEnableStackwalk").as_switch(true)};
}

DumpSettings read_dump(const Sources& sources) {
  const std::string name = sources.variable("DbgMiniDumpName").text;
  const Given given = sources.variable("DbgMiniDumpType");
  const size_t kind = given.as_number("number");
  if (kind > static_cast<size_t>(DumpKind::Full))
    throw Error{fmt::format("{} must be from 1 to 4, not '{}'", given.name, given.text)};
  return {name.empty() ? "/tmp/coredump.%p" : name, kind == 0 ? DumpKind::WithHeap : static_cast<DumpKind>(kind)};
}

DiagnosticSettings read_diagnostics(const Sources& sources) {
  DiagnosticSettings settings;
  if (sources.variable("EnableEventPipe").as_switch(false)) settings.trace_file = read_trace_file(sources);
  if (sources.variable("DbgEnableMiniDump").as_switch(false)) settings.dump = read_dump(sources);
  settings.has_socket = sources.variable("EnableDiagnostics").as_switch(true) &&
                        sources.variable("EnableDiagnostics_IPC").as_switch(true);
  settings.allows_debugger = sources.variable("EnableDiagnostics_Debugger").as_switch(true);
  if (!settings.has_socket) return settings;
  settings.suspends_for_default_port = sources.variable("DefaultDiagnosticPortSuspend").as_switch(false);
  settings.ports = read_ports(sources.variable("DiagnosticPorts").text);
  if (!sources.environment.temporary_folder.empty()) settings.temporary_folder = sources.environment.temporary_folder;
  return settings;
}

}  // namespace

Settings Settings::read(const HostEnvironment& environment, const Properties& properties) {
  const Sources sources{environment, properties};
  const size_t total_memory = sources.of_collector("TotalPhysicalMemory").as_size();
  const size_t high_memory = sources.either("GCHighMemPercent", "System.GC.HighMemoryPercent").as_number("percentage");
  const Given perf_files = sources.variable("PerfMapEnabled");  // 2 is only the jitdump, and 3 only the map.
  const bool tells_perf = perf_files.as_switch(false);
  const std::string perf_folder = sources.variable("PerfMapJitDumpPath").text;
  return {
      .heap_limit_in_bytes = read_heap_limit(sources, total_memory),
      .nursery_in_bytes = sources.either("GCgen0size", "System.GC.Gen0Size").as_size(),
      .collector_workers =
          static_cast<unsigned>(std::min<size_t>(sources.of_collector("HeapCount").as_number("count"), 1024)),
      .total_memory_in_bytes = total_memory,
      .high_memory_percent = high_memory != 0 ? std::min<size_t>(high_memory, 99) : Settings().high_memory_percent,
      .default_stack_in_bytes = read_default_stack(sources),
      .is_server = sources.either("gcServer", "System.GC.Server").as_switch(false) && os::processor_count() > 1,
      .is_concurrent = sources.either("gcConcurrent", "System.GC.Concurrent").as_switch(true),
      .is_tiered = sources.either("TieredCompilation", "System.Runtime.TieredCompilation").as_switch(true),
      .uses_profiles = sources.either("TieredPGO", "System.Runtime.TieredPGO").as_switch(true),
      .writes_perf_map = tells_perf && perf_files.text != "2",
      .jitdump_folder = !tells_perf || perf_files.text == "3" ? ""
                        : perf_folder.empty()                 ? "/tmp"
                                                              : perf_folder,
      .disassembled_methods = sources.variable("JitDisasm").text,
      .diagnostics = read_diagnostics(sources),
  };
}

Options Settings::applied_to(Options options) const {
  if (!is_tiered && options.tier_policy == TierPolicy::Tiered) options.tier_policy = TierPolicy::Tier1Only;
  options.no_gdv |= !uses_profiles;
  options.writes_perf_map |= writes_perf_map;
  options.jitdump_folder = jitdump_folder;
  if (options.disassembled_methods.empty()) options.disassembled_methods = disassembled_methods;
  if (options.profile_path.empty()) options.profile_path = profile_path;
  if (options.image_path.empty()) options.image_path = image_path;
  return options;
}

}  // namespace hunch::runtime
