#pragma once

#include <cstdint>
#include <string_view>

namespace hunch::jit {

// What an opcode may do besides computing its result.
namespace effect {
// The result depends on the operands alone: it may be shared, moved or dropped.
constexpr uint8_t pure = 0;
// May be shared or dropped, but is safe only under the checks and branches that dominate it.
constexpr uint8_t guarded = 1 << 0;
// Never shared or moved, but dropped if unused.
constexpr uint8_t unique = 1 << 1;
constexpr uint8_t reads = 1 << 2;
constexpr uint8_t writes = 1 << 3;
constexpr uint8_t throws = 1 << 4;
// May enter the runtime and come back, after a collection has moved objects.
constexpr uint8_t collects = 1 << 5;
// Stays even if unused.
constexpr uint8_t kept = 1 << 6;
constexpr uint8_t terminates = 1 << 7;

constexpr uint8_t check = throws | kept;
constexpr uint8_t anything = unique | reads | writes | throws | collects | kept;
constexpr uint8_t terminator = unique | kept | terminates;
}  // namespace effect

// V(name, text, least operands, most operands, effects). Brackets name the instruction's other fields in use.
// clang-format off
#define HUNCH_OPCODES(V)                                                                                               \
  /* These two belong to no block and are interned, so equal constants are the same instruction. */                    \
  V(Constant, "constant", 0, 0, pure)          /* [immediate: the bits, I32 sign-extended; symbol] */                  \
  V(SlotAddress, "slot_address", 0, 0, pure)   /* [slot] An I64, since the stack does not move. */                     \
                                                                                                                       \
  V(Parameter, "parameter", 0, 0, unique)      /* [immediate: index] First in the entry block. */                      \
  V(Phi, "phi", 0, 255, unique)                /* One operand for each predecessor. First in its block. */             \
  V(Catch, "catch", 0, 0, unique | check)      /* The exception. First in a landing pad, and may pass it outwards. */  \
  V(UnwindTarget, "unwind_target", 0, 0, unique | reads) /* Follows Catch: where a finally must resume unwinding. */   \
  V(FramePointer, "frame_pointer", 0, 0, pure)                                                                         \
  V(CurrentThread, "current_thread", 0, 0, pure) /* The vm::Thread*, an I64. */                                        \
                                                                                                                       \
  /* Arithmetic wraps. Add, Sub, Mul, Div and Neg serve floats too. A shift's count is an I32, taken modulo width. */  \
  V(Add, "add", 2, 2, pure)                                                                                            \
  V(Sub, "sub", 2, 2, pure)                                                                                            \
  V(Mul, "mul", 2, 2, pure)                                                                                            \
  V(MulHigh, "mul_high", 2, 2, pure)           /* [Unsigned] The upper half of the double-width product. */            \
  V(Div, "div", 2, 2, guarded)                 /* [Unsigned] Checks before it rule out zero and overflow. */           \
  V(Rem, "rem", 2, 2, guarded)                 /* [Unsigned] Likewise. Integers only. */                               \
  V(And, "and", 2, 2, pure)                                                                                            \
  V(Or, "or", 2, 2, pure)                                                                                              \
  V(Xor, "xor", 2, 2, pure)                                                                                            \
  V(ShiftLeft, "shl", 2, 2, pure)                                                                                      \
  V(ShiftRight, "shr", 2, 2, pure)             /* [Unsigned] */                                                        \
  V(RotateLeft, "rol", 2, 2, pure)                                                                                     \
  V(Neg, "neg", 1, 1, pure)                                                                                            \
  V(Not, "not", 1, 1, pure)                                                                                            \
  V(LeadingZeros, "leading_zeros", 1, 1, pure) /* The three counts are I32. Zero has as many zeros as bits. */         \
  V(TrailingZeros, "trailing_zeros", 1, 1, pure)                                                                       \
  V(PopCount, "pop_count", 1, 1, pure)                                                                                 \
  V(ByteSwap, "byte_swap", 1, 1, pure)                                                                                 \
  V(Sqrt, "sqrt", 1, 1, pure)                                                                                          \
  V(Abs, "abs", 1, 1, pure)                    /* Floats only. */                                                      \
  V(Round, "round", 1, 1, pure)                /* [immediate: a Rounding] */                                           \
  V(CheckedAdd, "checked_add", 2, 2, check)    /* [Unsigned] These three throw OverflowException. */                   \
  V(CheckedSub, "checked_sub", 2, 2, check)                                                                            \
  V(CheckedMul, "checked_mul", 2, 2, check)                                                                            \
                                                                                                                       \
  V(Narrow, "narrow", 1, 1, pure)              /* [scalar: I8 to U16] Extends the low bits of an I32 over it. */       \
  V(Widen, "widen", 1, 1, pure)                /* [Unsigned] I32 to I64. */                                            \
  V(Truncate, "truncate", 1, 1, pure)          /* I64 to I32. */                                                       \
  V(IntToFloat, "int_to_float", 1, 1, pure)    /* [Unsigned] */                                                        \
  V(FloatToInt, "float_to_int", 1, 1, pure)    /* [Unsigned] Truncates and saturates. NaN gives 0. */                  \
  V(ResizeFloat, "resize_float", 1, 1, pure)                                                                           \
  V(Bitcast, "bitcast", 1, 1, pure)            /* Between an integer and a float of one size. */                       \
  V(Retype, "retype", 1, 1, unique)            /* Among I64, Ref and Byref: true only until the object moves. */       \
                                                                                                                       \
  V(Compare, "compare", 2, 2, pure)            /* [condition] 0 or 1. */                                               \
  V(Select, "select", 4, 4, pure)              /* [condition] (a, b, if true, if false). Integers and pointers. */     \
                                                                                                                       \
  /* Vectors. [scalar: their lanes; Unsigned] VectorBuilder makes these, and composes what they leave out. */          \
  V(Splat, "splat", 1, 1, pure)                /* Every lane is the operand. */                                        \
  V(VectorLiteral, "vector_literal", 0, 0, pure) /* [VectorBytes] A Constant vector repeats its 64 bits. */            \
  V(ExtractLane, "extract_lane", 1, 1, pure)   /* [immediate: index] From a V128, with zeros above a small lane. */    \
  V(InsertLane, "insert_lane", 2, 2, pure)     /* [immediate: index] (V128, value) */                                  \
  V(JoinFloats, "join_floats", 2, 4, pure)     /* A V128 that starts with these F32s. Other lanes hold anything. */    \
  V(ExtractHalf, "extract_half", 1, 1, pure)   /* [immediate: index] */                                                \
  V(JoinHalves, "join_halves", 2, 2, pure)                                                                             \
  V(LaneAdd, "lane_add", 2, 2, pure)                                                                                   \
  V(LaneSub, "lane_sub", 2, 2, pure)                                                                                   \
  V(LaneAddSaturating, "lane_add_saturating", 2, 2, pure) /* These two are for lanes of 8 and 16 bits. */              \
  V(LaneSubSaturating, "lane_sub_saturating", 2, 2, pure)                                                              \
  V(LaneMul, "lane_mul", 2, 2, pure)           /* Floats, and integers of 16 and 32 bits. */                           \
  V(LaneMin, "lane_min", 2, 2, pure)           /* These two are for integers of up to 32 bits. */                      \
  V(LaneMax, "lane_max", 2, 2, pure)                                                                                   \
  V(LaneDiv, "lane_div", 2, 2, pure)           /* These four are for floats. */                                        \
  V(LaneSqrt, "lane_sqrt", 1, 1, pure)                                                                                 \
  V(LaneRound, "lane_round", 1, 1, pure)       /* [immediate: a Rounding] */                                           \
  V(LaneMultiplyAdd, "lane_multiply_add", 3, 3, pure) /* a * b + c, rounded once. */                                   \
  V(LaneAnd, "lane_and", 2, 2, pure)                                                                                   \
  V(LaneOr, "lane_or", 2, 2, pure)                                                                                     \
  V(LaneXor, "lane_xor", 2, 2, pure)                                                                                   \
  V(LaneAndNot, "lane_and_not", 2, 2, pure)    /* a & ~b */                                                            \
  V(LaneEqual, "lane_equal", 2, 2, pure)       /* These three set all bits of a lane or none. */                       \
  V(LaneGreater, "lane_greater", 2, 2, pure)   /* Always signed. */                                                    \
  V(LaneGreaterEqual, "lane_greater_equal", 2, 2, pure) /* Floats only. */                                             \
  V(LaneShiftLeft, "lane_shl", 2, 2, pure)     /* By an I32 that is less than the width. Not for bytes. */             \
  V(LaneShiftRight, "lane_shr", 2, 2, pure)    /* Likewise. Lanes of 64 bits must be unsigned. */                      \
  V(LanesToFloats, "lanes_to_floats", 1, 1, pure) /* From signed I32s. */                                              \
  V(LanesToIntegers, "lanes_to_integers", 1, 1, pure) /* Truncates F32s. NaN and 2^31 or more give anything. */        \
  V(WidenHalf, "widen_half", 1, 1, pure)       /* [immediate: index] */                                                \
  V(NarrowPair, "narrow_pair", 2, 2, pure)     /* Joins the lanes' lower halves. Their upper halves are zero. */       \
  V(ShuffleBytes, "shuffle_bytes", 2, 2, pure) /* (V128, indices) An index past 15 gives zero. */                      \
  V(SignBits, "sign_bits", 1, 1, pure)         /* An I32 with a bit for each lane. */                                  \
  V(AnyBit, "any_bit", 1, 1, pure)             /* 0 or 1. */                                                           \
                                                                                                                       \
  /* One processor's own instructions. [immediate: which, as that architecture's folder encodes it] */                 \
  V(Hardware, "hardware", 0, 4, pure)                                                                                  \
  V(HardwareRead, "hardware_read", 0, 4, unique | reads) /* It may read anywhere, or needs the checks before it. */    \
  V(HardwareWrite, "hardware_write", 0, 4, unique | reads | writes | kept)                                             \
                                                                                                                       \
  /* An address is base + index * scale + immediate. The index is optional, an I64, and the last operand. */           \
  V(Address, "address", 1, 2, pure)            /* (base, index) */                                                     \
  V(Load, "load", 1, 2, guarded | reads)       /* [scalar, Volatile, Immutable] (base, index) */                       \
  V(Store, "store", 2, 3, unique | writes | kept) /* [scalar, Volatile, Immutable, Barrier] (base, value, index) */    \
  V(Copy, "copy", 2, 2, unique | reads | writes | kept) /* [layout, Barrier] (to, from): the same place or apart. */   \
  V(Clear, "clear", 1, 1, unique | writes | kept)       /* [layout] (to) */                                            \
  /* Full fences. Each returns the old value. [scalar, Barrier] */                                                     \
  V(CompareExchange, "compare_exchange", 3, 3, unique | reads | writes | kept) /* (address, value, expected) */        \
  V(Exchange, "exchange", 2, 2, unique | reads | writes | kept)                                                        \
  V(AtomicAdd, "atomic_add", 2, 2, unique | reads | writes | kept)                                                     \
  V(Fence, "fence", 0, 0, unique | reads | writes | kept) /* [immediate: a FenceKind] */                               \
  V(StackAllocate, "stack_allocate", 1, 1, unique | kept) /* (I64 size) [immediate: 1 to zero it] */                   \
  V(ThreadStatic, "thread_static", 0, 0, guarded | collects) /* [field] Its fixed address on this thread. */           \
                                                                                                                       \
  V(NullCheck, "null_check", 1, 1, check)      /* Of a reference, byref or pointer. */                                 \
  V(BoundsCheck, "bounds_check", 2, 2, check)  /* (index, length), of one type. Throws unless below, unsigned. */      \
  V(ThrowIf, "throw_if", 2, 2, check)          /* [condition; immediate: a vm::FailureKind] */                         \
                                                                                                                       \
  /* Objects. Except for the two casts, an operand that is a reference has passed a null check. */                     \
  V(TypeOf, "type_of", 1, 1, guarded)          /* The vm::Type* of an object. */                                       \
  /* [immediate: a vm::HierarchyFact*; class, if the fact gives it] 1 only if the object is from before the fact */    \
  /* failed. It may be 0 at any time, which proves nothing. */                                                         \
  V(Assume, "assume", 1, 1, pure)                                                                                      \
  V(Length, "length", 1, 1, guarded)           /* Of an array or string. An I32, never negative. */                    \
  V(NewObject, "new_object", 0, 0, unique | throws | collects) /* [class] Zeroed. A box, for a value type. */          \
  V(NewVector, "new_vector", 1, 1, unique | check | collects)  /* [class] (I64 length) */                              \
  V(TryCast, "try_cast", 1, 1, collects)       /* [class] The object if it is an instance, else null. */               \
  /* On both casts, an immediate of 1 marks what is left after a guess. */                                             \
  V(CheckCast, "check_cast", 1, 1, check | collects)     /* [class] Null passes. */                                    \
  V(CheckUnbox, "check_unbox", 1, 1, check | collects)   /* [class] */                                                 \
  V(CheckStore, "check_store", 2, 2, check | collects)   /* (array, value) Array covariance. */                        \
  V(FindTarget, "find_target", 1, 1, guarded | throws | collects) /* [method] (type) The override, as a Method*. */    \
  /* Lowering also gives it the awaited form of an Invoke, and a delegate's Method* in place of the type. */           \
  V(InitializeClass, "initialize_class", 0, 0, anything) /* [class] Does nothing after another of the same class. */   \
  V(KeepAlive, "keep_alive", 1, 1, unique | kept)                                                                      \
  V(Witness, "witness", 1, 1, unique | kept)   /* A use that only `settle_moved_variables` removes. */                 \
  V(Poll, "poll", 0, 0, unique | collects | kept) /* [immediate: 1 if it must keep its region, for an abort] */        \
                                                                                                                       \
  V(Call, "call", 0, 255, anything)            /* [call] Yields the first result. */                                   \
  V(CallResult, "call_result", 1, 1, unique)   /* [immediate: index, from 1] (call) Follows the call directly. */      \
  V(SideExit, "side_exit", 0, 255, anything)   /* [immediate: a vm::SideExit*; call] (all that is live) */             \
  V(CallRuntime, "call_runtime", 0, 3, anything) /* [immediate: a vm::Helper] Saves every register. */                 \
                                                                                                                       \
  V(StepPoint, "step_point", 0, 0, anything)   /* [immediate: its cell] Only in tier 0. */                             \
  V(Count, "count", 0, 0, unique | kept)       /* [immediate: the address of a 32-bit counter] */                      \
  V(CountCall, "count_call", 0, 0, unique | collects | kept) /* [method] May tier up. */                               \
  /* [immediate: a vm::MissCounter*, or 0 until it gets a loop exit] With one of those, yields whether to take it. */  \
  V(CountMiss, "count_miss", 1, 1, unique | collects | kept) /* (class or target) */                                   \
                                                                                                                       \
  V(Jump, "jump", 0, 0, terminator)                                                                                    \
  V(Branch, "branch", 2, 2, terminator)        /* [condition] To successor 0 if it holds, else to successor 1. */      \
  V(IdleJump, "idle_jump", 0, 0, terminator)   /* [immediate: a fact] Lowered. To successor 0, or 1 once it fails. */  \
  V(Switch, "switch", 1, 1, terminator)        /* To successor (I32 operand), or the last if that is out of range. */  \
  V(Return, "return", 0, 4, terminator)                                                                                \
  V(Unreachable, "unreachable", 0, 0, terminator) /* Follows a side exit, or an instruction that always throws. */
// clang-format on

enum class Opcode : uint8_t {
#define HUNCH_DECLARE(name, ...) name,
  HUNCH_OPCODES(HUNCH_DECLARE)
#undef HUNCH_DECLARE
};

struct OpcodeInfo {
  std::string_view text;
  uint8_t least_operands;
  uint8_t most_operands;  // 255 for any number.
  uint8_t effects;
};

namespace effect {
inline constexpr OpcodeInfo opcode_table[] = {
#define HUNCH_DESCRIBE(name, text, least, most, effects) {text, least, most, effects},
    HUNCH_OPCODES(HUNCH_DESCRIBE)
#undef HUNCH_DESCRIBE
};
}  // namespace effect

constexpr const OpcodeInfo& info_of(Opcode opcode) { return effect::opcode_table[static_cast<int>(opcode)]; }

constexpr bool is_vector_opcode(Opcode opcode) { return opcode >= Opcode::Splat && opcode <= Opcode::AnyBit; }

}  // namespace hunch::jit
