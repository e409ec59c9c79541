#include "runtime/profiles/saved_probes.h"

#include <algorithm>
#include <utility>

#include "vm/loader/load_context.h"
#include "vm/types/method.h"

namespace hunch::runtime {
namespace {

void write_probe(const SavedProbe& probe, vm::ByteWriter& writer) {
  writer.compressed(probe.place.il_offset);
  writer.compressed(probe.place.argument);
  writer.compressed(probe.edge_counts.size());
  for (const uint32_t count : probe.edge_counts) writer.write(count);
  if (!probe.edge_counts.empty()) return;
  writer.write<uint8_t>(probe.histogram.holds_methods ? 1 : 0);
  writer.write(probe.histogram.overflow_count);
  writer.compressed(probe.histogram.entries.size());
  for (const SavedHistogram::Entry& entry : probe.histogram.entries) {
    writer.compressed(entry.target);
    writer.write(entry.count);
  }
}

SavedProbe read_probe(vm::ByteReader& reader) {
  SavedProbe probe{{reader.compressed(), reader.compressed()}};
  probe.edge_counts.resize(reader.count());
  for (uint32_t& count : probe.edge_counts) count = reader.read<uint32_t>();
  if (!probe.edge_counts.empty()) return probe;
  SavedHistogram& histogram = probe.histogram;
  histogram.holds_methods = reader.byte() != 0;
  histogram.overflow_count = reader.read<uint32_t>();
  histogram.entries.resize(reader.count());
  if (histogram.entries.size() > vm::TargetHistogram::capacity) vm::fail_bad_image("a histogram is too long");
  for (SavedHistogram::Entry& entry : histogram.entries) entry = {reader.compressed(), reader.read<uint32_t>()};
  return probe;
}

void add_entry(SavedHistogram& histogram, std::optional<uint32_t> target, uint32_t count) {
  if (target) {
    histogram.entries.push_back({*target, count});
  } else {
    histogram.overflow_count += count;
  }
}

vm::TargetHistogram* restore_histogram(vm::LoadContext& context, const SavedProbe& probe,
                                       FunctionRef<const void*(uint32_t, bool)> find) {
  auto* histogram = context.make<vm::TargetHistogram>();
  histogram->holds_methods = probe.histogram.holds_methods;
  histogram->is_of_argument = probe.place.argument != 0;
  histogram->overflow_count = probe.histogram.overflow_count;
  vm::TargetHistogram::Entry* next = histogram->entries;
  for (const SavedHistogram::Entry& entry : probe.histogram.entries) {
    if (const void* target = find(entry.target, histogram->holds_methods)) {
      next->target = target;
      next++->count = entry.count;
    } else {
      histogram->overflow_count += entry.count;
    }
  }
  return histogram;
}

}  // namespace

std::vector<SavedProbe> save_probes(const vm::MethodProfile& profile,
                                    FunctionRef<std::optional<uint32_t>(const void*, bool)> number_of) {
  std::vector<SavedProbe> probes;
  for (const vm::Probe& probe : profile.probes) {
    probes.push_back({probe.place, {probe.edge_counts.begin(), probe.edge_counts.end()}});
    if (probe.histogram == nullptr) continue;
    SavedHistogram& saved = probes.back().histogram = {probe.histogram->holds_methods, probe.histogram->overflow_count};
    for (const vm::TargetHistogram::Entry& entry : probe.histogram->entries) {
      if (const void* target = entry.target.load())
        add_entry(saved, number_of(target, saved.holds_methods), entry.count);
    }
  }
  return probes;
}

void rename_targets(std::span<SavedProbe> probes, FunctionRef<std::optional<uint32_t>(uint32_t, bool)> rename) {
  for (SavedProbe& probe : probes) {
    for (const auto [target, count] : std::exchange(probe.histogram.entries, {}))
      add_entry(probe.histogram, rename(target, probe.histogram.holds_methods), count);
  }
}

const vm::MethodProfile* restore_probes(vm::Method* method, std::span<const SavedProbe> probes,
                                        FunctionRef<const void*(uint32_t, bool)> find) {
  vm::LoadContext& context = method->context();
  std::vector<vm::Probe> restored;
  for (const SavedProbe& saved : probes) {
    const auto counts = context.array<std::atomic<uint32_t>>(saved.edge_counts.size());
    std::ranges::copy(saved.edge_counts, counts.begin());
    restored.push_back({saved.place, counts, counts.empty() ? restore_histogram(context, saved, find) : nullptr});
  }
  return context.make<vm::MethodProfile>(context.copy(restored));
}

void write_probes(std::span<const SavedProbe> probes, vm::ByteWriter& writer) {
  writer.compressed(probes.size());
  for (const SavedProbe& probe : probes) write_probe(probe, writer);
}

std::vector<SavedProbe> read_probes(vm::ByteReader& reader) {
  std::vector<SavedProbe> probes;
  for (uint32_t left = reader.count(); left > 0; --left) {
    SavedProbe probe = read_probe(reader);
    if (!probes.empty() && probes.back().place >= probe.place) vm::fail_bad_image("probes are out of order");
    probes.push_back(std::move(probe));
  }
  return probes;
}

}  // namespace hunch::runtime
