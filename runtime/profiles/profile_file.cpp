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

SavedMethod read_method(vm::ByteReader& reader, const NameTable& names) {
  SavedMethod method{reader.compressed(), reader.read<uint64_t>(), reader.byte()};
  require(method.name < names.size() && names[method.name].is_method());
  method.probes = read_probes(reader);
  for (const SavedProbe& probe : method.probes) {
    for (const SavedHistogram::Entry& entry : probe.histogram.entries) {
      require(entry.target < names.size());
      require(probe.histogram.holds_methods ? names[entry.target].is_method() : names[entry.target].is_type());
    }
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
    write_probes(method.probes, body);
  }
  vm::ByteWriter file;
  file.append(vm::as_bytes(signature));
  file.write(version);
  file.write(vm::hash_name(vm::as_text(body.bytes())));
  file.append(body.bytes());
  return file.take();
}

}  // namespace hunch::runtime
