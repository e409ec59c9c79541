#include "jit/stencils.h"

#include <algorithm>

#include "base/check.h"
#include "base/checked_mode.h"
#include "vm/jit_interface/output.h"
#include "vm/jit_interface/premises.h"
#include "vm/jit_interface/records.h"

namespace hunch::jit {
namespace {

// A family needs a stencil for each way that its tests of types come out. Each that does not fit costs a little time.
constexpr size_t max_stencils_in_family = 6;

// A Relocation, in under half the room.
struct Patch {
  uint32_t offset;
  Symbol symbol;
  uint8_t addend;
  bool is_hashed;
  bool is_wide;
  const void* subject;
};

// It is never changed or freed.
struct Stencil {
  const Stencil* older;
  const vm::Premises* premises;
  const vm::Code* code;
  std::span<const Patch> patches;
  uint32_t il_size_in_bytes;
  uint32_t kind_of_code;
};

uint32_t kind_of_code(const Unit& unit) {
  return (unit.counts ? 1 : 0) + (unit.portability == Portability::AheadOfTime ? 2 : 0) +
         (unit.has_step_points ? 4 : 0);
}

std::span<const uint8_t> bytes_of(const vm::Code& code) { return {code.start, code.size_in_bytes}; }

// Null if no sibling can use the code.
Stencil* cut(const Unit& unit, const Compilation& compilation, vm::PremiseRecorder& recorder) {
  // A filter is a body of its own, which is compiled for one method.
  const auto has_filter = [](const vm::CodeRegion& region) { return region.filter != nullptr; };
  if (!compilation.assumptions.empty() || std::ranges::any_of(compilation.code->regions, has_filter)) return nullptr;
  for (const Relocation& relocation : compilation.relocations) recorder.note(relocation.reference.link);
  const vm::Premises* premises = recorder.finish();
  if (!premises) return nullptr;

  const vm::MethodMemory memory(unit.method);
  const std::span<Patch> patches = memory.array<Patch>(compilation.relocations.size());
  std::ranges::transform(compilation.relocations, patches.begin(), [](const Relocation& relocation) {
    const Reference& held = relocation.reference;
    return Patch{relocation.offset, held.link.symbol, held.addend, held.is_hashed, held.is_wide(), held.link.subject};
  });
  return memory.make<Stencil>(nullptr, premises, compilation.code, patches, compilation.il_size_in_bytes,
                              kind_of_code(unit));
}

vm::Code* copy_tables(const vm::Code& model, vm::Method* method, const vm::Translation& translate) {
  const vm::MethodMemory memory(method);
  auto* code = memory.make<vm::Code>(model);
  code->methods = {memory.make<vm::InlinedMethod>(method, 0U, vm::no_index), 1};
  const auto caught_by = [&](const vm::CodeRegion& region) {
    return static_cast<vm::Type*>(const_cast<void*>(translate(region.caught_type)));
  };
  if (std::ranges::equal(model.regions, model.regions, {}, caught_by, &vm::CodeRegion::caught_type)) return code;
  const std::span<vm::CodeRegion> regions = memory.copy(model.regions);
  for (vm::CodeRegion& region : regions) region.caught_type = caught_by(region);
  code->regions = regions;
  return code;
}

// Nothing if the stencil does not fit.
std::optional<Compilation> copy(const Stencil& stencil, const Unit& unit, const vm::Variants& variants) {
  const std::optional<vm::Translation> translate = vm::Translation::find(*stencil.premises, unit.method, variants);
  if (!translate) return std::nullopt;
  Compilation compilation{};
  compilation.relocations.reserve(stencil.patches.size());
  std::vector<uint8_t> bytes(bytes_of(*stencil.code).begin(), bytes_of(*stencil.code).end());
  for (const Patch& patch : stencil.patches) {
    const Link link{patch.symbol, (*translate)(patch.subject)};
    const Reference reference{link, value_of(link), patch.addend, patch.is_hashed};
    if (reference.is_wide() != patch.is_wide) return std::nullopt;
    relocate(&bytes[patch.offset], patch.is_wide, reference.value());
    compilation.relocations.push_back({patch.offset, reference});
  }
  vm::Code* code = copy_tables(*stencil.code, unit.method, *translate);
  vm::install_code(unit.method, bytes, code);
  compilation.code = code;
  compilation.il_size_in_bytes = stencil.il_size_in_bytes;
  compilation.is_copy = true;
  return compilation;
}

// A real compilation reports a failure in the right place, which may be only where the code gets to it.
std::optional<Compilation> try_to_copy(const Stencil& stencil, const Unit& unit, const vm::Variants& variants) {
  try {
    return stencil.kind_of_code == kind_of_code(unit) ? copy(stencil, unit, variants) : std::nullopt;
  } catch (const vm::Failure&) {
    return std::nullopt;
  }
}

bool are_alike(const Compilation& copy, const Compilation& real) {
  const auto have_same_bytes = [](auto x, auto y) { return std::ranges::equal(std::as_bytes(x), std::as_bytes(y)); };
  const auto essence_of_region = [](const vm::CodeRegion& region) {
    return std::tuple(region.kind, region.parent, region.landing_pad_offset, region.caught_type);
  };
  // The symbols may differ in whether a class had loaded.
  const auto essence_of_relocation = [](const Relocation& relocation) {
    return std::tuple(relocation.offset, relocation.reference.link.subject, relocation.reference.value());
  };
  const vm::Code& a = *copy.code;
  const vm::Code& b = *real.code;
  return have_same_bytes(bytes_of(a), bytes_of(b)) && a.saved_registers == b.saved_registers &&
         have_same_bytes(a.safepoints.bytes, b.safepoints.bytes) &&
         have_same_bytes(a.stack_maps.bytes, b.stack_maps.bytes) &&
         std::ranges::equal(a.spilled_roots, b.spilled_roots) && std::ranges::equal(a.frame_roots, b.frame_roots) &&
         std::ranges::equal(a.variable_offsets, b.variable_offsets) &&
         std::ranges::equal(a.regions, b.regions, {}, essence_of_region, essence_of_region) &&
         std::ranges::equal(copy.relocations, real.relocations, {}, essence_of_relocation, essence_of_relocation) &&
         real.assumptions.empty();
}

}  // namespace

Compilation copy_or_compile(const Unit& unit, FunctionRef<Compilation(const Unit&)> compile_anew) {
  const bool is_first_code = unit.tier == vm::Tier::Baseline && unit.entry_kind == vm::EntryKind::Method;
  const std::optional<vm::Variants> variants = is_first_code ? vm::Variants::of(unit.method) : std::nullopt;
  std::atomic<const void*>* family = variants ? vm::family_cell(unit.method, *variants, kind_of_code(unit)) : nullptr;
  if (!family) return compile_anew(unit);

  Unit portable = unit;
  if (unit.portability == Portability::None) portable.portability = Portability::WhileRunning;
  const void* newest = family->load(std::memory_order_acquire);
  size_t count = 0;
  for (const auto* stencil = static_cast<const Stencil*>(newest); stencil; stencil = stencil->older, count++) {
    std::optional<Compilation> copied = try_to_copy(*stencil, unit, *variants);
    if (!copied) continue;
    if (is_checked_mode() && !are_alike(*copied, compile_anew(portable))) {
      fatal("the code of " + stencil->code->methods[0].method->display_name() + " was copied for " +
            unit.method->display_name() + ", which compiles to other code");
    }
    return std::move(*copied);
  }
  if (count == max_stencils_in_family || !vm::PremiseRecorder::suits(unit.method, *variants)) return compile_anew(unit);

  vm::PremiseRecorder recorder(unit.method, *variants);
  Compilation compilation = compile_anew(portable);
  if (Stencil* stencil = cut(unit, compilation, recorder)) {
    // If another thread has added one meanwhile, that will do.
    stencil->older = static_cast<const Stencil*>(newest);
    family->compare_exchange_strong(newest, stencil, std::memory_order_release);
  }
  return compilation;
}

}  // namespace hunch::jit
