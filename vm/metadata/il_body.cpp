#include "vm/metadata/il_body.h"

#include "base/bits.h"

namespace hunch::vm {
namespace {

constexpr uint8_t format_mask = 0x3;
constexpr uint8_t tiny_format = 0x2;
constexpr uint8_t fat_format = 0x3;
constexpr uint16_t has_sections = 0x8;
constexpr uint16_t init_locals = 0x10;
constexpr uint16_t tiny_max_stack = 8;
constexpr size_t fat_header_size = 12;

constexpr uint8_t exception_section = 0x01;
constexpr uint8_t fat_section = 0x40;
constexpr uint8_t more_sections = 0x80;

template <typename T>
void append(std::vector<uint8_t>& bytes, T value) {
  bytes.resize(bytes.size() + sizeof(T));
  std::memcpy(bytes.data() + bytes.size() - sizeof(T), &value, sizeof(T));
}

// A fat clause spends four bytes on every number; a small one two on an offset and one on a length.
template <typename Offset, typename Length>
ExceptionClause parse_clause(ByteReader& reader, size_t il_size) {
  const auto read_region = [&](uint32_t& start, uint32_t& end) {
    start = reader.read<Offset>();
    const uint64_t length = reader.read<Length>();
    if (start + length > il_size) fail_bad_image("an exception clause lies outside its method");
    end = static_cast<uint32_t>(start + length);
  };

  const uint32_t kind = reader.read<Offset>() & 0x7;
  if ((kind & (kind - 1)) != 0) fail_bad_image("an exception clause is of an unknown kind");
  ExceptionClause clause{.kind = static_cast<ExceptionClause::Kind>(kind)};
  read_region(clause.try_start, clause.try_end);
  read_region(clause.handler_start, clause.handler_end);
  const auto operand = reader.read<uint32_t>();
  if (clause.kind == ExceptionClause::Kind::Catch) clause.catch_type = operand;
  if (clause.kind == ExceptionClause::Kind::Filter) {
    if (operand >= clause.handler_start) fail_bad_image("a filter does not precede its handler");
    clause.filter_start = operand;
  }
  return clause;
}

}  // namespace

std::vector<uint8_t> encode_exception_section(std::span<const FatClause> clauses) {
  std::vector<uint8_t> bytes;
  append(bytes,
         static_cast<uint32_t>(exception_section | fat_section | (sizeof(uint32_t) + clauses.size_bytes()) << 8));
  for (const FatClause& clause : clauses) append(bytes, clause);
  return bytes;
}

// The flag matters to `localloc` even with no locals.
bool has_tiny_header(const IlBody& body) {
  return body.il.size() < 64 && body.max_stack == tiny_max_stack && row_of(body.locals_signature) == 0 &&
         !body.init_locals && body.clauses.empty();
}

std::vector<uint8_t> encode_il_body(const IlBody& body) {
  std::vector<uint8_t> bytes;
  if (has_tiny_header(body)) {
    append(bytes, static_cast<uint8_t>(body.il.size() << 2 | tiny_format));
    bytes.insert(bytes.end(), body.il.begin(), body.il.end());
    return bytes;
  }
  append<uint16_t>(bytes, fat_header_size / sizeof(uint32_t) << 12 | fat_format |
                              (body.clauses.empty() ? 0 : has_sections) | (body.init_locals ? init_locals : 0));
  append(bytes, body.max_stack);
  append(bytes, static_cast<uint32_t>(body.il.size()));
  append(bytes, body.locals_signature);
  bytes.insert(bytes.end(), body.il.begin(), body.il.end());
  if (body.clauses.empty()) return bytes;
  bytes.resize(align_up(bytes.size(), sizeof(uint32_t)));

  std::vector<FatClause> clauses;
  for (const ExceptionClause& clause : body.clauses) {
    clauses.push_back({static_cast<uint32_t>(clause.kind), clause.try_start, clause.try_end - clause.try_start,
                       clause.handler_start, clause.handler_end - clause.handler_start,
                       clause.kind == ExceptionClause::Kind::Filter ? clause.filter_start : clause.catch_type});
  }
  const std::vector<uint8_t> section = encode_exception_section(clauses);
  bytes.insert(bytes.end(), section.begin(), section.end());
  return bytes;
}

bool parse_exception_section(ByteReader& reader, size_t il_size, std::vector<ExceptionClause>& clauses) {
  const auto header = reader.read<uint32_t>();
  const bool is_fat = (header & fat_section) != 0;
  const uint32_t size = is_fat ? header >> 8 : header >> 8 & 0xFF;
  if ((header & exception_section) == 0) fail_bad_image("a method body has a section of an unknown kind");
  for (uint32_t count = size / (is_fat ? 24 : 12); count > 0; --count) {
    clauses.push_back(is_fat ? parse_clause<uint32_t, uint32_t>(reader, il_size)
                             : parse_clause<uint16_t, uint8_t>(reader, il_size));
  }
  return (header & more_sections) != 0;
}

IlBody parse_il_body(Bytes bytes) {
  ByteReader reader(bytes);
  if ((reader.peek() & format_mask) == tiny_format) {
    return {.il = reader.take(reader.byte() >> 2), .max_stack = tiny_max_stack};
  }

  const auto flags = reader.read<uint16_t>();
  const size_t header_size = (flags >> 12) * sizeof(uint32_t);
  if ((flags & format_mask) != fat_format || header_size < fat_header_size) {
    fail_bad_image("a method body has a malformed header");
  }
  IlBody body{.max_stack = reader.read<uint16_t>(), .init_locals = (flags & init_locals) != 0};
  const auto il_size = reader.read<uint32_t>();
  body.locals_signature = reader.read<Token>();
  reader.take(header_size - fat_header_size);
  body.il = reader.take(il_size);

  for (bool more = (flags & has_sections) != 0; more;) {
    reader.take((bytes.data() - reader.position()) & 3);  // Sections are aligned, as the header is.
    more = parse_exception_section(reader, il_size, body.clauses);
  }
  return body;
}

}  // namespace hunch::vm
