#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "vm/code/clause.h"
#include "vm/code/packed_table.h"

// What the runtime knows of a body of machine code. Offsets into a frame count from its frame pointer, which points at
// the caller's frame pointer, with the return address above it and the saved registers just below.
namespace hunch::vm {

class Method;
class Type;

enum class Tier : uint8_t {
  Baseline,   // Tier 0, counting calls.
  Probing,    // Tier 0, filling a profile.
  Optimized,  // Tier 1.
};

// Where code starts in its method's IL. OSR is on-stack replacement.
enum class EntryKind : uint8_t {
  Method,
  Osr,           // At a loop header. Tier-0 code calls it with its frame pointer, and returns whatever it returns.
  Filter,        // At a filter. It takes the frame pointer of its method and the exception.
  Relay,         // At a tail call: see tail_calls.h.
  Continuation,  // At a side exit: see side_exit.h.
};

// As wide as an offset, so that a FrameRoot has no padding to be saved with it.
enum class RootKind : uint32_t { Reference, Interior, Pinned };

struct FrameRoot {
  int32_t offset;
  RootKind kind;

  bool operator==(const FrameRoot&) const = default;
};

// An index into one of a body's tables, or none.
constexpr uint16_t no_index = 0xFFFF;

// The references that a safepoint has besides those in its frame's slots.
struct StackMap {
  uint32_t reference_registers;
  uint32_t interior_registers;
  uint32_t first_root;  // In Code::spilled_roots.
  uint32_t root_count;

  using Columns = std::array<uint32_t, 4>;
  Columns columns() const { return std::bit_cast<Columns>(*this); }
  static StackMap from(const Columns& columns) { return std::bit_cast<StackMap>(columns); }
};

// A place where the thread may stop or throw: a call, a poll or an access that checks for null.
struct Safepoint {
  uint32_t code_offset;  // A return address, or one past the first byte of an instruction that may fault.
  uint32_t il_offset;
  uint16_t method;  // In Code::methods.
  uint16_t region;
  uint32_t map;  // In Code::stack_maps.

  bool operator==(const Safepoint&) const = default;

  // The forwarding bit and `no_index` are turned into small numbers.
  using Columns = std::array<uint32_t, 5>;
  Columns columns() const {
    return {code_offset, std::rotl(il_offset, 1), method, static_cast<uint16_t>(region + 1), map};
  }
  static Safepoint from(const Columns& columns) {
    return {columns[0], std::rotr(columns[1], 1), static_cast<uint16_t>(columns[2]),
            static_cast<uint16_t>(columns[3] - 1), columns[4]};
  }
};

// Added to the IL offset of a call that only passes an outcome on. Stack traces leave out the frame that makes it.
constexpr uint32_t forwarding_offset = 1U << 31;

struct InlinedMethod {
  Method* method;
  uint32_t caller_il_offset;
  uint16_t caller;
};

struct Filter {
  Method* method;
  uint32_t il_offset;
  std::span<const int32_t> variable_offsets;
  bool uses_caller_frame;  // The variables stayed in the tier-0 frame that this OSR code took over.
  const void* code;        // Compiled with its method, since an exception cannot wait on what may fail.
};

struct CodeRegion {
  ClauseKind kind;
  uint16_t parent;
  uint16_t depth;  // How many methods, stubs aside, its own was inlined into.
  uint32_t landing_pad_offset;
  Type* caught_type;
  Filter* filter;
};

// One aligned store, which turns an idle jump into a real one while threads may be running it.
struct CodePatch {
  uint32_t offset;
  uint32_t bits;
  uint8_t size_in_bytes;  // 1 or 4.
};

struct Code {
  const uint8_t* start;
  uint32_t size_in_bytes;
  uint32_t saved_registers;  // Pushed in ascending order of number.
  Tier tier;
  EntryKind entry_kind;
  bool has_step_points;               // See step_cells.h.
  bool lists_inlinees;                // `methods` has each that a debugger could stop in, even if it has no safepoint.
  PackedTable<Safepoint> safepoints;  // By offset.
  PackedTable<StackMap> stack_maps;
  std::span<const FrameRoot> spilled_roots;
  std::span<const FrameRoot> frame_roots;  // Live at every safepoint.
  std::span<const InlinedMethod> methods;  // The first is the one compiled.
  std::span<const CodeRegion> regions;
  std::span<const int32_t>
      variable_offsets;  // Of the arguments and then the locals, if it has OSR entries or step points.

  size_t alignment() const { return tier == Tier::Optimized ? 64 : 16; }
  std::optional<Safepoint> find_safepoint(uintptr_t address) const;
};

}  // namespace hunch::vm
