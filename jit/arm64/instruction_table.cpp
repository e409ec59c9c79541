#include "jit/arm64/instruction_table.h"

#include <algorithm>

namespace hunch::jit::arm64 {
namespace {

using enum Mnemonic;

constexpr InstructionRow floats(std::string_view name, Mnemonic for_lanes, Mnemonic for_one) {
  return {name, none, none, for_lanes, for_one};
}

// Unless they say so here, names are without the words Scalar, ByScalar, BySelectedScalar, Lower and Upper. Those pick
// a form of the same instruction.
constexpr InstructionRow rows[] = {
    // Adding and subtracting.
    {"Abs", abs, none, fabs, fabs_scalar},
    {"AbsSaturate", sqabs},
    {"AbsoluteDifference", sabd, uabd, fabd},
    {"AbsoluteDifferenceAdd", saba, uaba},
    {"AbsoluteDifferenceWidening", sabdl, uabdl},
    {"AbsoluteDifferenceWideningAndAdd", sabal, uabal},
    {"Add", add, add, fadd, fadd_scalar},
    {"AddAcross", addv},
    {"AddAcrossWidening", saddlv, uaddlv},
    {"AddHighNarrowing", addhn},
    {"AddPairwise", addp, addp, faddp},
    {"AddPairwiseScalar", addp_scalar, addp_scalar, faddp_scalar},
    {"AddPairwiseWidening", saddlp, uaddlp},
    {"AddPairwiseWideningScalar", saddlp, uaddlp},
    {"AddPairwiseWideningAndAdd", sadalp, uadalp},
    {"AddPairwiseWideningAndAddScalar", sadalp, uadalp},
    {"AddRoundedHighNarrowing", raddhn},
    {"AddSaturate", sqadd, uqadd},
    {"AddWidening", saddl, uaddl},
    {"FusedAddHalving", shadd, uhadd},
    {"FusedAddRoundedHalving", srhadd, urhadd},
    {"FusedSubtractHalving", shsub, uhsub},
    {"Negate", neg, none, fneg, fneg_scalar},
    {"NegateSaturate", sqneg},
    {"Subtract", sub, sub, fsub, fsub_scalar},
    {"SubtractHighNarrowing", subhn},
    {"SubtractRoundedHighNarrowing", rsubhn},
    {"SubtractSaturate", sqsub, uqsub},
    {"SubtractWidening", ssubl, usubl},

    // Multiplying and dividing.
    floats("Divide", fdiv, fdiv_scalar),
    {"DotProduct", sdot, udot},
    floats("FusedMultiplyAdd", fmla, fmadd),
    floats("FusedMultiplyAddNegated", none, fnmadd),
    floats("FusedMultiplySubtract", fmls, fmsub),
    floats("FusedMultiplySubtractNegated", none, fnmsub),
    {"Multiply", mul, mul, fmul, fmul_scalar},
    {"MultiplyAdd", mla},
    {"MultiplyDoublingSaturateHigh", sqdmulh},
    {"MultiplyDoublingWideningAndAddSaturate", sqdmlal},
    {"MultiplyDoublingWideningAndSubtractSaturate", sqdmlsl},
    {"MultiplyDoublingWideningSaturate", sqdmull},
    {"MultiplyExtended", fmulx},
    {"MultiplyRoundedDoublingAndAddSaturateHigh", sqrdmlah},
    {"MultiplyRoundedDoublingAndSubtractSaturateHigh", sqrdmlsh},
    {"MultiplyRoundedDoublingSaturateHigh", sqrdmulh},
    {"MultiplySubtract", mls},
    {"MultiplyWidening", smull, umull},
    {"MultiplyWideningAndAdd", smlal, umlal},
    {"MultiplyWideningAndSubtract", smlsl, umlsl},
    {"PolynomialMultiply", pmul},
    {"PolynomialMultiplyWidening", pmull},
    {"ReciprocalEstimate", none, urecpe, frecpe},
    {"ReciprocalExponent", frecpx},
    {"ReciprocalSquareRootEstimate", none, ursqrte, frsqrte},
    {"ReciprocalSquareRootStep", frsqrts},
    {"ReciprocalStep", frecps},
    floats("Sqrt", fsqrt, fsqrt_scalar),

    // Comparing. LessThan is GreaterThan with its operands exchanged.
    {"AbsoluteCompareGreaterThan", facgt},
    {"AbsoluteCompareGreaterThanOrEqual", facge},
    {"CompareEqual", cmeq, cmeq, fcmeq},
    {"CompareGreaterThan", cmgt, cmhi, fcmgt},
    {"CompareGreaterThanOrEqual", cmge, cmhs, fcmge},
    {"CompareTest", cmtst},
    {"Max", smax, umax, fmax, fmax_scalar},
    {"MaxAcross", smaxv, umaxv, fmaxv},
    floats("MaxNumber", fmaxnm, fmaxnm_scalar),
    {"MaxNumberAcross", fmaxnmv},
    {"MaxNumberPairwise", fmaxnmp},
    {"MaxNumberPairwiseScalar", fmaxnmp_scalar},
    {"MaxPairwise", smaxp, umaxp, fmaxp},
    {"MaxPairwiseScalar", fmaxp_scalar},
    {"Min", smin, umin, fmin, fmin_scalar},
    {"MinAcross", sminv, uminv, fminv},
    floats("MinNumber", fminnm, fminnm_scalar),
    {"MinNumberAcross", fminnmv},
    {"MinNumberPairwise", fminnmp},
    {"MinNumberPairwiseScalar", fminnmp_scalar},
    {"MinPairwise", sminp, uminp, fminp},
    {"MinPairwiseScalar", fminp_scalar},

    // Rounding and converting. Int stands for Int32 and Int64.
    floats("Ceiling", frintp, frintp_scalar),
    floats("Floor", frintm, frintm_scalar),
    floats("RoundAwayFromZero", frinta, frinta_scalar),
    floats("RoundToNearest", frintn, frintn_scalar),
    floats("RoundToNegativeInfinity", frintm, frintm_scalar),
    floats("RoundToPositiveInfinity", frintp, frintp_scalar),
    floats("RoundToZero", frintz, frintz_scalar),
    {"ConvertToDouble", scvtf, ucvtf, fcvtl},
    {"ConvertToIntRoundAwayFromZero", fcvtas},
    {"ConvertToIntRoundToEven", fcvtns},
    {"ConvertToIntRoundToNegativeInfinity", fcvtms},
    {"ConvertToIntRoundToPositiveInfinity", fcvtps},
    {"ConvertToIntRoundToZero", fcvtzs},
    {"ConvertToSingle", scvtf, ucvtf, fcvtn},
    {"ConvertToSingleRoundToOdd", fcvtxn},
    {"ConvertToUIntRoundAwayFromZero", fcvtau},
    {"ConvertToUIntRoundToEven", fcvtnu},
    {"ConvertToUIntRoundToNegativeInfinity", fcvtmu},
    {"ConvertToUIntRoundToPositiveInfinity", fcvtpu},
    {"ConvertToUIntRoundToZero", fcvtzu},
    {"ExtractNarrowing", xtn},
    {"ExtractNarrowingSaturate", sqxtn, uqxtn},
    {"ExtractNarrowingSaturateUnsigned", sqxtun},
    {"SignExtendWidening", sshll},
    {"ZeroExtendWidening", ushll},

    // Bits.
    {"And", and_},
    {"BitwiseClear", bic},
    {"BitwiseSelect", bsl},
    {"LeadingSignCount", cls},
    {"LeadingZeroCount", clz},
    {"Not", not_},
    {"Or", orr},
    {"OrNot", orn},
    {"PopCount", cnt},
    {"ReverseElementBits", rbit},
    {"Xor", eor},

    // Shifting by a vector.
    {"ShiftArithmetic", sshl},
    {"ShiftArithmeticRounded", srshl},
    {"ShiftArithmeticRoundedSaturate", sqrshl},
    {"ShiftArithmeticSaturate", sqshl},
    {"ShiftLogical", ushl},
    {"ShiftLogicalRounded", urshl},
    {"ShiftLogicalRoundedSaturate", uqrshl},
    {"ShiftLogicalSaturate", uqshl},

    // Shifting by a number.
    {"ShiftLeftAndInsert", sli},
    {"ShiftLeftLogical", shl},
    {"ShiftLeftLogicalSaturate", sqshl_immediate, uqshl_immediate},
    {"ShiftLeftLogicalSaturateUnsigned", sqshlu},
    {"ShiftLeftLogicalWidening", sshll, ushll},
    {"ShiftRightAndInsert", sri},
    {"ShiftRightArithmetic", sshr},
    {"ShiftRightArithmeticAdd", ssra},
    {"ShiftRightArithmeticNarrowingSaturate", sqshrn},
    {"ShiftRightArithmeticNarrowingSaturateUnsigned", sqshrun},
    {"ShiftRightArithmeticRounded", srshr},
    {"ShiftRightArithmeticRoundedAdd", srsra},
    {"ShiftRightArithmeticRoundedNarrowingSaturate", sqrshrn},
    {"ShiftRightArithmeticRoundedNarrowingSaturateUnsigned", sqrshrun},
    {"ShiftRightLogical", ushr},
    {"ShiftRightLogicalAdd", usra},
    {"ShiftRightLogicalNarrowing", shrn},
    {"ShiftRightLogicalNarrowingSaturate", uqshrn},
    {"ShiftRightLogicalRounded", urshr},
    {"ShiftRightLogicalRoundedAdd", ursra},
    {"ShiftRightLogicalRoundedNarrowing", rshrn},
    {"ShiftRightLogicalRoundedNarrowingSaturate", uqrshrn},

    // Rearranging.
    {"TransposeEven", trn1},
    {"TransposeOdd", trn2},
    {"UnzipEven", uzp1},
    {"UnzipOdd", uzp2},
    {"ZipHigh", zip2},
    {"ZipLow", zip1},

    // Cryptography.
    {"Aes.Decrypt", aesd},
    {"Aes.Encrypt", aese},
    {"Aes.InverseMixColumns", aesimc},
    {"Aes.MixColumns", aesmc},
    {"Sha1.FixedRotate", sha1h},
    {"Sha1.HashUpdateChoose", sha1c},
    {"Sha1.HashUpdateMajority", sha1m},
    {"Sha1.HashUpdateParity", sha1p},
    {"Sha1.ScheduleUpdate0", sha1su0},
    {"Sha1.ScheduleUpdate1", sha1su1},
    {"Sha256.HashUpdate1", sha256h},
    {"Sha256.HashUpdate2", sha256h2},
    {"Sha256.ScheduleUpdate0", sha256su0},
    {"Sha256.ScheduleUpdate1", sha256su1},
    {"Sha3.BitwiseClearXor", bcax},
    {"Sha3.BitwiseRotateLeftBy1AndXor", rax1},
    {"Sha3.Xor", eor3},
    {"Sm4.Encode", sm4e},
    {"Sm4.KeyUpdate", sm4ekey},
};

}  // namespace

const InstructionRow* find_instruction_row(std::string_view name) {
  const InstructionRow* found = std::ranges::find(rows, name, &InstructionRow::name);
  return found != std::end(rows) ? found : nullptr;
}

Mnemonic by_one_lane(Mnemonic mnemonic) {
  switch (mnemonic) {
    case mla: return mla_lane;
    case mls: return mls_lane;
    case mul: return mul_lane;
    case fmla: return fmla_lane;
    case fmls: return fmls_lane;
    case fmul: return fmul_lane;
    case sdot: return sdot_lane;
    case udot: return udot_lane;
    default: return none;
  }
}

Mnemonic from_wide_lanes(Mnemonic mnemonic) {
  switch (mnemonic) {
    case saddl: return saddw;
    case ssubl: return ssubw;
    case uaddl: return uaddw;
    case usubl: return usubw;
    default: return none;
  }
}

}  // namespace hunch::jit::arm64
