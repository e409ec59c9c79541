// libFuzzer's target: loads bytes as an assembly, asks the loader all that can be asked about it, and compiles its
// methods. None of its code runs. Any Failure is a fine answer; a crash, a broken IR rule or a hang is a finding.

#include <cstring>

#include "base/check.h"
#include "gc/heap.h"
#include "jit/compiler.h"
#include "runtime/runtime.h"
#include "tests/fuzz/images/focus.h"
#include "vm/dispatch/virtual_dispatch.h"
#include "vm/failure.h"
#include "vm/helpers/helpers.h"
#include "vm/loader/assembly.h"
#include "vm/loader/load_context.h"
#include "vm/loader/world.h"
#include "vm/profile/method_state.h"
#include "vm/threads/thread.h"
#include "vm/types/casting.h"
#include "vm/types/constraints.h"
#include "vm/types/field.h"
#include "vm/types/method.h"
#include "vm/types/slot_map.h"
#include "vm/types/type.h"
#include "vm/types/type_definition.h"
#include "vm/unloading/unloader.h"

namespace hunch::testing {
namespace {

using namespace vm;

void attempt(FunctionRef<void()> action) {
  try {
    action();
  } catch (const Failure&) {
    return;
  }
}

// The framework is where CORE_ROOT says. The class library is never started, so no managed code runs at all.
World& start_runtime() {
  Result<runtime::LaunchPlan> plan = runtime::plan_embedding({}, runtime::HostEnvironment::of_this_process());
  if (!plan) fatal(plan.error().reason);
  auto created = runtime::Runtime::create({}, std::move(*plan));
  if (!created) fatal(created.error().reason);
  static runtime::Runtime* const kept = created->release();
  return kept->world();
}

// A mixture of classes, primitives and structs, which differs from one definition to the next.
std::vector<Type*> choose_arguments(World& world, size_t count, Token definition) {
  constexpr CoreType choices[] = {CoreType::Int32, CoreType::String, CoreType::RuntimeTypeHandle, CoreType::Double};
  std::vector<Type*> arguments(count);
  for (size_t i = 0; i < count; ++i) arguments[i] = world.core_type(choices[(definition + i) % std::size(choices)]);
  return arguments;
}

// The offset of a loop from which tier-0 code would ask for better code.
std::optional<uint32_t> find_loop(Method* method) {
  jit::Graph graph;
  jit::import_unit(graph, {method, Tier::Baseline, true});
  for (const jit::Block* block : graph.blocks) {
    for (const jit::Instruction* call : *block) {
      if (call->is(jit::Opcode::CallRuntime) && call->immediate == static_cast<int>(Helper::LoopIsHot))
        return call->operand(1)->immediate;
    }
  }
  return std::nullopt;
}

void compile_parts(Method* method, const Code& code) {
  for (const CodeRegion& region : code.regions) {
    if (const Filter* filter = region.filter)
      jit::compile({method, Tier::Baseline, false, EntryKind::Filter, filter->il_offset, filter->variable_offsets}, {});
  }
  if (const std::optional<uint32_t> loop = code.variable_offsets.empty() ? std::nullopt : find_loop(method))
    jit::compile({method, Tier::Optimized, false, EntryKind::Osr, *loop, code.variable_offsets}, {});
}

void compile(Method* method, bool is_thorough) {
  if (method->is_generic())
    method = method->instantiate(choose_arguments(method->world(), method->instantiation().size(), method->token()));
  method->display_name();
  method->state = method->context().make<MethodState>(method);
  const Code* code = jit::compile({method, Tier::Baseline, true}, {}).code;
  if (!is_thorough) return;
  attempt([&] { compile_parts(method, *code); });
  attempt([&] { jit::compile({method, Tier::Probing, true}, {}); });
  attempt([&] { jit::compile({method, Tier::Optimized}, {}); });
  attempt([&] { jit::compile({method->stub(StubKind::Invoke), Tier::Baseline}, {}); });
}

Type* load_closed(Module& module, Token type_def) {
  Type* definition = module.resolve_type(type_def);
  return definition->instantiate(choose_arguments(module.world(), definition->instantiation().size(), type_def));
}

void dispatch_everything(Type* type) {
  std::vector<Type*> bases(type->interfaces().begin(), type->interfaces().end());
  for (Type* base = type->parent(); base != nullptr; base = base->parent()) bases.push_back(base);
  for (Type* base : bases) {
    for (const SlotMap::Entry& entry : slot_map(base->definition()).declared)
      find_implementation(type, base->method_for(entry.method));
  }
}

void load_members(Type* type, Type* other) {
  type->full_name();
  find_violated_constraint(type->definition()->instantiation(), type->generic_context());
  type->ensure_loaded();
  for (Field& field : type->fields()) {
    attempt([&] {
      field.type()->display_name();
      if (field.is_static() && !field.is_literal() && !field.is_thread_static()) field.static_address();
    });
  }
  attempt([&] { dispatch_everything(type); });
  if (other != nullptr) is_assignable(type, other);
  if (!type->is_byref_like()) type->vector_type()->ensure_loaded();
}

void load_everything(Module& module) {
  const Metadata& metadata = module.metadata();
  Type* previous = nullptr;
  for (const Token row : metadata.rows(Table::TypeDef)) {
    attempt([&] {
      Type* type = load_closed(module, row);
      load_members(type, std::exchange(previous, type));
      type->definition()->ensure_loaded();
      for (uint32_t i = 0; i < type->method_count(); ++i) attempt([&] { compile(type->method_at(i), false); });
    });
  }
  for (const Token row : metadata.rows(Table::ExportedType))
    attempt([&] { module.find_type(metadata.type_name(row)); });
  for (const Token row : metadata.rows(Table::ManifestResource))
    attempt([&] { module.file().resource(metadata.get(column::manifest_resource_offset, row)); });
  attempt([&] { module.assembly()->entry_point(); });
  attempt([&] { metadata.version_id(); });
}

void exercise(LoadContext& context, Bytes image) {
  Module& module = *context.load(PeFile::copy_of(image))->module();
  uint16_t focus = 0;
  std::memcpy(&focus, &image[focus_offset], sizeof(focus));
  if (focus == 0) return load_everything(module);
  const Token method = make_token(Table::MethodDef, focus);
  compile(load_closed(module, module.metadata().list_owner(column::type_def_methods, method))->method_for(method),
          true);
}

}  // namespace
}  // namespace hunch::testing

// Each image gets a collectible context, which the next collection frees.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  using namespace hunch;
  static vm::World& world = testing::start_runtime();
  static uint32_t runs = 0;
  const vm::ManagedScope managed;
  if (++runs % 64 == 0) world.heap->collect(gc::Collection::Major);
  vm::LoadContext& context = world.unloader->create_context(vm::Lifetime::OfLoadContext);
  const vm::NativeScope compiles;
  testing::attempt([&] { testing::exercise(context, {bytes, size}); });
  return 0;
}
