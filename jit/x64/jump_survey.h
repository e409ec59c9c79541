#pragma once

#include <cstdint>
#include <vector>

#include "base/function_ref.h"
#include "jit/codegen/macro_assembler.h"

namespace hunch::jit::x64 {

// Notes the forward jumps of some code, which must be long while their targets are unknown, to tell which of them can
// be short when the same code is emitted again.
class JumpSurvey {
 public:
  // `end` is the offset just after it, and calls come in that order.
  void add_jump(uint32_t end, CodeLabel target, int32_t saving) { items_.push_back({end, target, -saving, true}); }
  void add_padding(uint32_t end, int32_t most_growth) { items_.push_back({end, {}, most_growth, false}); }

  // Whether each jump can be short. Empty if none can.
  std::vector<bool> find_short_jumps(FunctionRef<uint32_t(CodeLabel)> offset_of) const;

 private:
  struct Item {
    uint32_t end;
    CodeLabel target;
    int32_t growth;  // For a jump, if it becomes short.
    bool is_jump;
  };

  std::vector<Item> items_;
};

}  // namespace hunch::jit::x64
