#pragma once

#include <string>
#include <vector>

#include "runtime/names/name_table.h"
#include "vm/profile/profile.h"

// A saved profile, as docs/profiles.md lays it out.
namespace hunch::runtime {

struct SavedHistogram {
  struct Entry {
    NameId target;
    uint32_t count;
  };

  bool holds_methods = false;
  uint32_t overflow_count = 0;
  std::vector<Entry> entries;
};

struct SavedProbe {
  vm::ProbePlace place;
  std::vector<uint32_t> edge_counts;  // Empty if the probe is a histogram.
  SavedHistogram histogram;
};

// A method that has run.
struct SavedMethod {
  static constexpr uint8_t was_hot = 1;
  static constexpr uint8_t had_hot_loop = 2;
  static constexpr uint8_t was_warm = 4;  // It got probes, if it has any place for one.

  NameId name;
  uint64_t body_hash;
  uint8_t heat;
  std::vector<SavedProbe> probes;  // By place.
};

struct ProfileFile {
  static constexpr std::string_view signature = "HUNCHPRF";  // Of every version.

  NameTable names;
  std::vector<SavedMethod> methods;  // In the order of their first calls.

  // Throws an Error whose reason is the cause alone: "it is damaged".
  static ProfileFile decode(vm::Bytes contents);
  std::vector<uint8_t> encode() const;
};

}  // namespace hunch::runtime
