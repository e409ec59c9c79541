#include "jit/x64/instruction_table.h"

#include <algorithm>

namespace hunch::jit::x64 {
namespace {

using enum asmjit::x86::Inst::Id;
using enum Rule;

constexpr Forms always(uint16_t form) { return {form, form, form, form, form, form}; }
constexpr Forms floats(uint16_t for_single, uint16_t for_double = kIdNone) {
  return {kIdNone, kIdNone, kIdNone, kIdNone, for_single, for_double};
}
constexpr Forms either(uint16_t for_integers, uint16_t for_single, uint16_t for_double) {
  return {for_integers, for_integers, for_integers, for_integers, for_single, for_double};
}

constexpr Forms bit_tests = either(kIdVptest, kIdVtestps, kIdVtestpd);
constexpr Forms masked_moves = {kIdNone, kIdNone, kIdVpmaskmovd, kIdVpmaskmovq, kIdVmaskmovps, kIdVmaskmovpd};
constexpr Forms scalar_moves = {kIdNone, kIdNone, kIdVmovd, kIdVmovq, kIdVmovss, kIdVmovsd};
constexpr Forms broadcasts = {kIdVpbroadcastb, kIdVpbroadcastw, kIdVpbroadcastd,
                              kIdVpbroadcastq, kIdVbroadcastss, kIdVpbroadcastq};

constexpr InstructionRow rows[] = {
    // Arithmetic.
    {"Abs", {kIdVpabsb, kIdVpabsw, kIdVpabsd}},
    {"AddScalar", floats(kIdVaddss, kIdVaddsd), Merging},
    {"AddSubtract", floats(kIdVaddsubps, kIdVaddsubpd)},
    {"Average", {kIdVpavgb, kIdVpavgw}},
    {"DivideScalar", floats(kIdVdivss, kIdVdivsd), Merging},
    {"DotProduct", floats(kIdVdpps, kIdVdppd)},
    {"HorizontalAdd", {kIdNone, kIdVphaddw, kIdVphaddd, kIdNone, kIdVhaddps, kIdVhaddpd}},
    {"HorizontalAddSaturate", always(kIdVphaddsw)},
    {"HorizontalSubtract", {kIdNone, kIdVphsubw, kIdVphsubd, kIdNone, kIdVhsubps, kIdVhsubpd}},
    {"HorizontalSubtractSaturate", always(kIdVphsubsw)},
    {"Max", floats(kIdVmaxps, kIdVmaxpd)},
    {"MaxScalar", floats(kIdVmaxss, kIdVmaxsd), Merging},
    {"Min", floats(kIdVminps, kIdVminpd)},
    {"MinHorizontal", always(kIdVphminposuw)},
    {"MinScalar", floats(kIdVminss, kIdVminsd), Merging},
    {"MultipleSumAbsoluteDifferences", always(kIdVmpsadbw)},
    {"Multiply", always(kIdVpmuldq), AsGiven, always(kIdVpmuludq)},
    {"MultiplyAddAdjacent", {kIdVpmaddubsw, kIdVpmaddwd}},
    {"MultiplyHigh", always(kIdVpmulhw), AsGiven, always(kIdVpmulhuw)},
    {"MultiplyHighRoundScale", always(kIdVpmulhrsw)},
    {"MultiplyScalar", floats(kIdVmulss, kIdVmulsd), Merging},
    {"Reciprocal", floats(kIdVrcpps)},
    {"ReciprocalScalar", floats(kIdVrcpss), Merging},
    {"ReciprocalSqrt", floats(kIdVrsqrtps)},
    {"ReciprocalSqrtScalar", floats(kIdVrsqrtss), Merging},
    {"Sign", {kIdVpsignb, kIdVpsignw, kIdVpsignd}},
    {"SqrtScalar", floats(kIdVsqrtss, kIdVsqrtsd), Merging},
    {"SubtractScalar", floats(kIdVsubss, kIdVsubsd), Merging},
    {"SumAbsoluteDifferences", always(kIdVpsadbw)},

    {"MultiplyAddScalar", floats(kIdVfmadd213ss, kIdVfmadd213sd), InPlace},
    {"MultiplyAddNegated", floats(kIdVfnmadd213ps, kIdVfnmadd213pd), InPlace},
    {"MultiplyAddNegatedScalar", floats(kIdVfnmadd213ss, kIdVfnmadd213sd), InPlace},
    {"MultiplyAddSubtract", floats(kIdVfmaddsub213ps, kIdVfmaddsub213pd), InPlace},
    {"MultiplySubtract", floats(kIdVfmsub213ps, kIdVfmsub213pd), InPlace},
    {"MultiplySubtractScalar", floats(kIdVfmsub213ss, kIdVfmsub213sd), InPlace},
    {"MultiplySubtractAdd", floats(kIdVfmsubadd213ps, kIdVfmsubadd213pd), InPlace},
    {"MultiplySubtractNegated", floats(kIdVfnmsub213ps, kIdVfnmsub213pd), InPlace},
    {"MultiplySubtractNegatedScalar", floats(kIdVfnmsub213ss, kIdVfnmsub213sd), InPlace},

    // Shifts.
    {"AlignRight", always(kIdVpalignr)},
    {"ShiftLeftLogical", {kIdNone, kIdVpsllw, kIdVpslld, kIdVpsllq}},
    {"ShiftLeftLogical128BitLane", always(kIdVpslldq)},
    {"ShiftLeftLogicalVariable", {kIdNone, kIdNone, kIdVpsllvd, kIdVpsllvq}},
    {"ShiftRightArithmetic", {kIdNone, kIdVpsraw, kIdVpsrad}},
    {"ShiftRightArithmeticVariable", always(kIdVpsravd)},
    {"ShiftRightLogical", {kIdNone, kIdVpsrlw, kIdVpsrld, kIdVpsrlq}},
    {"ShiftRightLogical128BitLane", always(kIdVpsrldq)},
    {"ShiftRightLogicalVariable", {kIdNone, kIdNone, kIdVpsrlvd, kIdVpsrlvq}},

    // Tests.
    {"Compare", floats(kIdVcmpps, kIdVcmppd)},
    {"CompareScalar", floats(kIdVcmpss, kIdVcmpsd)},
    {"TestC", bit_tests, TestCarry},
    {"TestNotZAndNotC", bit_tests, TestNeither},
    {"TestZ", bit_tests, TestZero},

    // Moving lanes.
    {"Blend", {kIdNone, kIdVpblendw, kIdVpblendd, kIdNone, kIdVblendps, kIdVblendpd}},
    {"BlendVariable", either(kIdVpblendvb, kIdVblendvps, kIdVblendvpd)},
    {"BroadcastScalarToVector", broadcasts},
    {"DuplicateEvenIndexed", floats(kIdVmovsldup, kIdVmovddup)},
    {"DuplicateOddIndexed", floats(kIdVmovshdup)},
    {"Extract", {kIdVpextrb, kIdVpextrw, kIdVpextrd, kIdVpextrq, kIdVextractps}},
    {"ExtractVector", always(kIdVextracti128)},
    {"Insert", {kIdVpinsrb, kIdVpinsrw, kIdVpinsrd, kIdVpinsrq, kIdVinsertps}},
    {"InsertVector", always(kIdVinserti128)},
    {"MoveAndDuplicate", always(kIdVmovddup)},
    {"MoveHighAndDuplicate", always(kIdVmovshdup)},
    {"MoveHighToLow", always(kIdVmovhlps), InRegisters},
    {"MoveLowAndDuplicate", always(kIdVmovsldup)},
    {"MoveLowToHigh", always(kIdVmovlhps), InRegisters},
    {"MoveScalar", scalar_moves, InRegisters},
    {"PackSignedSaturate", {kIdNone, kIdVpacksswb, kIdVpackssdw}},
    {"PackUnsignedSaturate", {kIdNone, kIdVpackuswb, kIdVpackusdw}},
    {"Permute", floats(kIdVpermilps, kIdVpermilpd)},
    {"Permute2x128", always(kIdVperm2i128)},
    {"Permute4x64", always(kIdVpermq)},
    {"PermuteVar", floats(kIdVpermilps, kIdVpermilpd)},
    {"PermuteVar8x32", always(kIdVpermd), Reversed},
    {"Shuffle", {kIdVpshufb, kIdNone, kIdVpshufd, kIdNone, kIdVshufps, kIdVshufpd}},
    {"ShuffleHigh", always(kIdVpshufhw)},
    {"ShuffleLow", always(kIdVpshuflw)},
    {"UnpackHigh", {kIdVpunpckhbw, kIdVpunpckhwd, kIdVpunpckhdq, kIdVpunpckhqdq, kIdVunpckhps, kIdVunpckhpd}},
    {"UnpackLow", {kIdVpunpcklbw, kIdVpunpcklwd, kIdVpunpckldq, kIdVpunpcklqdq, kIdVunpcklps, kIdVunpcklpd}},

    // Conversions.
    {"ConvertScalarToVectorDouble", either(kIdVcvtsi2sd, kIdVcvtss2sd, kIdNone), Converting},
    {"ConvertScalarToVectorInt32", scalar_moves},
    {"ConvertScalarToVectorInt64", scalar_moves},
    {"ConvertScalarToVectorSingle", either(kIdVcvtsi2ss, kIdNone, kIdVcvtsd2ss), Converting},
    {"ConvertScalarToVectorUInt32", scalar_moves},
    {"ConvertScalarToVectorUInt64", scalar_moves},
    {"ConvertToInt32", floats(kIdVcvtss2si, kIdVcvtsd2si)},
    {"ConvertToInt32WithTruncation", floats(kIdVcvttss2si, kIdVcvttsd2si)},
    {"ConvertToInt64", floats(kIdVcvtss2si, kIdVcvtsd2si)},
    {"ConvertToInt64WithTruncation", floats(kIdVcvttss2si, kIdVcvttsd2si)},
    {"ConvertToVectorDouble", either(kIdVcvtdq2pd, kIdVcvtps2pd, kIdNone)},
    {"ConvertToVectorInt16", {kIdVpmovsxbw}, AsGiven, {kIdVpmovzxbw}},
    {"ConvertToVectorInt32",
     {kIdVpmovsxbd, kIdVpmovsxwd, kIdNone, kIdNone, kIdVcvtps2dq, kIdVcvtpd2dq},
     AsGiven,
     {kIdVpmovzxbd, kIdVpmovzxwd}},
    {"ConvertToVectorInt32WithTruncation", floats(kIdVcvttps2dq, kIdVcvttpd2dq)},
    {"ConvertToVectorInt64",
     {kIdVpmovsxbq, kIdVpmovsxwq, kIdVpmovsxdq},
     AsGiven,
     {kIdVpmovzxbq, kIdVpmovzxwq, kIdVpmovzxdq}},
    {"ConvertToVectorSingle", either(kIdVcvtdq2ps, kIdNone, kIdVcvtpd2ps)},

    // Memory.
    {"BroadcastVectorToVector", always(kIdVbroadcasti128)},
    {"LoadAlignedVectorNonTemporal", always(kIdVmovntdqa)},
    {"LoadAndDuplicateToVector", always(kIdVmovddup)},
    {"LoadFence", always(kIdLfence)},
    {"LoadHigh", always(kIdVmovhps)},
    {"LoadLow", always(kIdVmovlps)},
    {"LoadScalarVector", scalar_moves},
    {"MaskLoad", masked_moves, Unchecked},
    {"MaskStore", masked_moves, Unchecked},
    {"MemoryFence", always(kIdMfence)},
    {"Pause", always(kIdPause)},
    {"Prefetch0", always(kIdPrefetcht0), Unchecked},
    {"Prefetch1", always(kIdPrefetcht1), Unchecked},
    {"Prefetch2", always(kIdPrefetcht2), Unchecked},
    {"PrefetchNonTemporal", always(kIdPrefetchnta), Unchecked},
    {"StoreAlignedNonTemporal", always(kIdVmovntdq)},
    {"StoreFence", always(kIdSfence)},
    {"StoreHigh", always(kIdVmovhps)},
    {"StoreLow", always(kIdVmovlps)},
    {"StoreNonTemporal", always(kIdMovnti)},
    {"StoreScalar", scalar_moves},

    // Bits of integers.
    {"AndNot", always(kIdAndn)},
    {"BitFieldExtract", always(kIdBextr)},
    {"BitScanForward", always(kIdBsf)},
    {"BitScanReverse", always(kIdBsr)},
    {"Crc32", always(kIdCrc32), InPlace},
    {"ExtractLowestSetBit", always(kIdBlsi)},
    {"GetMaskUpToLowestSetBit", always(kIdBlsmsk)},
    {"ParallelBitDeposit", always(kIdPdep)},
    {"ParallelBitExtract", always(kIdPext)},
    {"ResetLowestSetBit", always(kIdBlsr)},
    {"ZeroHighBits", always(kIdBzhi)},

    // Cryptography.
    {"CarrylessMultiply", always(kIdVpclmulqdq)},
    {"Decrypt", always(kIdVaesdec)},
    {"DecryptLast", always(kIdVaesdeclast)},
    {"Encrypt", always(kIdVaesenc)},
    {"EncryptLast", always(kIdVaesenclast)},
    {"InverseMixColumns", always(kIdVaesimc)},
    {"KeygenAssist", always(kIdVaeskeygenassist)},
};

struct Word {
  std::string_view name;
  uint8_t immediate;
};

constexpr Word comparisons[] = {
    {"Equal", 0},
    {"LessThan", 1},
    {"LessThanOrEqual", 2},
    {"Unordered", 3},
    {"NotEqual", 4},
    {"NotLessThan", 5},
    {"NotLessThanOrEqual", 6},
    {"Ordered", 7},
    {"NotGreaterThanOrEqual", 9},
    {"NotGreaterThan", 10},
    {"GreaterThanOrEqual", 13},
    {"GreaterThan", 14},
};

constexpr Word roundings[] = {
    {"RoundCurrentDirection", 4},
    {"RoundToNearestInteger", 8},
    {"RoundToNegativeInfinity", 9},
    {"Floor", 9},
    {"RoundToPositiveInfinity", 10},
    {"Ceiling", 10},
    {"RoundToZero", 11},
};

std::optional<uint8_t> find_word(std::span<const Word> words, std::string_view name) {
  const auto found = std::ranges::find(words, name, &Word::name);
  return found != words.end() ? std::optional(found->immediate) : std::nullopt;
}

}  // namespace

const InstructionRow* find_instruction_row(std::string_view name) {
  const auto* found = std::ranges::find(rows, name, &InstructionRow::name);
  return found != std::end(rows) ? found : nullptr;
}

std::optional<uint8_t> find_comparison(std::string_view word) { return find_word(comparisons, word); }
std::optional<uint8_t> find_rounding(std::string_view word) { return find_word(roundings, word); }

}  // namespace hunch::jit::x64
