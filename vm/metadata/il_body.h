#pragma once

#include <vector>

#include "vm/metadata/byte_reader.h"

namespace hunch::vm {

// A protected region and its handler. Offsets count bytes of IL, and ends are exclusive.
struct ExceptionClause {
  enum class Kind : uint8_t { Catch = 0, Filter = 1, Finally = 2, Fault = 4 };

  Kind kind;
  uint32_t try_start;
  uint32_t try_end;
  uint32_t handler_start;
  uint32_t handler_end;
  uint32_t filter_start;  // Filter only.
  Token catch_type;       // Catch only; the method's TokenResolver resolves it.
};

// A method body as the file holds it (ECMA-335 II.25.4).
struct IlBody {
  Bytes il;
  uint16_t max_stack;
  bool init_locals;
  Token locals_signature;  // 0 if there are no locals.
  std::vector<ExceptionClause> clauses;
};

IlBody parse_il_body(Bytes bytes);
std::vector<uint8_t> encode_il_body(const IlBody& body);

// Whether it is encoded with a header of one byte, which needs no alignment.
bool has_tiny_header(const IlBody& body);

// A clause in the fat format.
struct FatClause {
  uint32_t kind;
  uint32_t try_start;
  uint32_t try_length;
  uint32_t handler_start;
  uint32_t handler_length;
  uint32_t operand;
};

std::vector<uint8_t> encode_exception_section(std::span<const FatClause> clauses);

// Reads one section of clauses into `clauses` and returns whether another section follows.
bool parse_exception_section(ByteReader& reader, size_t il_size, std::vector<ExceptionClause>& clauses);

}  // namespace hunch::vm
