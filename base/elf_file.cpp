#include "base/elf_file.h"

#include <algorithm>
#include <cstring>

namespace hunch {
namespace {

// As many of them as the file has room for.
template <typename T>
std::vector<T> read_records(std::span<const uint8_t> file, uint64_t offset, uint64_t count) {
  if (offset >= file.size()) return {};
  std::vector<T> records(std::min(count, (file.size() - offset) / sizeof(T)));
  if (!records.empty()) std::memcpy(records.data(), &file[offset], records.size() * sizeof(T));
  return records;
}

std::string_view text_at(std::span<const uint8_t> file, std::span<const Elf64_Phdr> segments, uint64_t address) {
  for (const Elf64_Phdr& segment : segments) {
    const uint64_t offset = address - segment.p_vaddr + segment.p_offset;
    if (segment.p_type != PT_LOAD || address - segment.p_vaddr >= segment.p_filesz || offset >= file.size()) continue;
    const auto* text = reinterpret_cast<const char*>(&file[offset]);
    return {text, strnlen(text, file.size() - offset)};
  }
  return {};
}

}  // namespace

std::vector<Elf64_Phdr> segments_of(std::span<const uint8_t> file) {
  const std::vector<Elf64_Ehdr> header = read_records<Elf64_Ehdr>(file, 0, 1);
  if (header.empty() || std::memcmp(file.data(), ELFMAG, SELFMAG) != 0 || file[EI_CLASS] != ELFCLASS64) return {};
  return read_records<Elf64_Phdr>(file, header[0].e_phoff, header[0].e_phnum);
}

std::vector<std::string_view> libraries_needed_by(std::span<const uint8_t> file) {
  const std::vector<Elf64_Phdr> segments = segments_of(file);
  const auto dynamic = std::ranges::find(segments, PT_DYNAMIC, &Elf64_Phdr::p_type);
  if (dynamic == segments.end()) return {};
  const auto entries = read_records<Elf64_Dyn>(file, dynamic->p_offset, dynamic->p_filesz / sizeof(Elf64_Dyn));
  const auto texts = std::ranges::find(entries, DT_STRTAB, &Elf64_Dyn::d_tag);
  if (texts == entries.end()) return {};
  std::vector<std::string_view> names;
  for (const Elf64_Dyn& entry : entries) {
    if (entry.d_tag == DT_NEEDED) names.push_back(text_at(file, segments, texts->d_un.d_ptr + entry.d_un.d_val));
  }
  return names;
}

}  // namespace hunch
