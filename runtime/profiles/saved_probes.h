#pragma once

#include <optional>
#include <vector>

#include "base/function_ref.h"
#include "vm/metadata/byte_writer.h"
#include "vm/profile/profile.h"

namespace hunch::runtime {

// A method's probes outside its process. Each target is a number, which a saved profile and an image give in their own
// ways. One that gets no number, or is not found again, counts among those that found no room.
struct SavedHistogram {
  struct Entry {
    uint32_t target;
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

std::vector<SavedProbe> save_probes(const vm::MethodProfile& profile,
                                    FunctionRef<std::optional<uint32_t>(const void* target, bool is_method)> number_of);

void rename_targets(std::span<SavedProbe> probes,
                    FunctionRef<std::optional<uint32_t>(uint32_t, bool is_method)> rename);

// In the method's context.
const vm::MethodProfile* restore_probes(vm::Method* method, std::span<const SavedProbe> probes,
                                        FunctionRef<const void*(uint32_t, bool is_method)> find);

// As docs/profiles.md lays them out. Reading throws a BadImageFormat failure if they are malformed.
void write_probes(std::span<const SavedProbe> probes, vm::ByteWriter& writer);
std::vector<SavedProbe> read_probes(vm::ByteReader& reader);

}  // namespace hunch::runtime
