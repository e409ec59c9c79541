#include "jit/import/import.h"

#include "jit/async/adapters.h"
#include "jit/import/importer.h"
#include "jit/import/stack_buffers.h"
#include "jit/import/synthetic_bodies.h"
#include "jit/intrinsics/intrinsics.h"
#include "vm/jit_interface/profiles.h"
#include "vm/jit_interface/records.h"

namespace hunch::jit {
namespace {

bool build_without_importer(BodyBuilder& builder) {
  if (builder.method->async_role() == vm::AsyncRole::None) return build_synthetic_body(builder);
  return build_async_adapter(builder);
}

}  // namespace

std::span<Slot*> import_unit(Graph& graph, const Unit& unit) {
  graph.is_relocatable = unit.portability != Portability::None;
  graph.is_ahead_of_time = unit.portability == Portability::AheadOfTime;
  if (graph.is_relocatable) graph.assumptions.forgo_statics();
  if (unit.tier != vm::Tier::Baseline) vm::restore_profile(unit.method);
  BodyBuilder builder(graph, expand_intrinsic, unit);
  std::span<Slot*> variables;
  if (unit.entry_kind != vm::EntryKind::Method || !build_without_importer(builder)) {
    variables = Importer(builder).run();
    if (builder.optimizes) place_stack_buffers(graph, *unit.method->body(), graph.blocks);
  }
  builder.publish_profile();
  return variables;
}

InlinedBody import_inlined(Graph& graph, const InlineFrame& frame, std::span<Instruction* const> arguments,
                           Region* region) {
  vm::restore_profile(frame.method);
  vm::assume_inlined(graph.assumptions, frame.method);
  const size_t old_count = graph.blocks.size();
  InlinedBody body{};
  BodyBuilder builder(graph, expand_intrinsic, frame, arguments, region, body);
  if (build_without_importer(builder)) return body;
  Importer(builder).run();
  place_stack_buffers(graph, *frame.method->body(), std::span(graph.blocks).subspan(old_count));
  return body;
}

}  // namespace hunch::jit
