#include "jit/async/continuations.h"

#include "vm/jit_interface/records.h"

namespace hunch::jit {
namespace {

int64_t offset_in_continuation(const BodyBuilder& builder, std::string_view name) {
  vm::Type* type = vm::continuation_type(builder.method->world());
  type->ensure_loaded();
  return vm::offsets::object_data + type->find_field(name)->offset();
}

}  // namespace

ContinuationBuilder::ContinuationBuilder(BodyBuilder& builder, vm::Method* method, const Shape& shape)
    : builder_(builder), scheduling_(shape.scheduling) {
  vm::Type* object = vm::core_type(method->world(), vm::CoreType::Object);
  std::vector<vm::Type*> fields{object};
  const auto add = [&](vm::Type* type) {
    fields.push_back(type);
    return fields.size() - 1;
  };
  if (shape.scheduling == Scheduling::Captured) scheduler_ = add(object);
  if (shape.catches) exception_ = add(object);
  if (shape.result) result_ = add(shape.result);
  first_saved_ = fields.size();
  fields.insert(fields.end(), shape.saved.begin(), shape.saved.end());
  point_ = &vm::suspension_point(method, builder.origin.il_offset, fields);
}

void ContinuationBuilder::chain(Instruction* continuation, Instruction* callees,
                                const std::optional<Contexts>& contexts) const {
  Graph& graph = builder_.graph;
  const auto known = [&](size_t field) { return field != 0 ? point_->offsets[field] : 0; };
  const int32_t flags =
      vm::continuation_flags({point_->offsets[0], known(scheduler_), known(exception_), known(result_)},
                             scheduling_ == Scheduling::ThreadPool);
  const int64_t flags_offset = offset_in_continuation(builder_, "Flags");
  builder_.store(Scalar::I64, continuation, offset_in_continuation(builder_, "ResumeInfo"),
                 graph.link_constant(Symbol::SuspensionPoint, type()), Flag::Field);
  builder_.store(Scalar::I32, continuation, flags_offset, graph.i32(flags), Flag::Field);
  builder_.store(Scalar::I32, continuation, offset_in_continuation(builder_, "State"), graph.i32(point_->il_offset),
                 Flag::Field);
  builder_.store(Scalar::Ref, callees, offset_in_continuation(builder_, "Next"), continuation, Flag::Field);

  std::vector<Value> arguments;
  if (scheduler_ != 0)
    arguments = {builder_.address(continuation, offset_of(scheduler_)), builder_.address(continuation, flags_offset)};
  Instruction* null = graph.zero(ValueType::Ref);
  arguments.insert(arguments.end(),
                   {builder_.address(continuation, offset_of(0)), graph.i32(contexts ? 0 : 1),
                    contexts ? contexts->execution : null, contexts ? contexts->synchronization : null});
  const char* name =
      scheduler_ != 0 ? "FinishSuspensionWithContinuationContext" : "FinishSuspensionNoContinuationContext";
  builder_.call_method(vm::async_helper(builder_.method->world(), name), arguments);
}

Value ContinuationBuilder::take_result(Instruction* continuation) const {
  if (exception_ != 0) {
    Graph& graph = builder_.graph;
    Block* failed = graph.add_block(builder_.block()->region);
    Block* go_on = graph.add_block(builder_.block()->region);
    Instruction* exception = builder_.load(Scalar::Ref, continuation, offset_of(exception_), Flag::Field);
    builder_.branch(Condition::NotEqual, exception, graph.zero(ValueType::Ref), failed, go_on, 0);
    builder_.move_to(failed);
    builder_.throw_with(vm::Helper::Rethrow, {take(continuation, exception_).scalar()});
    builder_.move_to(go_on);
  }
  return result_ != 0 ? take(continuation, result_) : Value();
}

Value ContinuationBuilder::take(Instruction* continuation, size_t field) const {
  const vm::ValueLayout& layout = layout_of(point_->fields[field]);
  const Value value = builder_.load_value(layout, continuation, offset_of(field), Flag::Field);
  if (value.is_in_memory()) {
    if (!layout.traced.empty()) builder_.clear(layout, builder_.address(continuation, offset_of(field)));
    return value;
  }
  for (const vm::Piece& piece : layout.traced) {
    builder_.store(Scalar::Ref, continuation, offset_of(field) + piece.offset, builder_.graph.zero(ValueType::Ref),
                   Flag::Field);
  }
  return value;
}

Instruction* await_offset_of(BodyBuilder& builder, Instruction* continuation) {
  return builder.load(Scalar::I32, continuation, offset_in_continuation(builder, "State"), Flag::Field);
}

}  // namespace hunch::jit
