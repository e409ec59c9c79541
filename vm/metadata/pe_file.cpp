#include "vm/metadata/pe_file.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "base/result.h"
#include "vm/failure.h"
#include "vm/metadata/debug_directory.h"

namespace hunch::vm {
namespace {

// The headers of ECMA-335 II.25.
constexpr size_t pe_offset_position = 0x3C;
constexpr uint32_t pe_signature = 0x4550;
constexpr uint16_t pe32_magic = 0x10B;
constexpr uint16_t pe32_plus_magic = 0x20B;
constexpr uint32_t runtime_directory_index = 14;
constexpr uint32_t native_entry_point_flag = 0x10;

struct FileHeader {
  uint16_t machine;
  uint16_t section_count;
  uint32_t unused[3];
  uint16_t optional_header_size;
  uint16_t characteristics;
};

struct SectionHeader {
  char name[8];
  uint32_t virtual_size;
  uint32_t address;
  uint32_t size_in_file;
  uint32_t offset_in_file;
  uint32_t unused[4];
};

Bytes slice(Bytes file, uint64_t offset, uint64_t size) {
  if (offset + size > file.size()) fail_bad_image("the file is truncated");
  return file.subspan(offset, size);
}

template <typename T>
T read_at(Bytes file, uint64_t offset) {
  return ByteReader(slice(file, offset, sizeof(T))).read<T>();
}

[[noreturn]] void fail_to_read(const std::string& path, int error) {
  if (error == ENOENT || error == ENOTDIR) fail(FailureKind::FileNotFound, "the file does not exist", path);
  fail(FailureKind::FileLoad, "the file cannot be read: " + std::generic_category().message(error), path);
}

}  // namespace

std::unique_ptr<PeFile> PeFile::open(const std::string& path) {
  std::unique_ptr<PeFile> file(new PeFile);
  file->path_ = path;
  try {
    file->contents_ = file->mapping_.emplace(path).contents();
  } catch (const std::system_error& error) {
    fail_to_read(path, error.code().value());
  } catch (const Error& damage_to_bundle) {
    fail(FailureKind::BadImageFormat, damage_to_bundle.reason, path);
  }
  file->parse();
  return file;
}

void PeFile::allow_writes() const {
  if (!copy_.empty()) return;
  // A bundled file need not start a page.
  const size_t lead = reinterpret_cast<uintptr_t>(contents_.data()) % getpagesize();
  if (mprotect(const_cast<uint8_t*>(contents_.data()) - lead, contents_.size() + lead, PROT_READ | PROT_WRITE) != 0)
    fail(FailureKind::OutOfMemory);
}

std::unique_ptr<PeFile> PeFile::copy_of(Bytes contents, Bytes symbols, std::string path) {
  std::unique_ptr<PeFile> file(new PeFile);
  file->path_ = std::move(path);
  file->copy_.assign(contents.begin(), contents.end());
  file->symbols_.assign(symbols.begin(), symbols.end());
  file->contents_ = file->copy_;
  file->parse();
  return file;
}

Bytes PeFile::at(uint32_t address) const {
  for (const Section& section : sections_) {
    const uint32_t offset = address - section.address;
    if (offset < section.contents.size()) return section.contents.subspan(offset);
  }
  fail_bad_image("an address lies outside every section of the file");
}

Bytes PeFile::resource(uint32_t offset) const {
  ByteReader reader(at(resources_.address, resources_.size));
  reader.take(offset);
  return reader.take(reader.read<uint32_t>());
}

bool PeFile::embeds_symbols() const {
  try {
    for (ByteReader entries(debug_directory()); !entries.at_end();) {
      if (entries.read<DebugEntry>().type == DebugEntry::EmbeddedSymbols) return true;
    }
  } catch (const Failure&) {
    return false;  // The program runs as well with a damaged debug directory as with none.
  }
  return false;
}

void PeFile::parse() {
  try {
    parse_runtime_header(parse_headers());
  } catch (Failure& failure) {
    failure.subject = path_;
    throw;
  }
}

PeFile::Directory PeFile::parse_headers() {
  constexpr std::string_view not_pe = "the file is not a .NET assembly: it is not a PE image";
  if (contents_.empty()) fail_bad_image("the file is empty");
  if (contents_[0] != 'M' || read_at<char>(contents_, 1) != 'Z') fail_bad_image(not_pe);

  uint64_t offset = read_at<uint32_t>(contents_, pe_offset_position);
  if (read_at<uint32_t>(contents_, offset) != pe_signature) fail_bad_image(not_pe);
  const auto header = read_at<FileHeader>(contents_, offset + sizeof(pe_signature));
  machine_ = header.machine;
  offset += sizeof(pe_signature) + sizeof(FileHeader);

  const auto magic = read_at<uint16_t>(contents_, offset);
  if (magic != pe32_magic && magic != pe32_plus_magic) fail_bad_image(not_pe);
  is_64_bit_ = magic == pe32_plus_magic;
  const uint64_t directories = offset + (is_64_bit_ ? 112 : 96);

  offset += header.optional_header_size;
  for (uint32_t i = 0; i < header.section_count; ++i) {
    const auto section = read_at<SectionHeader>(contents_, offset + i * sizeof(SectionHeader));
    sections_.push_back({section.address, slice(contents_, section.offset_in_file, section.size_in_file)});
  }

  if (read_at<uint32_t>(contents_, directories - sizeof(uint32_t)) <= runtime_directory_index) return {};
  debug_ = read_at<Directory>(contents_, directories + debug_directory_index * sizeof(Directory));
  return read_at<Directory>(contents_, directories + runtime_directory_index * sizeof(Directory));
}

void PeFile::parse_runtime_header(Directory directory) {
  if (directory.address == 0) fail_bad_image("the file is not a .NET assembly: it is a native PE image");
  ByteReader reader(at(directory.address));
  reader.take(8);  // The header's size and version.
  const auto metadata = reader.read<Directory>();
  runtime_flags_ = reader.read<uint32_t>();
  entry_point_ = reader.read<Token>();
  resources_ = reader.read<Directory>();
  if ((runtime_flags_ & native_entry_point_flag) != 0) fail_bad_image("the assembly has a native entry point");
  metadata_ = at(metadata.address, metadata.size);
}

}  // namespace hunch::vm
