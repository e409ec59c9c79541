#include "jit/intrinsics/families.h"
#include "vm/jit_interface/monitors.h"

namespace hunch::jit {

// Monitor.Enter(x) => if (x == null || !quick_entry(x)) ObjectHeader.AcquireThinLock(x), and likewise Exit and
// TryEnter. Their IL is never inlined, and would leave managed code for those natives every time.
Expansion expand_monitor(const IntrinsicCall& call) {
  ValueBuilder& builder = call.builder;
  vm::World& world = call.method->world();
  if (!builder.optimizes || call.arguments.size() != 1 || !vm::dialect_of(world).has_managed_monitors)
    return std::nullopt;
  const bool exits = call.name == "Exit";
  const bool only_tries = call.name == "TryEnter";
  if (!exits && !only_tries && call.name != "Enter") return std::nullopt;

  const Value arguments[] = {call[0], call.graph.i32(0)};  // The second is the time for which to try.
  Instruction* object = arguments[0].scalar();
  Instruction* result = only_tries ? call.graph.add_slot(layout_of(Scalar::I32)) : nullptr;
  Block* quick = call.graph.add_block(builder.block()->region);
  Block* slow = call.graph.add_block(builder.block()->region);
  Block* rest = call.graph.add_block(builder.block()->region);
  builder.branch(Condition::Equal, object, call.graph.zero(object->type), slow, quick, 0);

  builder.move_to(quick);
  const void* leaf = exits ? vm::quick_monitor_exit() : vm::quick_monitor_entry();
  Instruction* is_done = builder.narrow(Scalar::U8, builder.call_leaf(leaf, ValueType::I32, {object}));
  if (only_tries) builder.store(Scalar::I32, result, 0, is_done);
  builder.branch(Condition::Equal, is_done, call.graph.i32(0), slow, rest, 0);

  builder.move_to(slow);
  vm::Method* in_full = vm::find_core_type(world, "System.Threading", "ObjectHeader")
                            ->find_method(exits        ? "Release"
                                          : only_tries ? "TryAcquireThinLock"
                                                       : "AcquireThinLock");
  const Value answer = builder.call_method(in_full, std::span(arguments).first(in_full->parameter_count()));
  if (only_tries) builder.store(Scalar::I32, result, 0, answer.scalar());
  builder.jump(rest);

  builder.move_to(rest);
  return only_tries ? Value(builder.load(Scalar::I32, result)) : Value();
}

}  // namespace hunch::jit
