// Every table is copied by its schema: a cell's kind says whether it is a number, a heap's item or a reference. Only
// the three columns that hold addresses need more.

#include "pack/rewrite/rewrite_module.h"

#include <filesystem>

#include "pack/rewrite/heaps.h"
#include "pack/rewrite/pe_writer.h"
#include "pack/rewrite/renumbering.h"
#include "pack/rewrite/symbols.h"
#include "runtime/symbols/find_symbols.h"
#include "vm/loader/module.h"
#include "vm/metadata/il_body.h"
#include "vm/metadata/il_reader.h"
#include "vm/metadata/schema.h"
#include "vm/types/field.h"
#include "vm/types/signature_tokens.h"
#include "vm/types/type.h"

namespace hunch::pack {
namespace {

using namespace vm;

constexpr bool is_same(NumberColumn a, NumberColumn b) { return a.table == b.table && a.index == b.index; }

class Rewriter {
 public:
  Rewriter(Module& module, const Selection& selection)
      : module_(module), metadata_(module.metadata()), selection_(selection), numbers_(metadata_, selection) {}

  RewrittenModule run(Bytes symbols, std::span<const MetadataRoot::Stream> further_streams) {
    for (uint32_t table = 0; table < table_count; ++table) {
      for (const Token row : numbers_.rows(static_cast<Table>(table))) {
        for (uint8_t index = 0; index < schema::table_columns[table].size; ++index)
          cells_[table].push_back(convert_cell(row, index));
      }
    }
    const std::vector<uint8_t> metadata = write_metadata(further_streams);
    PeContents contents{code_.bytes(), resources_.bytes(), metadata, numbers_.new_token(module_.file().entry_point())};
    RewrittenModule result;
    if (!symbols.empty()) {
      result.symbols = rewrite_symbols(symbols, numbers_.rows(Table::MethodDef));
      contents.symbols_name = std::filesystem::path(module_.file().path()).filename().replace_extension(".pdb");
      contents.symbols_id = runtime::id_of_symbols(result.symbols);
    }
    result.assembly = write_pe_file(contents);
    return result;
  }

 private:
  uint32_t convert_cell(Token row, uint8_t index) {
    const Table table = table_of(row);
    const uint8_t kind = schema::kind_of(table, index);
    if (kind == schema::Text) return names_.add_name(metadata_.get(TextColumn{table, index}, row));
    if (kind == schema::Blob) return convert_blob(table, metadata_.get(BlobColumn{table, index}, row));
    const NumberColumn place{table, index};
    if (kind == schema::Guid) return is_same(place, column::module_guid) ? 1 : 0;
    const uint32_t value = metadata_.get(place, row);
    if (schema::is_list(table, index)) return numbers_.new_list_start(value);
    if (schema::is_row(kind) || schema::is_coded(kind))
      return row_of(value) == 0 ? 0 : schema::encode_reference(kind, numbers_.new_token(value)).value_or(0);
    if (is_same(place, column::method_def_address)) return add_body(row);
    if (is_same(place, column::field_rva_address)) return add_field_data(row, value);
    if (is_same(place, column::manifest_resource_offset)) return add_resource(row, value);
    return value;
  }

  uint32_t convert_blob(Table table, Bytes blob) {
    if (!schema::has_signature(table)) return blobs_.add_blob(blob);
    ByteWriter converted;
    split_signature(
        blob, table == Table::TypeSpec ? SignatureForm::Type : SignatureForm::Tagged,
        [&](Bytes bytes) { converted.append(bytes); },
        [&](Token type) { converted.type_token(numbers_.new_token(type)); });
    return blobs_.add_blob(converted.bytes());
  }

  Token convert_literal(Token token) {
    const Bytes text = metadata_.user_string(token);
    std::vector<uint8_t> item(text.begin(), text.end());
    item.push_back(1);  // Says that the text may be other than plain ASCII, which is always safe.
    return make_token(Table::UserString, literals_.add_blob(item));
  }

  uint32_t add_body(Token method) {
    std::vector<uint8_t> storage;
    std::optional<IlBody> body = selection_.body_of(method, storage);
    if (!body) return 0;
    ByteWriter il;
    il.append(body->il);
    for (uint32_t offset = 0; offset < il.size();) {
      const vm::IlInstruction instruction = vm::read_il(body->il, offset);
      offset = instruction.end;
      if (!instruction.has_token()) continue;
      const Token token = instruction.token();
      il.overwrite(offset - sizeof token,
                   table_of(token) == Table::UserString ? convert_literal(token) : numbers_.new_token(token));
    }
    body->il = il.bytes();
    body->locals_signature = numbers_.new_token(body->locals_signature);
    for (ExceptionClause& clause : body->clauses) clause.catch_type = numbers_.new_token(clause.catch_type);

    const std::vector<uint8_t> encoded = encode_il_body(*body);
    const auto [entry, is_new] = bodies_.try_emplace(std::string(as_text(encoded)));
    if (is_new) entry->second = add_to_code(encoded, has_tiny_header(*body) ? 1 : 4);
    return entry->second;
  }

  uint32_t add_field_data(Token row, uint32_t address) {
    Type* type = module_.resolve_field(metadata_.get(column::field_rva_field, row))->type();
    return add_to_code(module_.file().at(address, type->value_size()), sizeof(uint64_t));
  }

  uint32_t add_to_code(Bytes bytes, size_t alignment) {
    code_.pad_to(alignment);
    const uint32_t address = first_code_address + code_.size();
    code_.append(bytes);
    return address;
  }

  uint32_t add_resource(Token row, uint32_t old_offset) {
    if (row_of(metadata_.get(column::manifest_resource_implementation, row)) != 0) return old_offset;
    const Bytes resource = module_.file().resource(old_offset);
    resources_.pad_to(sizeof(uint64_t));
    const uint32_t offset = resources_.size();
    resources_.write(static_cast<uint32_t>(resource.size()));
    resources_.append(resource);
    return offset;
  }

  // ECMA-335 II.24.2.6.
  std::vector<uint8_t> write_tables() const {
    schema::RowCounts counts{};
    uint64_t present = 0;
    for (uint32_t table = 0; table < table_count; ++table) {
      counts[table] = static_cast<uint32_t>(numbers_.rows(static_cast<Table>(table)).size());
      if (counts[table] != 0) present |= uint64_t{1} << table;
    }
    const uint8_t heap_sizes =
        (names_.is_wide() ? schema::wide_strings : 0) | (blobs_.is_wide() ? schema::wide_blobs : 0);

    ByteWriter stream;
    stream.write(std::array<uint8_t, 8>{0, 0, 0, 0, 2, 0, heap_sizes, 1});
    stream.write(present);
    stream.write(Renumbering::sorted_tables());
    for (const uint32_t count : counts) {
      if (count != 0) stream.write(count);
    }
    for (uint32_t table = 0; table < table_count; ++table) {
      const auto& kinds = schema::table_columns[table];
      for (size_t i = 0; i < cells_[table].size(); ++i) {
        const uint32_t cell = cells_[table][i];
        const bool is_wide = schema::column_size(kinds.items[i % kinds.size], heap_sizes, counts) == 4;
        is_wide ? stream.write(cell) : stream.write(static_cast<uint16_t>(cell));
      }
    }
    stream.pad_to(4);
    return stream.take();
  }

  std::vector<uint8_t> write_metadata(std::span<const MetadataRoot::Stream> further_streams) {
    const std::vector<uint8_t> tables = write_tables();
    const std::vector<uint8_t> names = names_.finish();
    const std::vector<uint8_t> literals = literals_.finish();
    const std::vector<uint8_t> blobs = blobs_.finish();
    MetadataRoot root{
        metadata_.runtime_version(),
        {{"#~", tables}, {"#Strings", names}, {"#US", literals}, {"#GUID", metadata_.version_id()}, {"#Blob", blobs}}};
    root.streams.insert(root.streams.end(), further_streams.begin(), further_streams.end());
    return root.encode();
  }

  Module& module_;
  const Metadata& metadata_;
  const Selection& selection_;
  const Renumbering numbers_;
  std::array<std::vector<uint32_t>, table_count> cells_;
  HeapWriter names_;
  HeapWriter blobs_;
  HeapWriter literals_;
  ByteWriter code_;
  ByteWriter resources_;
  std::unordered_map<std::string, uint32_t> bodies_;  // Equal ones share an address.
};

}  // namespace

RewrittenModule rewrite_module(Module& module, const Selection& selection, Bytes symbols,
                               std::span<const MetadataRoot::Stream> further_streams) {
  return Rewriter(module, selection).run(symbols, further_streams);
}

}  // namespace hunch::pack
