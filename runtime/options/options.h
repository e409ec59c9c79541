#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace hunch::runtime {

// What the program reads through AppContext.GetData.
using Properties = std::map<std::string, std::string, std::less<>>;

// Takes NAME=VALUE from a command line, or throws an Error.
void add_property(Properties& properties, std::string_view assignment);

enum class TierPolicy : uint8_t {
  Tiered,     // Tier 0 first, and tier 1 for what turns out to be hot.
  Tier0Only,  // Never optimise.
  Tier1Only,  // Optimise everything at its first call.
};

constexpr uint64_t default_cache_limit_in_bytes = uint64_t{1} << 30;

// The user's choices. They do not change while a runtime lives.
struct Options {
  std::string clr_path;   // The class library's folder, or empty to search for it.
  Properties properties;  // These override the app's own and the host's.

  // In place of the app's own runtimeconfig.json and deps.json, unless empty.
  std::string config_path;
  std::string dependencies_path;
  std::vector<std::string> probing_paths;  // Folders of NuGet packages, tried before those that the app names.

  bool is_embedded = false;            // The program is a script in a host's process: see vm/services/containment.h.
  std::optional<int> debugger_socket;  // From the debug adapter that has started this process.

  TierPolicy tier_policy = TierPolicy::Tiered;
  bool no_gdv = false;  // Make no guesses.

  std::string profile_path;        // To start from, unless empty.
  std::string saved_profile_path;  // To write at the end, unless empty.
  std::string image_path;          // Code to start with, unless empty.
  std::string saved_image_path;    // Unless empty, write an image of the profile's methods in place of running the app.

  std::string cache_path;  // The code cache's folder, which is absolute and need not exist. Empty for no cache.
  uint64_t cache_limit_in_bytes = default_cache_limit_in_bytes;

  std::string library_image_path;    // The installation's precompiled class library, unless empty.
  bool saves_library_image = false;  // The image to be saved is that one, so its profile is of other programs.

  // Reports. A pattern selects methods by name; an empty one selects all.
  bool stats = false;
  std::optional<std::string> disasm;
  std::optional<std::string> dump_ir;
  std::optional<std::string> explain;
  std::optional<std::string> explain_json;  // A file's path.
  std::string disassembled_methods;         // Further methods for `disasm`, in the syntax of DOTNET_JitDisasm.
  bool writes_perf_map = false;
  std::string jitdump_folder;    // Empty for no jitdump.
  std::string flame_graph_path;  // To write at the end, unless empty.

  bool shows_compilations() const {
    return disasm || dump_ir || explain || explain_json || !disassembled_methods.empty();
  }

  bool stress_tiering = false;       // Tiny thresholds, and compile on the calling thread.
  bool stress_guards = false;        // Guess wrongly.
  bool stress_invalidation = false;  // Have assumptions fail at random, and loops leave their guesses at once.
  bool stress_gc = false;            // Collect often, moving objects, and verify the heap.

  bool hurries_tiers() const { return stress_tiering || stress_guards || stress_invalidation; }
};

}  // namespace hunch::runtime
