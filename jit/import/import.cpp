#include "jit/import/import.h"

#include "jit/import/importer.h"
#include "jit/import/synthetic_bodies.h"

namespace hunch::jit {

std::span<Slot*> import_unit(Graph& graph, const Unit& unit) {
  BodyBuilder builder(graph, unit);
  std::span<Slot*> variables;
  if (unit.entry_kind != vm::EntryKind::Method || !build_synthetic_body(builder)) variables = Importer(builder).run();
  builder.publish_profile();
  return variables;
}

InlinedBody import_inlined(Graph& graph, const InlineFrame& frame, std::span<Instruction* const> arguments,
                           Region* region) {
  InlinedBody body{};
  BodyBuilder builder(graph, frame, arguments, region, body);
  if (!build_synthetic_body(builder)) Importer(builder).run();
  return body;
}

}  // namespace hunch::jit
