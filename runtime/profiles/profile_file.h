#pragma once

#include <string>
#include <vector>

#include "runtime/names/name_table.h"
#include "runtime/profiles/saved_probes.h"

// A saved profile, as docs/profiles.md lays it out.
namespace hunch::runtime {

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
