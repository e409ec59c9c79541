#include "runtime/image/image_keys.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <chrono>

#include "base/os_own_file.h"
#include "base/result.h"
#include "vm/failure.h"
#include "vm/loader/assembly.h"
#include "vm/loader/intern_table.h"
#include "vm/metadata/byte_writer.h"
#include "vm/metadata/il_body.h"
#include "vm/types/field.h"
#include "vm/types/type.h"

namespace hunch::runtime {
namespace {

// `measure` is given the rest of the section. If it cannot make sense of that, all of it counts.
void add_extent(std::vector<Extent>& extents, const vm::PeFile& file, uint32_t address, const auto& measure) {
  vm::Bytes rest;
  try {
    if (address == 0) return;
    rest = file.at(address);
    rest = rest.first(std::min(rest.size(), measure(rest)));
  } catch (const vm::Failure&) {
    if (rest.empty()) return;
  }
  extents.push_back({address, static_cast<uint32_t>(rest.size())});
}

// At most: each clause may be fat, and have an aligned section of its own.
size_t size_of_body(vm::Bytes bytes) {
  const vm::IlBody body = vm::parse_il_body(bytes);
  return body.il.data() + body.il.size() - bytes.data() + body.clauses.size() * (sizeof(vm::FatClause) + 8);
}

}  // namespace

uint64_t hash_contents(vm::Bytes contents) { return vm::hash_name(vm::as_text(contents)); }

std::vector<Extent> extents_of(vm::Module& module) {
  const vm::Metadata& metadata = module.metadata();
  std::vector<Extent> pieces;
  for (const vm::Token row : metadata.rows(vm::Table::MethodDef))
    add_extent(pieces, module.file(), metadata.get(vm::column::method_def_address, row), size_of_body);
  for (const vm::Token row : metadata.rows(vm::Table::FieldRva)) {
    add_extent(pieces, module.file(), metadata.get(vm::column::field_rva_address, row), [&](vm::Bytes) -> size_t {
      return module.resolve_field(metadata.get(vm::column::field_rva_field, row))->type()->value_size();
    });
  }
  std::ranges::sort(pieces, {}, &Extent::address);

  constexpr uint32_t widest_gap = 4096;
  std::vector<Extent> extents;
  for (const Extent piece : pieces) {
    Extent* last = extents.empty() ? nullptr : &extents.back();
    const uint32_t joint_size = last != nullptr ? piece.address - last->address + piece.size_in_bytes : 0;
    if (last != nullptr && piece.address - last->address <= last->size_in_bytes + widest_gap &&
        joint_size <= module.file().at(last->address).size()) {
      last->size_in_bytes = std::max(last->size_in_bytes, joint_size);
    } else {
      extents.push_back(piece);
    }
  }
  return extents;
}

uint64_t hash_assembly(const vm::PeFile& file, std::span<const Extent> extents) {
  uint64_t hash = hash_contents(file.metadata());
  for (const Extent extent : extents)
    hash = mix_hash(hash, hash_contents(file.at(extent.address, extent.size_in_bytes)));
  return hash;
}

bool file_has_hash(const std::string& path, std::span<const Extent> extents, uint64_t hash) {
  try {
    return hash_assembly(*vm::PeFile::open(path), extents) == hash;
  } catch (const vm::Failure& failure) {
    if (failure.kind == vm::FailureKind::BadImageFormat) return false;
    throw Error{fmt::format("cannot read {}: {}", path, failure.message)};
  }
}

std::optional<FileStamp> stamp_of(const std::string& path) {
  using namespace std::chrono;
  constexpr off_t least_size = 1 << 20;
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || status.st_size < least_size) return std::nullopt;
  // Coarse times are those of a file system that rounds them, or of one that was built with made-up ones.
  if (status.st_ctim.tv_nsec % 1'000'000 == 0) return std::nullopt;
  // Until the kernel's clock has ticked, another change would leave the time as it is.
  const nanoseconds changed = seconds(status.st_ctim.tv_sec) + nanoseconds(status.st_ctim.tv_nsec);
  if (system_clock::now().time_since_epoch() - changed < milliseconds(20)) return std::nullopt;
  return FileStamp{status.st_dev, status.st_ino, changed.count()};
}

uint64_t hash_of_this_build() {
  const vm::Bytes id = os::own_build_id();
  if (id.empty()) throw Error{"this Hunch was linked without --build-id"};
  return hash_contents(id);
}

uint64_t checksum_of_image(vm::Bytes image) { return hash_contents(image.subspan(offsetof(ImageHeader, build))); }

uint32_t key_of(vm::Method* method) { return hash_of_name(method) >> 32; }

}  // namespace hunch::runtime
