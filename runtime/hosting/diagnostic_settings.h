#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace hunch::runtime {

// One entry of DOTNET_DiagnosticPorts.
struct DiagnosticPort {
  std::string path;
  bool listens = false;  // Otherwise a tool does, and the runtime connects to it.
  bool suspends = true;  // The program does not start until a tool at this port resumes it.
};

// What DOTNET_EnableEventPipe and its companions ask for.
struct TraceFileSettings {
  std::string path;
  std::string providers;
  uint32_t buffer_in_megabytes;
  bool has_rundown;
  bool has_stacks;
};

// By the numbers of DOTNET_DbgMiniDumpType.
enum class DumpKind : uint8_t { Mini = 1, WithHeap, Triage, Full };

// What DOTNET_DbgEnableMiniDump and its companions ask for.
struct DumpSettings {
  std::string path_pattern;
  DumpKind kind;
};

struct DiagnosticSettings {
  bool has_socket = true;
  bool allows_debugger = true;
  bool suspends_for_default_port = false;
  std::string temporary_folder = "/tmp";
  std::vector<DiagnosticPort> ports;
  std::optional<TraceFileSettings> trace_file;
  std::optional<DumpSettings> dump;
};

}  // namespace hunch::runtime
