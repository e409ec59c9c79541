#include "jit/codegen/code_origins.h"

#include <unordered_map>

#include "jit/ir/instruction.h"

namespace hunch::jit {
namespace {

class OriginFinder {
 public:
  explicit OriginFinder(vm::Method* compiled) : origins{{{0, 0}}, {{compiled, 0, vm::no_index}}} {}

  void add(uint32_t offset, const Instruction* instruction) {
    const InlineFrame* frame = instruction != nullptr ? instruction->origin.frame : nullptr;
    if (frame == nullptr) return;  // It has no source, so it goes with what came before.
    uint16_t method = frame == last_frame_ ? last_method_ : index_of(frame);
    last_frame_ = frame;
    last_method_ = method;
    if (instruction->is(Opcode::Call) && instruction->call->is_fallback)
      method = append({nullptr, instruction->origin.plain_offset(), method});
    if (method != origins.ranges.back().method) origins.ranges.push_back({offset, method});
  }

  CodeOrigins origins;

 private:
  uint16_t index_of(const InlineFrame* frame) {
    if (frame->caller == nullptr) return 0;
    if (const auto known = indexes_.find(frame); known != indexes_.end()) return known->second;
    const uint16_t index = append({frame->method, frame->caller_il_offset, index_of(frame->caller)});
    return indexes_[frame] = index;
  }

  // Once the table is full, a method counts as its caller.
  uint16_t append(vm::InlinedMethod method) {
    if (origins.methods.size() == vm::no_index) return method.caller;
    origins.methods.push_back(method);
    return origins.methods.size() - 1;
  }

  std::unordered_map<const InlineFrame*, uint16_t> indexes_;
  const InlineFrame* last_frame_ = nullptr;
  uint16_t last_method_ = 0;
};

}  // namespace

CodeOrigins find_origins(vm::Method* compiled, std::span<const EmittedInstruction> emitted) {
  if (emitted.empty()) return {};
  OriginFinder finder(compiled);
  for (size_t index = 0; index < emitted.size(); index++) {
    const bool has_code = index + 1 == emitted.size() || emitted[index + 1].offset != emitted[index].offset;
    if (has_code) finder.add(emitted[index].offset, emitted[index].instruction);
  }
  return finder.origins.methods.size() > 1 ? std::move(finder.origins) : CodeOrigins{};
}

}  // namespace hunch::jit
