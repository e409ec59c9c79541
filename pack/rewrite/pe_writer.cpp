#include "pack/rewrite/pe_writer.h"

#include <bit>

#include "vm/metadata/byte_writer.h"
#include "vm/metadata/debug_directory.h"

namespace hunch::pack {
namespace {

using vm::CodeViewHeader;
using vm::DebugEntry;

constexpr uint32_t section_address = 0x2000;
constexpr uint32_t section_alignment = 0x2000;
constexpr uint32_t file_alignment = 0x200;

struct Directory {
  uint32_t address = 0;
  uint32_t size = 0;
};

struct RuntimeHeader {
  uint32_t size = sizeof(RuntimeHeader);
  uint16_t version[2] = {2, 5};
  Directory metadata;
  uint32_t flags = 1;  // IL only.
  vm::Token entry_point = 0;
  Directory resources;
  Directory unused[5];
};

struct DosHeader {
  char signature[60] = "MZ";
  uint32_t pe_offset = sizeof(DosHeader);
};

struct FileHeader {
  char signature[4] = "PE";
  uint16_t machine = 0x14C;
  uint16_t section_count = 1;
  uint32_t unused[3] = {};
  uint16_t optional_header_size = 224;
  uint16_t characteristics = 0x2022;  // A library that can be run, at any address.
};

struct OptionalHeader {
  uint16_t magic = 0x10B;
  uint8_t linker_version[2] = {6, 0};
  uint32_t code_size = 0;
  uint32_t unused[3] = {};
  uint32_t code_address = section_address;
  uint32_t data_address = 0;
  uint32_t image_base = 0x10000000;
  uint32_t alignments[2] = {section_alignment, file_alignment};
  uint16_t versions[8] = {4, 0, 0, 0, 4, 0, 0, 0};
  uint32_t image_size = 0;
  uint32_t headers_size = file_alignment;
  uint32_t checksum = 0;
  uint16_t subsystem = 3;
  uint16_t characteristics = 0x8540;
  uint32_t stack_and_heap[4] = {0x100000, 0x1000, 0x100000, 0x1000};
  uint32_t loader_flags = 0;
  uint32_t directory_count = 16;
  Directory first_directories[vm::debug_directory_index];
  Directory debug;
  Directory middle_directories[7];
  Directory runtime_header{section_address, sizeof(RuntimeHeader)};
  Directory last_directory;
};

struct SectionHeader {
  char name[8] = ".text";
  uint32_t size = 0;
  uint32_t address = section_address;
  uint32_t size_in_file = 0;
  uint32_t offset_in_file = file_alignment;
  uint32_t unused[3] = {};
  uint32_t characteristics = 0x60000020;  // Code, which may be read and run.
};

static_assert(sizeof(RuntimeHeader) == 72 && sizeof(OptionalHeader) == 224 && sizeof(SectionHeader) == 40);

Directory add_debug_directory(vm::ByteWriter& section, const PeContents& contents) {
  if (contents.symbols_name.empty()) return {};
  const auto id = std::bit_cast<vm::SplitSymbolsId>(contents.symbols_id);
  section.pad_to(4);
  const uint32_t data = section.size() + sizeof(DebugEntry);
  const Directory directory{section_address + section.size(), sizeof(DebugEntry)};
  section.write(DebugEntry{.stamp = id.stamp,
                           .size = static_cast<uint32_t>(sizeof(CodeViewHeader) + contents.symbols_name.size() + 1),
                           .address = section_address + data,
                           .offset_in_file = file_alignment + data});
  section.write(CodeViewHeader{.guid = id.guid});
  section.append(vm::as_bytes(contents.symbols_name));
  section.write<uint8_t>(0);
  return directory;
}

}  // namespace

std::vector<uint8_t> write_pe_file(const PeContents& contents) {
  vm::ByteWriter section;
  const auto place = [&](vm::Bytes bytes) {
    section.pad_to(16);
    const Directory directory{section_address + section.size(), static_cast<uint32_t>(bytes.size())};
    section.append(bytes);
    return bytes.empty() ? Directory{} : directory;
  };
  RuntimeHeader header{.entry_point = contents.entry_point};
  section.write(header);
  static_assert(first_code_address == section_address + align_up(sizeof header, 16));
  place(contents.code_and_data);
  header.resources = place(contents.resources);
  header.metadata = place(contents.metadata);
  section.overwrite(0, header);
  const Directory debug = add_debug_directory(section, contents);
  const uint32_t size = section.size();
  section.pad_to(file_alignment);

  vm::ByteWriter file;
  file.write(DosHeader{});
  file.write(FileHeader{});
  file.write(OptionalHeader{.code_size = section.size(),
                            .image_size = static_cast<uint32_t>(section_address + align_up(size, section_alignment)),
                            .debug = debug});
  file.write(SectionHeader{.size = size, .size_in_file = section.size()});
  file.pad_to(file_alignment);
  file.append(section.bytes());
  return file.take();
}

}  // namespace hunch::pack
