#include "runtime/image/loaded_image.h"

#include <algorithm>

#include "base/result.h"
#include "jit/codegen/relocation.h"
#include "runtime/profiles/saved_probes.h"
#include "vm/code/code_services.h"
#include "vm/failure.h"
#include "vm/loader/load_context.h"
#include "vm/loader/managed_code_ban.h"
#include "vm/loader/world.h"
#include "vm/profile/method_state.h"
#include "vm/types/method.h"

namespace hunch::runtime {

LoadedImage::LoadedImage(vm::World& world, FileHashes& hashes, Descriptor file) try
    : world_(world),
      image_(std::move(file), world.containment != nullptr),
      assemblies_(world, hashes, image_),
      links_(world, image_, assemblies_) {
} catch (const vm::Failure&) {
  throw Error{"it is damaged"};
}

void LoadedImage::require_whole() try {
  image_.check_all();
  assemblies_.require_all();
} catch (const vm::Failure&) {
  throw Error{"it is damaged"};
}

LoadedImage::Records LoadedImage::find(uint32_t hash) try {
  Records records{};
  if (image_.is_damaged()) return records;
  for (const Index& index : image_.tables().indexes) {
    if (index.range == 1) break;  // It is empty.
    // Of two records of a kind, the later is met last.
    for (uint32_t slot = index.first_slot(hash);; slot++) {
      const IndexEntry entry = image_.item(index.slots, slot);
      if (entry.record_in_words == 0) break;
      if (entry.hash == hash) records[entry.kind] = entry.record_in_words * 4U;
    }
    if (records != Records{}) break;
  }
  return records;
} catch (const vm::Failure&) {
  return {};
}

std::span<const uint32_t> LoadedImage::first_calls() try {
  return image_[image_.tables().first_calls];
} catch (const vm::Failure&) {
  return {};
}

bool LoadedImage::is_loaded(AssemblyId id) try {
  return assemblies_.find_loaded(id) != nullptr;
} catch (const vm::Failure&) {
  return false;
}

// Names may share a hash, and so do those of one assembly in two contexts.
bool LoadedImage::leads_to(LinkId link, vm::Method* method) {
  return links_.bind_if_loaded(link) && links_.get<vm::Method>(link) == method;
}

bool LoadedImage::is_of(vm::Method* method, LinkId link, std::span<const AssemblyId> assemblies) {
  return assemblies_.has(assemblies) && leads_to(link, method);
}

bool LoadedImage::rests_on_what_is_here(const ImageRecord& record) {
  const auto& saved = record.at<MethodRecord>();
  return std::ranges::all_of(record[saved.guesses], [&](LinkId guess) { return links_.bind_if_loaded(guess); }) &&
         assemblies_.has(record[saved.assemblies], saved.reference_count);
}

bool LoadedImage::was_declined(uint32_t offset) {
  const std::lock_guard lock(declined_mutex_);
  return declined_.contains(offset);
}

bool LoadedImage::holds(vm::Method* method, uint32_t offset) try {
  const ImageRecord record(image_, offset);
  const auto& saved = record.at<MethodRecord>();
  return !was_declined(offset) && is_of(method, saved.method, record[saved.assemblies]) &&
         rests_on_what_is_here(record);
} catch (const vm::Failure&) {
  return false;
}

vm::SavedCode LoadedImage::bind(vm::Method* method, uint32_t offset) try {
  const ImageRecord record(image_, offset);
  const auto& saved = record.at<MethodRecord>();
  if (saved.code.tier == vm::Tier::Optimized && was_declined(offset)) return {};
  // Its own loads may bring some of the record's assemblies, so at first only the method's must be here.
  if (!leads_to(saved.method, method)) return {};
  return bind(method, record);
} catch (const vm::Failure& failure) {
  // The compiler will meet the same trouble, if it is any, and throw where the program does.
  const std::lock_guard lock(declined_mutex_);
  if (!failure.is_provisional) declined_.insert(offset);
  return {};
}

LoadedImage::Attempt LoadedImage::bind_ahead(uint32_t offset, FunctionRef<bool(vm::Method*)> wants) try {
  const ImageRecord record(image_, offset);
  const auto& saved = record.at<MethodRecord>();
  for (const AssemblyId id : record[saved.assemblies]) {
    if (!is_loaded(id)) return {.missing = id};
  }
  auto* method = links_.get<vm::Method>(saved.method);
  return wants(method) ? Attempt{method, bind(method, record)} : Attempt{};
} catch (const vm::Failure&) {
  return {};
}

vm::SavedCode LoadedImage::bind(vm::Method* method, const ImageRecord& record) {
  const auto& saved = record.at<MethodRecord>();
  const bool is_optimized = saved.code.tier == vm::Tier::Optimized;
  for (const LinkId load : record[saved.own_loads]) links_.value(load);
  if (!rests_on_what_is_here(record)) return {};

  // As for the inliner, what may never run must not reach the program.
  std::optional<vm::ManagedCodeBan> ban;
  if (is_optimized) ban.emplace();
  for (const LinkId load : record[saved.inlined_loads]) links_.value(load);
  const vm::Code* code = bind_code(record, saved.code);
  bound_count_.fetch_add(1, std::memory_order_relaxed);
  if (is_optimized) {
    optimized_count_.fetch_add(1, std::memory_order_relaxed);
    method->state.load()->instructions_per_call = static_cast<float>(saved.instructions_per_call);
  }
  return {code, saved.il_size_in_bytes, saved.is_for_any_program != 0};
}

const vm::Code* LoadedImage::bind_code(const ImageRecord& record, const CodeRecord& saved) {
  const std::span<const vm::InlinedMethod> methods = bind_methods(record[saved.methods]);
  const std::span<uint8_t> bytes = record[saved.bytes];
  for (const RelocationRecord relocation : record[saved.relocations]) {
    const int64_t value = relocation.link == own_state ? reinterpret_cast<int64_t>(methods[0].method->state.load())
                                                       : links_.value(relocation.link);
    const jit::Reference reference{{}, value, static_cast<uint8_t>(relocation.addend), relocation.is_hashed != 0};
    if (reference.is_wide() && relocation.is_wide == 0) vm::fail(vm::FailureKind::OutOfMemory, "the low 2 GB are full");
    jit::relocate(&bytes[relocation.offset], relocation.is_wide != 0, reference.value());
  }
  vm::LoadContext& context = world_.default_context();
  auto* code = context.make<vm::Code>(vm::Code{.saved_registers = saved.saved_registers,
                                               .tier = saved.tier,
                                               .entry_kind = saved.entry_kind,
                                               .has_step_points = saved.has_step_points != 0,
                                               .safepoints = {context.copy(record[saved.safepoints])},
                                               .stack_maps = {context.copy(record[saved.stack_maps])},
                                               .spilled_roots = context.copy(record[saved.spilled_roots]),
                                               .frame_roots = context.copy(record[saved.frame_roots]),
                                               .methods = methods,
                                               .regions = bind_regions(record, record[saved.regions]),
                                               .variable_offsets = context.copy(record[saved.variable_offsets])});
  world_.code->space.add(bytes, code->alignment(), code);
  return code;
}

std::span<const vm::InlinedMethod> LoadedImage::bind_methods(std::span<const InlinedRecord> saved) {
  const auto methods = world_.default_context().array<vm::InlinedMethod>(saved.size());
  std::ranges::transform(saved, methods.begin(), [&](const InlinedRecord& inlined) {
    return vm::InlinedMethod{links_.get<vm::Method>(inlined.method), inlined.caller_il_offset,
                             static_cast<uint16_t>(inlined.caller)};
  });
  return methods;
}

std::span<const vm::CodeRegion> LoadedImage::bind_regions(const ImageRecord& record,
                                                          std::span<const RegionRecord> saved) {
  if (saved.empty()) return {};
  vm::LoadContext& context = world_.default_context();
  const auto regions = context.array<vm::CodeRegion>(saved.size());
  std::ranges::transform(saved, regions.begin(), [&](const RegionRecord& region) {
    vm::Filter* filter = nullptr;
    if (region.filter != 0) {
      const vm::Code* code = bind_code(record, record.at<CodeRecord>(region.filter));
      filter = context.make<vm::Filter>(code->methods[0].method, region.filter_il_offset,
                                        context.copy(record[region.filter_variable_offsets]), false, code->start);
    }
    return vm::CodeRegion{
        static_cast<vm::ClauseKind>(region.kind), region.parent, region.depth, region.landing_pad_offset,
        links_.get<vm::Type>(region.caught_type), filter};
  });
  return regions;
}

const vm::MethodProfile* LoadedImage::restore_profile(vm::Method* method, uint32_t offset) try {
  const vm::ManagedCodeBan ban;
  const ImageRecord record(image_, offset);
  const auto& saved = record.at<ProfileRecord>();
  if (!is_of(method, saved.method, record[saved.assemblies])) return nullptr;
  vm::ByteReader reader(record[saved.probes]);
  return restore_probes(method, read_probes(reader), [&](LinkId target, bool is_method) -> const void* {
    if (!links_.bind_if_loaded(target)) return nullptr;
    const void* record = links_.get<void>(target);
    if (!is_method) jit::value_of({jit::Symbol::LoadedType, record});
    return record;
  });
} catch (const vm::Failure&) {
  return nullptr;
}

LoadedImage::Use LoadedImage::use() {
  const std::lock_guard lock(declined_mutex_);
  return {.method_count = image_.tables().method_count,
          .bound_count = bound_count_,
          .optimized_count = optimized_count_,
          .declined_count = declined_.size(),
          .is_damaged = image_.is_damaged(),
          .is_outdated = assemblies_.has_found_change()};
}

}  // namespace hunch::runtime
