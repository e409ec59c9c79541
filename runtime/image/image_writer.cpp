#include "runtime/image/image_writer.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "base/result.h"
#include "runtime/image/image_file.h"
#include "runtime/image/image_header.h"
#include "runtime/image/tuning.h"
#include "runtime/image/type_references.h"
#include "runtime/names/fingerprint.h"
#include "vm/failure.h"
#include "vm/loader/unsafe_accessor.h"
#include "vm/profile/method_state.h"
#include "vm/types/method.h"

namespace hunch::runtime {
namespace {

// Writes the tables. Each starts a block, so that the large ones need no copy.
struct BlockWriter {
  template <typename T>
  FileSpan<T> add(std::span<const T> items) {
    const FileSpan<T> place{static_cast<uint32_t>(checksums.size() * table_block_in_bytes),
                            static_cast<uint32_t>(items.size())};
    const std::span bytes(reinterpret_cast<const uint8_t*>(items.data()), items.size_bytes());
    const size_t whole_size = bytes.size() - bytes.size() % table_block_in_bytes;
    add_blocks(bytes.first(whole_size));
    std::array<uint8_t, table_block_in_bytes> last{};
    std::ranges::copy(bytes.subspan(whole_size), last.begin());
    add_blocks(last);
    return place;
  }

  void add_blocks(std::span<const uint8_t> bytes) {
    for (size_t start = 0; start < bytes.size(); start += table_block_in_bytes)
      checksums.push_back(checksum_of(bytes.subspan(start, table_block_in_bytes)));
    write(bytes);
  }

  ImageWriter::Sink write;
  std::vector<uint64_t> checksums;
};

Index add_index(BlockWriter& blocks, std::span<const IndexEntry> entries, FunctionRef<bool(IndexEntry)> belongs) {
  Index index{.range = static_cast<uint32_t>(2 * std::ranges::count_if(entries, belongs) + 1)};
  std::vector<IndexEntry> slots(index.range + 1);
  for (const IndexEntry entry : entries) {
    if (!belongs(entry)) continue;
    size_t slot = index.first_slot(entry.hash);
    while (slots[slot].record_in_words != 0) slot++;
    slots[slot] = entry;
    if (slot + 1 == slots.size()) slots.emplace_back();
  }
  index.slots = blocks.add<IndexEntry>(slots);
  return index;
}

std::array<Index, 2> add_indexes(BlockWriter& blocks, std::span<const IndexEntry> entries) {
  std::unordered_set<uint32_t> earliest;
  for (const IndexEntry entry : entries.first(std::min(entries.size(), tuning::records_in_first_index)))
    earliest.insert(entry.hash);
  return {add_index(blocks, entries, [&](IndexEntry entry) { return earliest.contains(entry.hash); }),
          add_index(blocks, entries, [&](IndexEntry entry) { return !earliest.contains(entry.hash); })};
}

}  // namespace

ImageWriter::ImageWriter(vm::World& world, FileHashes& hashes, bool may_be_contained)
    : hashes_(hashes), header_(own_header(may_be_contained)), assemblies_(world, hashes) {
  unflushed_.add_one(header_);
  listed_.reserve(tuning::reserved_links);
  tables_.bytes.reserve(tuning::reserved_tables_in_bytes);
}

bool ImageWriter::add(const CompiledMethod& compiled) {
  try {
    add_method(compiled);
  } catch (const vm::Failure&) {
    return false;
  }
  for (const ProfileSnapshot& profile : compiled.profiles) {
    try {
      add_profile(profile);
    } catch (const vm::Failure&) {
      continue;  // An inlined method may have no name.
    }
  }
  return true;
}

void ImageWriter::add_method(const CompiledMethod& compiled) {
  vm::Method* method = compiled.method();
  links_.take_assemblies();
  record_.bytes.assign(sizeof(RecordHeader) + sizeof(MethodRecord), 0);
  MethodRecord record{.method = links_.link_to(method), .reference_count = compiled.reference_count};
  std::vector<LinkId> own_loads;
  std::vector<LinkId> inlined_loads;
  std::vector<LinkId> guesses;
  add_loads(method, own_loads);
  for (const auto [kind, subject] : compiled.assumptions) {
    using enum vm::Assumption::Kind;
    auto* other = static_cast<vm::Method*>(const_cast<void*>(subject));
    switch (kind) {
      case MethodIsInlined:
        inlined_loads.push_back(links_.link_to(other->module()));
        add_loads(other, inlined_loads);
        break;
      case ClassIsGuessed: guesses.push_back(links_.link_to(static_cast<const vm::Type*>(subject))); break;
      case MethodIsGuessed: guesses.push_back(links_.link_to(other)); break;
      default: refuse_to_save("code that assumes something of this process");
    }
  }
  std::ranges::sort(inlined_loads);
  inlined_loads.erase(std::ranges::unique(inlined_loads).begin(), inlined_loads.end());

  record.code = describe(compiled);
  const AssemblyTable::SetId named = links_.take_assemblies();
  assemblies_.close_over(named, compiled.reference_count);
  record.assemblies = record_.add(assemblies_.members_of(named));
  record.own_loads = record_.add(own_loads);
  record.inlined_loads = record_.add(inlined_loads);
  record.guesses = record_.add(guesses);
  record.il_size_in_bytes = il_body_of(method).value_or(vm::IlBody{}).il.size();
  record.is_for_any_program = compiled.is_for_any_program;
  const bool is_optimized = record.code.tier == vm::Tier::Optimized;
  if (is_optimized) record.instructions_per_call = std::min(method->state.load()->instructions_per_call.load(), 1e9F);
  record_.overwrite(sizeof(RecordHeader), record);
  end_record(method, is_optimized ? RecordKind::Tier1 : RecordKind::Tier0);
  method_count_++;
}

void ImageWriter::add_loads(vm::Method* method, std::vector<LinkId>& loads) {
  // It may find its member by a type's name, and through no reference.
  if (vm::is_unsafe_accessor(method)) refuse_to_save("an unsafe accessor");
  for_each_type_reference(method, [&](vm::Token reference) {
    const LinkId id = links_.link_to_reference(method->module(), reference);
    if (id != no_link && std::ranges::find(loads, id) == loads.end()) loads.push_back(id);
  });
}

CodeRecord ImageWriter::describe(const CompiledMethod& compiled) {
  const vm::Code& code = *compiled.code;
  if (code.size_in_bytes >> RelocationRecord::offset_bits != 0) refuse_to_save("so large a method");
  const FileSpan<uint8_t> bytes = record_.add(std::span(code.start, code.size_in_bytes));
  std::vector<RelocationRecord> relocations;
  relocations.reserve(compiled.relocations.size());
  for (const auto& [offset, reference] : compiled.relocations) {
    const bool is_own_state = reference.link == jit::Link{jit::Symbol::State, compiled.method()};
    relocations.push_back({offset, reference.addend, reference.is_hashed, reference.is_wide(),
                           is_own_state ? own_state : links_.number_of(reference.link)});
    jit::relocate(&record_.bytes[bytes.offset + offset], reference.is_wide(), 0);
  }
  std::vector<InlinedRecord> methods;
  for (const vm::InlinedMethod& inlined : code.methods)
    methods.push_back({links_.link_to(inlined.method), inlined.caller_il_offset, inlined.caller});
  const std::vector<RegionRecord> regions = describe_regions(compiled);
  return {.tier = code.tier,
          .entry_kind = code.entry_kind,
          .has_step_points = static_cast<uint8_t>(code.has_step_points),
          .saved_registers = code.saved_registers,
          .bytes = bytes,
          .relocations = record_.add(relocations),
          .safepoints = record_.add(code.safepoints.bytes),
          .stack_maps = record_.add(code.stack_maps.bytes),
          .spilled_roots = record_.add(code.spilled_roots),
          .frame_roots = record_.add(code.frame_roots),
          .methods = record_.add(methods),
          .regions = record_.add(regions),
          .variable_offsets = record_.add(code.variable_offsets)};
}

std::vector<RegionRecord> ImageWriter::describe_regions(const CompiledMethod& compiled) {
  std::vector<RegionRecord> records;
  auto next_filter = compiled.filters.begin();
  for (const vm::CodeRegion& region : compiled.code->regions) {
    RegionRecord record{static_cast<uint32_t>(region.kind), region.parent, region.depth, region.landing_pad_offset,
                        region.caught_type != nullptr ? links_.link_to(region.caught_type) : no_link};
    if (const vm::Filter* filter = region.filter) {
      record.filter = record_.add_one(describe(*next_filter++));
      record.filter_il_offset = filter->il_offset;
      record.filter_variable_offsets = record_.add(filter->variable_offsets);
    }
    records.push_back(record);
  }
  return records;
}

void ImageWriter::add_profile(const ProfileSnapshot& profile) {
  links_.take_assemblies();
  const LinkId method = links_.link_to(profile.method);
  const AssemblyTable::SetId named = links_.take_assemblies();
  std::vector<SavedProbe> probes = profile.probes;
  rename_targets(probes, [&](uint32_t target, bool is_method) -> std::optional<LinkId> {
    try {
      return links_.number_of({is_method ? jit::Symbol::Method : jit::Symbol::Type, profile.targets[target]});
    } catch (const vm::Failure&) {
      return std::nullopt;
    }
  });
  vm::ByteWriter bytes;
  write_probes(probes, bytes);
  const uint64_t hash = checksum_of(bytes.bytes());
  if (std::exchange(profile_hashes_[profile.method], hash) == hash) return;
  record_.bytes.assign(sizeof(RecordHeader) + sizeof(ProfileRecord), 0);
  const ProfileRecord record{method, record_.add(assemblies_.members_of(named)), record_.add(bytes.bytes())};
  record_.overwrite(sizeof(RecordHeader), record);
  end_record(profile.method, RecordKind::Profile);
}

void ImageWriter::end_record(vm::Method* method, RecordKind kind) {
  record_.pad_to(alignof(RecordHeader));
  record_.overwrite(offsetof(RecordHeader, size_in_bytes), uint64_t{record_.bytes.size()});
  record_.overwrite(0, checksum_of(std::span(record_.bytes).subspan(sizeof(uint64_t))));
  listed_.push_back({index_hash(method), static_cast<uint32_t>(size_in_bytes_ / 4), static_cast<uint32_t>(kind)});
  unflushed_.add(record_.bytes);
  size_in_bytes_ += record_.bytes.size();
}

void ImageWriter::flush(Sink write) {
  write(unflushed_.bytes);
  unflushed_.bytes.clear();
}

void ImageWriter::finish(Sink write, std::span<const uint32_t> first_calls) {
  if (assemblies_.has_file_changed_in_place()) throw Error{"an assembly was changed while it was compiled"};
  flush(write);
  ImageTrailer trailer{.tables = {.assemblies = assemblies_.write(tables_),
                                  .files = tables_.add(hashes_.stamped()),
                                  .method_count = method_count_},
                       .tables_start = static_cast<uint32_t>(size_in_bytes_)};
  BlockWriter blocks{write};
  blocks.add(std::span<const uint8_t>(tables_.bytes));
  trailer.tables.links = blocks.add(std::span(links_.records()));
  trailer.tables.first_calls = blocks.add(first_calls);
  trailer.tables.indexes = add_indexes(blocks, listed_);
  trailer.block_count = blocks.checksums.size();
  trailer.checksum = checksum_of(header_, blocks.checksums, trailer);
  unflushed_.add(blocks.checksums);
  unflushed_.add_one(trailer);
  size_in_bytes_ += blocks.checksums.size() * table_block_in_bytes + unflushed_.bytes.size();
  flush(write);
}

}  // namespace hunch::runtime
