#include "vm/metadata/byte_writer.h"

#include "base/check.h"

namespace hunch::vm {

void ByteWriter::append(Bytes bytes) { bytes_.insert(bytes_.end(), bytes.begin(), bytes.end()); }

void ByteWriter::compressed(uint32_t value) {
  HUNCH_CHECK(value < 1U << 29);
  if (value < 0x80) return write(static_cast<uint8_t>(value));
  if (value < 0x4000) return write(__builtin_bswap16(static_cast<uint16_t>(value | 0x8000)));
  write(__builtin_bswap32(value | 0xC0000000));
}

void ByteWriter::counted(Bytes bytes) {
  compressed(static_cast<uint32_t>(bytes.size()));
  append(bytes);
}

void ByteWriter::type_token(Token token) {
  const Table table = table_of(token);
  compressed(row_of(token) << 2 | (table == Table::TypeDef ? 0 : table == Table::TypeRef ? 1 : 2));
}

}  // namespace hunch::vm
