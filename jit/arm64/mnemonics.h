#pragma once

#include <cstdint>

// The instructions that a Hardware operation may be. We encode these ourselves, since asmjit gets several wrong.
namespace hunch::jit::arm64 {

// Where an instruction has the size of its lanes.
enum class Sizing : uint8_t {
  Fixed,    // Nowhere.
  Lanes,    // Its logarithm, at bit 22.
  Floats,   // Bit 22 is set for doubles.
  Shift,    // In bits, at bit 16, with the count added.
  Element,  // In bytes, at bit 16, with the lane's index above it.
};

// V(name, word, sizing, how many registers it reads besides its destination). The word has zeros for the registers, the
// size and Q. What follows an underscore tells the forms of one mnemonic apart.
// clang-format off
#define HUNCH_MNEMONICS(V)                                                                                             \
  /* Integer lanes of one size. */                                                                                     \
  V(add, 0x0E208400, Lanes, 2) V(addp, 0x0E20BC00, Lanes, 2) V(cmeq, 0x2E208C00, Lanes, 2)                             \
  V(cmge, 0x0E203C00, Lanes, 2) V(cmgt, 0x0E203400, Lanes, 2) V(cmhi, 0x2E203400, Lanes, 2)                            \
  V(cmhs, 0x2E203C00, Lanes, 2) V(cmtst, 0x0E208C00, Lanes, 2) V(mla, 0x0E209400, Lanes, 2)                            \
  V(mls, 0x2E209400, Lanes, 2) V(mul, 0x0E209C00, Lanes, 2) V(saba, 0x0E207C00, Lanes, 2)                              \
  V(sabd, 0x0E207400, Lanes, 2) V(shadd, 0x0E200400, Lanes, 2) V(shsub, 0x0E202400, Lanes, 2)                          \
  V(smax, 0x0E206400, Lanes, 2) V(smaxp, 0x0E20A400, Lanes, 2) V(smin, 0x0E206C00, Lanes, 2)                           \
  V(sminp, 0x0E20AC00, Lanes, 2) V(sqadd, 0x0E200C00, Lanes, 2) V(sqdmulh, 0x0E20B400, Lanes, 2)                       \
  V(sqrdmlah, 0x2E008400, Lanes, 2) V(sqrdmlsh, 0x2E008C00, Lanes, 2) V(sqrdmulh, 0x2E20B400, Lanes, 2)                \
  V(sqrshl, 0x0E205C00, Lanes, 2) V(sqshl, 0x0E204C00, Lanes, 2) V(sqsub, 0x0E202C00, Lanes, 2)                        \
  V(srhadd, 0x0E201400, Lanes, 2) V(srshl, 0x0E205400, Lanes, 2) V(sshl, 0x0E204400, Lanes, 2)                         \
  V(sub, 0x2E208400, Lanes, 2) V(trn1, 0x0E002800, Lanes, 2) V(trn2, 0x0E006800, Lanes, 2)                             \
  V(uaba, 0x2E207C00, Lanes, 2) V(uabd, 0x2E207400, Lanes, 2) V(uhadd, 0x2E200400, Lanes, 2)                           \
  V(uhsub, 0x2E202400, Lanes, 2) V(umax, 0x2E206400, Lanes, 2) V(umaxp, 0x2E20A400, Lanes, 2)                          \
  V(umin, 0x2E206C00, Lanes, 2) V(uminp, 0x2E20AC00, Lanes, 2) V(uqadd, 0x2E200C00, Lanes, 2)                          \
  V(uqrshl, 0x2E205C00, Lanes, 2) V(uqshl, 0x2E204C00, Lanes, 2) V(uqsub, 0x2E202C00, Lanes, 2)                        \
  V(urhadd, 0x2E201400, Lanes, 2) V(urshl, 0x2E205400, Lanes, 2) V(ushl, 0x2E204400, Lanes, 2)                         \
  V(uzp1, 0x0E001800, Lanes, 2) V(uzp2, 0x0E005800, Lanes, 2) V(zip1, 0x0E003800, Lanes, 2)                            \
  V(zip2, 0x0E007800, Lanes, 2)                                                                                        \
  V(pmul, 0x2E209C00, Lanes, 2)                                                                                        \
  V(abs, 0x0E20B800, Lanes, 1) V(cls, 0x0E204800, Lanes, 1) V(clz, 0x2E204800, Lanes, 1) V(cnt, 0x0E205800, Lanes, 1)  \
  V(neg, 0x2E20B800, Lanes, 1) V(rev16, 0x0E201800, Lanes, 1) V(rev32, 0x2E200800, Lanes, 1)                           \
  V(rev64, 0x0E200800, Lanes, 1) V(sqabs, 0x0E207800, Lanes, 1) V(sqneg, 0x2E207800, Lanes, 1)                         \
  V(suqadd, 0x0E203800, Lanes, 1) V(usqadd, 0x2E203800, Lanes, 1)                                                      \
  V(urecpe, 0x0E21C800, Lanes, 1) V(ursqrte, 0x2E21C800, Lanes, 1)                                                     \
  /* Widening and narrowing. The size is that of the narrow lanes, and Q picks their upper half. */                    \
  V(sabal, 0x0E205000, Lanes, 2) V(sabdl, 0x0E207000, Lanes, 2) V(saddl, 0x0E200000, Lanes, 2)                         \
  V(smlal, 0x0E208000, Lanes, 2) V(smlsl, 0x0E20A000, Lanes, 2) V(smull, 0x0E20C000, Lanes, 2)                         \
  V(sqdmlal, 0x0E209000, Lanes, 2) V(sqdmlsl, 0x0E20B000, Lanes, 2) V(sqdmull, 0x0E20D000, Lanes, 2)                   \
  V(ssubl, 0x0E202000, Lanes, 2) V(uabal, 0x2E205000, Lanes, 2) V(uabdl, 0x2E207000, Lanes, 2)                         \
  V(uaddl, 0x2E200000, Lanes, 2) V(umlal, 0x2E208000, Lanes, 2) V(umlsl, 0x2E20A000, Lanes, 2)                         \
  V(umull, 0x2E20C000, Lanes, 2) V(usubl, 0x2E202000, Lanes, 2)                                                        \
  V(pmull, 0x0E20E000, Lanes, 2)                                                                                       \
  V(saddw, 0x0E201000, Lanes, 2) V(ssubw, 0x0E203000, Lanes, 2) V(uaddw, 0x2E201000, Lanes, 2)                         \
  V(usubw, 0x2E203000, Lanes, 2)                                                                                       \
  V(addhn, 0x0E204000, Lanes, 2) V(raddhn, 0x2E204000, Lanes, 2) V(rsubhn, 0x2E206000, Lanes, 2)                       \
  V(subhn, 0x0E206000, Lanes, 2)                                                                                       \
  V(sqxtn, 0x0E214800, Lanes, 1) V(sqxtun, 0x2E212800, Lanes, 1) V(uqxtn, 0x2E214800, Lanes, 1)                        \
  V(xtn, 0x0E212800, Lanes, 1)                                                                                         \
  /* Across lanes. */                                                                                                  \
  V(sadalp, 0x0E206800, Lanes, 1) V(saddlp, 0x0E202800, Lanes, 1) V(uadalp, 0x2E206800, Lanes, 1)                      \
  V(uaddlp, 0x2E202800, Lanes, 1)                                                                                      \
  V(addv, 0x0E31B800, Lanes, 1) V(smaxv, 0x0E30A800, Lanes, 1) V(sminv, 0x0E31A800, Lanes, 1)                          \
  V(umaxv, 0x2E30A800, Lanes, 1) V(uminv, 0x2E31A800, Lanes, 1)                                                        \
  V(saddlv, 0x0E303800, Lanes, 1) V(uaddlv, 0x2E303800, Lanes, 1)                                                      \
  V(addp_scalar, 0x5E31B800, Lanes, 1)                                                                                 \
  V(fmaxnmv, 0x2E30C800, Floats, 1) V(fmaxv, 0x2E30F800, Floats, 1) V(fminnmv, 0x2EB0C800, Floats, 1)                  \
  V(fminv, 0x2EB0F800, Floats, 1)                                                                                      \
  V(faddp_scalar, 0x7E30D800, Floats, 1) V(fmaxnmp_scalar, 0x7E30C800, Floats, 1)                                      \
  V(fmaxp_scalar, 0x7E30F800, Floats, 1) V(fminnmp_scalar, 0x7EB0C800, Floats, 1)                                      \
  V(fminp_scalar, 0x7EB0F800, Floats, 1)                                                                               \
  /* Shifts by an immediate. */                                                                                        \
  V(shl, 0x0F005400, Shift, 1) V(sli, 0x2F005400, Shift, 1) V(sqshl_immediate, 0x0F007400, Shift, 1)                   \
  V(sqshlu, 0x2F006400, Shift, 1) V(sri, 0x2F004400, Shift, 1) V(srshr, 0x0F002400, Shift, 1)                          \
  V(srsra, 0x0F003400, Shift, 1) V(sshr, 0x0F000400, Shift, 1) V(ssra, 0x0F001400, Shift, 1)                           \
  V(uqshl_immediate, 0x2F007400, Shift, 1) V(urshr, 0x2F002400, Shift, 1) V(ursra, 0x2F003400, Shift, 1)               \
  V(ushr, 0x2F000400, Shift, 1) V(usra, 0x2F001400, Shift, 1)                                                          \
  V(rshrn, 0x0F008C00, Shift, 1) V(shrn, 0x0F008400, Shift, 1) V(sqrshrn, 0x0F009C00, Shift, 1)                        \
  V(sqrshrun, 0x2F008C00, Shift, 1) V(sqshrn, 0x0F009400, Shift, 1) V(sqshrun, 0x2F008400, Shift, 1)                   \
  V(uqrshrn, 0x2F009C00, Shift, 1) V(uqshrn, 0x2F009400, Shift, 1)                                                     \
  V(sshll, 0x0F00A400, Shift, 1) V(ushll, 0x2F00A400, Shift, 1)                                                        \
  /* Float lanes. */                                                                                                   \
  V(fabd, 0x2EA0D400, Floats, 2) V(facge, 0x2E20EC00, Floats, 2) V(facgt, 0x2EA0EC00, Floats, 2)                       \
  V(fadd, 0x0E20D400, Floats, 2) V(faddp, 0x2E20D400, Floats, 2) V(fcmeq, 0x0E20E400, Floats, 2)                       \
  V(fcmge, 0x2E20E400, Floats, 2) V(fcmgt, 0x2EA0E400, Floats, 2) V(fdiv, 0x2E20FC00, Floats, 2)                       \
  V(fmax, 0x0E20F400, Floats, 2) V(fmaxnm, 0x0E20C400, Floats, 2) V(fmaxnmp, 0x2E20C400, Floats, 2)                    \
  V(fmaxp, 0x2E20F400, Floats, 2) V(fmin, 0x0EA0F400, Floats, 2) V(fminnm, 0x0EA0C400, Floats, 2)                      \
  V(fminnmp, 0x2EA0C400, Floats, 2) V(fminp, 0x2EA0F400, Floats, 2) V(fmla, 0x0E20CC00, Floats, 2)                     \
  V(fmls, 0x0EA0CC00, Floats, 2) V(fmul, 0x2E20DC00, Floats, 2) V(fmulx, 0x0E20DC00, Floats, 2)                        \
  V(frecps, 0x0E20FC00, Floats, 2) V(frsqrts, 0x0EA0FC00, Floats, 2) V(fsub, 0x0EA0D400, Floats, 2)                    \
  V(fabs, 0x0EA0F800, Floats, 1) V(fcvtas, 0x0E21C800, Floats, 1) V(fcvtau, 0x2E21C800, Floats, 1)                     \
  V(fcvtms, 0x0E21B800, Floats, 1) V(fcvtmu, 0x2E21B800, Floats, 1) V(fcvtns, 0x0E21A800, Floats, 1)                   \
  V(fcvtnu, 0x2E21A800, Floats, 1) V(fcvtps, 0x0EA1A800, Floats, 1) V(fcvtpu, 0x2EA1A800, Floats, 1)                   \
  V(fcvtzs, 0x0EA1B800, Floats, 1) V(fcvtzu, 0x2EA1B800, Floats, 1) V(fneg, 0x2EA0F800, Floats, 1)                     \
  V(frecpe, 0x0EA1D800, Floats, 1) V(frinta, 0x2E218800, Floats, 1) V(frintm, 0x0E219800, Floats, 1)                   \
  V(frintn, 0x0E218800, Floats, 1) V(frintp, 0x0EA18800, Floats, 1) V(frintz, 0x0EA19800, Floats, 1)                   \
  V(frsqrte, 0x2EA1D800, Floats, 1) V(fsqrt, 0x2EA1F800, Floats, 1) V(scvtf, 0x0E21D800, Floats, 1)                    \
  V(ucvtf, 0x2E21D800, Floats, 1)                                                                                      \
  V(fcvtl, 0x0E617800, Fixed, 1) V(fcvtn, 0x0E616800, Fixed, 1) V(fcvtxn, 0x2E616800, Fixed, 1)                        \
  /* One float. */                                                                                                     \
  V(fmadd, 0x1F000000, Floats, 3) V(fmsub, 0x1F008000, Floats, 3) V(fnmadd, 0x1F200000, Floats, 3)                     \
  V(fnmsub, 0x1F208000, Floats, 3)                                                                                     \
  V(fadd_scalar, 0x1E202800, Floats, 2) V(fdiv_scalar, 0x1E201800, Floats, 2) V(fmax_scalar, 0x1E204800, Floats, 2)    \
  V(fmaxnm_scalar, 0x1E206800, Floats, 2) V(fmin_scalar, 0x1E205800, Floats, 2)                                        \
  V(fminnm_scalar, 0x1E207800, Floats, 2) V(fmul_scalar, 0x1E200800, Floats, 2) V(fsub_scalar, 0x1E203800, Floats, 2)  \
  V(fabs_scalar, 0x1E20C000, Floats, 1) V(fneg_scalar, 0x1E214000, Floats, 1) V(frecpx, 0x5EA1F800, Floats, 1)         \
  V(frinta_scalar, 0x1E264000, Floats, 1) V(frintm_scalar, 0x1E254000, Floats, 1)                                      \
  V(frintn_scalar, 0x1E244000, Floats, 1) V(frintp_scalar, 0x1E24C000, Floats, 1)                                      \
  V(frintz_scalar, 0x1E25C000, Floats, 1) V(fsqrt_scalar, 0x1E21C000, Floats, 1)                                       \
  /* By one lane of the second source. */                                                                              \
  V(mla_lane, 0x2F000000, Lanes, 2) V(mls_lane, 0x2F004000, Lanes, 2) V(mul_lane, 0x0F008000, Lanes, 2)                \
  V(fmla_lane, 0x0F801000, Floats, 2) V(fmls_lane, 0x0F805000, Floats, 2) V(fmul_lane, 0x0F809000, Floats, 2)          \
  V(sdot_lane, 0x0F80E000, Fixed, 2) V(udot_lane, 0x2F80E000, Fixed, 2)                                                \
  /* Bits and bytes. */                                                                                                \
  V(and_, 0x0E201C00, Fixed, 2) V(bic, 0x0E601C00, Fixed, 2) V(bsl, 0x2E601C00, Fixed, 2) V(eor, 0x2E201C00, Fixed, 2) \
  V(orn, 0x0EE01C00, Fixed, 2) V(orr, 0x0EA01C00, Fixed, 2)                                                            \
  V(not_, 0x2E205800, Fixed, 1) V(rbit, 0x2E605800, Fixed, 1)                                                          \
  V(sdot, 0x0E809400, Fixed, 2) V(udot, 0x2E809400, Fixed, 2)                                                          \
  V(ext, 0x2E000000, Fixed, 2) V(tbl, 0x0E000000, Fixed, 2) V(tbx, 0x0E001000, Fixed, 2)                               \
  V(movi, 0x4F00E400, Fixed, 0)                                                                                        \
  /* Moving one lane. */                                                                                               \
  V(dup, 0x0E000400, Element, 1) V(ins, 0x6E000400, Element, 1) V(ins_general, 0x4E001C00, Element, 1)                 \
  V(umov, 0x0E003C00, Element, 1)                                                                                      \
  /* Cryptography. */                                                                                                  \
  V(aesd, 0x4E285800, Fixed, 1) V(aese, 0x4E284800, Fixed, 1) V(aesimc, 0x4E287800, Fixed, 1)                          \
  V(aesmc, 0x4E286800, Fixed, 1)                                                                                       \
  V(sha1h, 0x5E280800, Fixed, 1) V(sha1su1, 0x5E281800, Fixed, 1) V(sha256su0, 0x5E282800, Fixed, 1)                   \
  V(sm4e, 0xCEC08400, Fixed, 1)                                                                                        \
  V(sha1c, 0x5E000000, Fixed, 2) V(sha1m, 0x5E002000, Fixed, 2) V(sha1p, 0x5E001000, Fixed, 2)                         \
  V(sha256h, 0x5E004000, Fixed, 2) V(sha256h2, 0x5E005000, Fixed, 2) V(sha1su0, 0x5E003000, Fixed, 2)                  \
  V(sha256su1, 0x5E006000, Fixed, 2) V(sm4ekey, 0xCE60C800, Fixed, 2) V(rax1, 0xCE608C00, Fixed, 2)                    \
  V(xar, 0xCE800000, Fixed, 2)                                                                                         \
  V(bcax, 0xCE200000, Fixed, 3) V(eor3, 0xCE000000, Fixed, 3)                                                          \
  /* General registers, in the form for 32 bits. */                                                                    \
  V(cls_general, 0x5AC01400, Fixed, 1) V(rbit_general, 0x5AC00000, Fixed, 1)                                           \
  V(crc32b, 0x1AC04000, Fixed, 2) V(crc32cb, 0x1AC05000, Fixed, 2)                                                     \
  V(add_shifted, 0x0B000000, Fixed, 2) V(and_shifted, 0x0A000000, Fixed, 2) V(eor_shifted, 0x4A000000, Fixed, 2)       \
  V(orr_shifted, 0x2A000000, Fixed, 2) V(sub_shifted, 0x4B000000, Fixed, 2)                                            \
  V(add_extended, 0x0B200000, Fixed, 2) V(sub_extended, 0x4B200000, Fixed, 2)                                          \
  V(madd, 0x1B000000, Fixed, 3) V(msub, 0x1B008000, Fixed, 3)                                                          \
  V(yield, 0xD503203F, Fixed, 0)
// clang-format on

// NOLINTBEGIN(readability-identifier-naming): these are Arm's names.
enum class Mnemonic : uint16_t {
  none,  // As an operation, it only puts its operand in a register.
#define HUNCH_DECLARE(name, ...) name,
  HUNCH_MNEMONICS(HUNCH_DECLARE)
#undef HUNCH_DECLARE
};
// NOLINTEND(readability-identifier-naming)

struct Encoding {
  char name[18];
  Sizing sizing;
  uint8_t source_count;
  uint32_t word;
};

inline const Encoding& encoding_of(Mnemonic mnemonic) {
  static constexpr Encoding encodings[] = {{},
#define HUNCH_DESCRIBE(name, word, sizing, source_count) {#name, Sizing::sizing, source_count, word},
                                           HUNCH_MNEMONICS(HUNCH_DESCRIBE)
#undef HUNCH_DESCRIBE
  };
  return encodings[static_cast<int>(mnemonic)];
}

}  // namespace hunch::jit::arm64
