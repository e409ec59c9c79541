#include "runtime/names/name_table.h"

#include <algorithm>

#include "vm/loader/intern_table.h"

namespace hunch::runtime {
namespace {

using enum NameKind;

void write_name(const Name& name, vm::ByteWriter& writer) {
  writer.write(name.kind);
  writer.compressed(static_cast<uint32_t>(name.parts.size()));
  for (const NameId part : name.parts) writer.compressed(part);
  writer.counted(vm::as_bytes(name.text));
  if (name.kind == Array || name.kind == Method || name.kind == Stub) writer.write(name.number);
}

Name read_name(vm::ByteReader& reader) {
  Name name{reader.read<NameKind>()};
  name.parts.resize(reader.count());
  for (NameId& part : name.parts) part = reader.compressed();
  name.text = vm::as_text(reader.take(reader.count()));
  if (name.kind == Array || name.kind == Method || name.kind == Stub) name.number = reader.read<uint64_t>();
  return name;
}

uint64_t hash_of(const Name& name) {
  vm::ByteWriter writer;
  write_name(name, writer);
  return vm::hash_name(vm::as_text(writer.bytes()));
}

}  // namespace

std::optional<NameId> NameTable::find(const Name& name) const {
  const auto found = by_hash_.find(hash_of(name));
  return found != by_hash_.end() ? std::optional(found->second) : std::nullopt;
}

NameId NameTable::add(Name name) {
  const auto [entry, is_new] = by_hash_.try_emplace(hash_of(name), static_cast<NameId>(names_.size()));
  if (is_new) {
    depths_.push_back(depth_of(name));
    names_.push_back(std::move(name));
  }
  return entry->second;
}

int NameTable::depth_of(const Name& name) const {
  int depth = 0;
  for (const NameId part : name.parts) depth = std::max(depth, depths_[part] + 1);
  return depth;
}

NameId NameTable::copy(const NameTable& other, NameId id) {
  if (const auto known = copies_.find(id); known != copies_.end()) return known->second;
  Name name = other[id];
  for (NameId& part : name.parts) part = copy(other, part);
  return copies_[id] = add(std::move(name));
}

void NameTable::write(vm::ByteWriter& writer) const {
  writer.compressed(static_cast<uint32_t>(names_.size()));
  for (const Name& name : names_) write_name(name, writer);
}

bool NameTable::is_well_formed(const Name& name) const {
  if (name.kind == Assembly) return name.parts.empty();
  if (name.parts.empty() || std::ranges::max(name.parts) >= names_.size()) return false;
  const bool has_arguments = name.kind == TypeInstance || name.kind == MethodInstance;
  const auto is_type = [&](NameId id) { return names_[id].is_type(); };
  if (has_arguments != (name.parts.size() > 1) || !std::all_of(name.parts.begin() + 1, name.parts.end(), is_type))
    return false;
  const Name& first = names_[name.parts[0]];
  switch (name.kind) {
    case Namespace: return first.kind == Assembly;
    case Type: return first.kind == Namespace || first.kind == Type;
    case TypeInstance: return first.kind == Type;
    case Vector:
    case Array:
    case Pointer:
    case ByRef:
    case Method: return first.is_type();
    case MethodInstance: return first.kind == Method;
    case Stub: return first.is_method();
    default: return false;
  }
}

NameTable NameTable::read(vm::ByteReader& reader) {
  NameTable table;
  const uint32_t count = reader.count();
  table.names_.reserve(count);
  table.by_hash_.reserve(count);
  for (NameId id = 0; id < count; ++id) {
    Name name = read_name(reader);
    if (!table.is_well_formed(name)) vm::fail_bad_image("a name is malformed");
    if (table.depth_of(name) > max_depth) vm::fail_bad_image("a name is nested too deeply");
    if (table.add(std::move(name)) != id) vm::fail_bad_image("a name is repeated");
  }
  return table;
}

}  // namespace hunch::runtime
