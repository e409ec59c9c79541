#include "runtime/profiles/profile_file.h"

#include <fmt/core.h>

#include "base/result.h"
#include "vm/failure.h"
#include "vm/loader/intern_table.h"

namespace hunch::runtime {
namespace {

constexpr uint32_t version = 1;

void require(bool condition) {
  if (!condition) vm::fail_bad_image("a record is malformed");
}

uint32_t count_of(const auto& items) { return static_cast<uint32_t>(items.size()); }

void write_probe(const SavedProbe& probe, vm::ByteWriter& writer) {
  writer.compressed(probe.place.il_offset);
  writer.compressed(probe.place.argument);
  writer.compressed(count_of(probe.edge_counts));
  for (const uint32_t count : probe.edge_counts) writer.write(count);
  if (!probe.edge_counts.empty()) return;
  writer.write<uint8_t>(probe.histogram.holds_methods ? 1 : 0);
  writer.write(probe.histogram.overflow_count);
  writer.compressed(count_of(probe.histogram.entries));
  for (const SavedHistogram::Entry& entry : probe.histogram.entries) {
    writer.compressed(entry.target);
    writer.write(entry.count);
  }
}

SavedProbe read_probe(vm::ByteReader& reader, const NameTable& names) {
  SavedProbe probe{{reader.compressed(), reader.compressed()}};
  probe.edge_counts.resize(reader.count());
  for (uint32_t& count : probe.edge_counts) count = reader.read<uint32_t>();
  if (!probe.edge_counts.empty()) return probe;
  SavedHistogram& histogram = probe.histogram;
  histogram.holds_methods = reader.byte() != 0;
  histogram.overflow_count = reader.read<uint32_t>();
  histogram.entries.resize(reader.count());
  require(histogram.entries.size() <= vm::TargetHistogram::capacity);
  for (SavedHistogram::Entry& entry : histogram.entries) {
    entry = {reader.compressed(), reader.read<uint32_t>()};
    require(entry.target < names.size());
    require(histogram.holds_methods ? names[entry.target].is_method() : names[entry.target].is_type());
  }
  return probe;
}

SavedMethod read_method(vm::ByteReader& reader, const NameTable& names) {
  SavedMethod method{reader.compressed(), reader.read<uint64_t>(), reader.byte()};
  require(method.name < names.size() && names[method.name].is_method());
  for (uint32_t left = reader.count(); left > 0; --left) {
    SavedProbe probe = read_probe(reader, names);
    require(method.probes.empty() || method.probes.back().place < probe.place);
    method.probes.push_back(std::move(probe));
  }
  return method;
}

}  // namespace

ProfileFile ProfileFile::decode(vm::Bytes contents) {
  if (!vm::as_text(contents).starts_with(signature)) throw Error{"it is not a profile"};
  try {
    vm::ByteReader reader(contents.subspan(signature.size()));
    if (const auto found = reader.read<uint32_t>(); found != version)
      throw Error{fmt::format("its format is version {}, and this Hunch reads version {}", found, version)};
    const auto checksum = reader.read<uint64_t>();
    require(checksum == vm::hash_name(vm::as_text(reader.rest())));
    ProfileFile file{NameTable::read(reader)};
    for (uint32_t left = reader.count(); left > 0; --left) file.methods.push_back(read_method(reader, file.names));
    require(reader.at_end());
    return file;
  } catch (const vm::Failure&) {
    throw Error{"it is damaged"};
  }
}

std::vector<uint8_t> ProfileFile::encode() const {
  vm::ByteWriter body;
  names.write(body);
  body.compressed(count_of(methods));
  for (const SavedMethod& method : methods) {
    body.compressed(method.name);
    body.write(method.body_hash);
    body.write(method.heat);
    body.compressed(count_of(method.probes));
    for (const SavedProbe& probe : method.probes) write_probe(probe, body);
  }
  vm::ByteWriter file;
  file.append(vm::as_bytes(signature));
  file.write(version);
  file.write(vm::hash_name(vm::as_text(body.bytes())));
  file.append(body.bytes());
  return file.take();
}

}  // namespace hunch::runtime
