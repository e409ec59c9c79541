#include "jit/import/import.h"

#include "jit/import/importer.h"
#include "jit/import/synthetic_bodies.h"
#include "jit/intrinsics/intrinsics.h"
#include "vm/code/code_services.h"
#include "vm/loader/world.h"
#include "vm/types/method.h"

namespace hunch::jit {
namespace {

void restore_profile(vm::Method* method) { method->world().code->provider.restore_profile(method); }

}  // namespace

std::span<Slot*> import_unit(Graph& graph, const Unit& unit) {
  if (unit.tier != vm::Tier::Baseline) restore_profile(unit.method);
  BodyBuilder builder(graph, expand_intrinsic, unit);
  std::span<Slot*> variables;
  if (unit.entry_kind != vm::EntryKind::Method || !build_synthetic_body(builder)) variables = Importer(builder).run();
  builder.publish_profile();
  return variables;
}

InlinedBody import_inlined(Graph& graph, const InlineFrame& frame, std::span<Instruction* const> arguments,
                           Region* region) {
  restore_profile(frame.method);
  if (graph.is_relocatable && std::ranges::count(graph.inlined_modules, frame.method->module()) == 0)
    graph.inlined_modules.push_back(frame.method->module());
  InlinedBody body{};
  BodyBuilder builder(graph, expand_intrinsic, frame, arguments, region, body);
  if (!build_synthetic_body(builder)) Importer(builder).run();
  return body;
}

}  // namespace hunch::jit
