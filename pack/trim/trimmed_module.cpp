#include "pack/trim/trimmed_module.h"

#include "pack/trim/scanner.h"
#include "vm/metadata/byte_writer.h"
#include "vm/metadata/il_body.h"
#include "vm/metadata/il_reader.h"
#include "vm/types/method.h"
#include "vm/types/type.h"

namespace hunch::pack {
namespace {

using namespace vm;
using vm::Il;

constexpr uint8_t code_of(Il opcode) { return static_cast<uint8_t>(opcode); }

std::vector<uint8_t> constant_body(Method* method, int64_t value) {
  ByteWriter il;
  const Type* result = method->signature().return_type;
  if (!result->is_value_type() && !result->is_void()) {
    il.write(code_of(Il::Ldnull));
  } else if (!result->is_void()) {
    il.write(code_of(Il::LdcI4));
    il.write(static_cast<int32_t>(value));
  }
  il.write(code_of(Il::Ret));
  return il.take();
}

bool has_token(Bytes il, Scanner::IlRange range) {
  for (uint32_t offset = range.start; offset < range.end;) {
    const vm::IlInstruction instruction = vm::read_il(il, offset);
    if (instruction.has_token()) return true;
    offset = instruction.end;
  }
  return false;
}

}  // namespace

bool TrimmedModule::keeps(Token row) const { return scanner_.marks().has({&module_, row}, Use::Kept); }

std::optional<IlBody> TrimmedModule::body_of(Token method, std::vector<uint8_t>& storage) const {
  const Row row{&module_, method};
  if (!scanner_.marks().has(row, Use::Reached)) return std::nullopt;
  if (const std::optional<int64_t> value = scanner_.features().substitution_for(row)) {
    storage = constant_body(row.as_method(), *value);
    return IlBody{.il = storage, .max_stack = 1};
  }

  const uint32_t address = row.get(column::method_def_address);
  if (address == 0) return std::nullopt;
  IlBody body = parse_il_body(row.metadata().data_at(address));
  const auto dead = scanner_.dead_code.find(row);
  if (dead == scanner_.dead_code.end()) return body;
  storage.assign(body.il.begin(), body.il.end());
  for (const Scanner::IlRange range : dead->second) {
    if (!has_token(body.il, range)) continue;
    std::fill(&storage[range.start], &storage[range.end - 2], code_of(Il::Nop));
    storage[range.end - 2] = code_of(Il::Ldnull);
    storage[range.end - 1] = code_of(Il::Throw);
  }
  body.il = storage;
  ++body.max_stack;
  return body;
}

}  // namespace hunch::pack
