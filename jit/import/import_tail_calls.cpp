// See vm/frames/tail_calls.h.
#include "jit/import/importer.h"
#include "vm/jit_interface/output.h"
#include "vm/jit_interface/records.h"

namespace hunch::jit {
namespace {

uint32_t words_of(const vm::ValueLayout* layout) { return (layout->size + 7) / 8; }

}  // namespace

// Returns nothing if the call cannot replace this frame. As on .NET, it may be given memory from localloc.
std::optional<Importer::Layouts> Importer::tail_call_layouts() {
  vm::Method* callee = il_.opcode == Il::Calli ? nullptr : resolver_.resolve_method(il_.token());
  const vm::Signature& signature = callee ? callee->signature() : resolver_.resolve_signature(il_.token());
  if (monitor_ || summary_.has_localloc || builder_.block()->region || signature.is_unmanaged() ||
      (callee && callee->requires_security_object()) ||
      vm::result_layout(signature.return_type) != vm::result_layout(method_->signature().return_type)) {
    return std::nullopt;
  }
  Layouts layouts;
  if (signature.has_this) {
    layouts.push_back(callee && !prefixes_.constraint ? &vm::argument_layout(callee, 0) : &layout_of(Scalar::Byref));
  }
  for (vm::Type* parameter : signature.parameters) layouts.push_back(&layout_of(parameter));
  if (!callee) layouts.push_back(&layout_of(Scalar::I64));
  return layouts;
}

void Importer::import_tail_call() {
  refuse_in_filter();
  const std::optional<Layouts> layouts = tail_call_layouts();
  if (builder_.unit.entry_kind == vm::EntryKind::Relay) {
    unpack_parcel(layouts.value());
  } else if (!layouts || !builder_.origin.frame->is_last) {
    return import_call();
  } else if (!builder_.has_room_for(std::span(*layouts).first(layouts->size() - (il_.opcode == Il::Calli ? 1 : 0)))) {
    return jump_to_relay(*layouts);
  }
  import_call();
  builder_.return_from_call(vm::result_layout(method_->signature().return_type) ? pop() : Value());
  has_left_block_ = true;
}

void Importer::jump_to_relay(const Layouts& layouts) {
  auto* relay =
      vm::MethodMemory(method_).make<vm::TailCallRelay>(nullptr, method_, prefixes_.start, vm::parcel_header_words);
  Instruction* target = graph_.address_constant(relay);
  Instruction* parcel = builder_.call_runtime(vm::Helper::PrepareTailCall, ValueType::I64, {target});
  const std::span<Value> arguments = pop_arguments(layouts.size());
  for (size_t i = 0; i < arguments.size(); i++) {
    builder_.store_value(*layouts[i], parcel, int64_t{8} * relay->parcel_words, arguments[i]);
    relay->parcel_words += words_of(layouts[i]);
  }

  Block* ways[] = {graph_.add_block(nullptr), graph_.add_block(nullptr)};
  builder_.branch(Condition::Equal, builder_.load(Scalar::I64, parcel), graph_.i64(0), ways[0], ways[1]);
  for (const uint8_t relays_left : {0, 1}) {
    builder_.move_to(ways[relays_left]);
    Operands operands;
    operands.push_back(graph_.arena, parcel);
    builder_.return_from_call(builder_.finish_call({.kind = CallKind::Indirect, .guess = -1}, operands,
                                                   vm::result_layout(method_->signature().return_type), target),
                              1 + relays_left);
  }
  has_left_block_ = true;
}

void Importer::unpack_parcel(const Layouts& layouts) {
  uint32_t word = vm::parcel_header_words;
  for (const vm::ValueLayout* layout : layouts) {
    push(builder_.load_value(*layout, builder_.arguments[0].scalar(), int64_t{8} * word));
    word += words_of(layout);
  }
}

}  // namespace hunch::jit
