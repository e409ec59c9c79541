#include "vm/metadata/byte_reader.h"

#include "vm/failure.h"

namespace hunch::vm {

void fail_bad_image(std::string_view cause) { fail(FailureKind::BadImageFormat, std::string(cause)); }

uint32_t ByteReader::wide_compressed(uint8_t first) {
  if ((first & 0xC0) == 0x80) return (first & 0x3FU) << 8 | byte();
  if ((first & 0xE0) != 0xC0) fail_bad_image("a compressed integer is malformed");
  const Bytes low = take(3);
  return (first & 0x1FU) << 24 | low[0] << 16 | low[1] << 8 | low[2];
}

std::optional<std::string_view> ByteReader::attribute_text() {
  constexpr uint8_t null_text = 0xFF;
  if (peek() == null_text) {
    byte();
    return std::nullopt;
  }
  const Bytes text = take(compressed());
  return std::string_view(reinterpret_cast<const char*>(text.data()), text.size());
}

Token ByteReader::type_token() {
  static constexpr Table tables[] = {Table::TypeDef, Table::TypeRef, Table::TypeSpec};
  const uint32_t coded = compressed();
  if ((coded & 3) == 3 || coded >> 2 != row_of(coded >> 2)) fail_bad_image("a signature holds a malformed type token");
  return make_token(tables[coded & 3], coded >> 2);
}

}  // namespace hunch::vm
