#include "base/os_own_file.h"

#include <dlfcn.h>
#include <elf.h>
#include <sys/auxv.h>

#include <algorithm>

#include "base/bits.h"

// The linker's names for the start of the file and the end of its code.
extern "C" [[gnu::visibility("hidden")]] const uint8_t own_header[] asm("__ehdr_start");
extern "C" [[gnu::visibility("hidden")]] const uint8_t own_code_end[] asm("_etext");

namespace hunch::os {
namespace {

std::span<const Elf64_Phdr> segments() {
  const auto* header = reinterpret_cast<const Elf64_Ehdr*>(own_header);
  return {reinterpret_cast<const Elf64_Phdr*>(own_header + header->e_phoff), header->e_phnum};
}

// The first segment that is loaded starts with the header.
const uint8_t* start_of(const Elf64_Phdr& segment) {
  return own_header + (segment.p_vaddr - std::ranges::find(segments(), PT_LOAD, &Elf64_Phdr::p_type)->p_vaddr);
}

}  // namespace

std::span<const uint8_t> own_file() {
  const uint8_t* end = own_header;
  for (const Elf64_Phdr& segment : segments()) {
    if (segment.p_type == PT_LOAD) end = start_of(segment) + segment.p_memsz;
  }
  return {own_header, end};
}

bool is_in_own_code(uintptr_t address) {
  return address >= reinterpret_cast<uintptr_t>(own_header) && address < reinterpret_cast<uintptr_t>(own_code_end);
}

bool is_own_file_the_program() { return is_in_own_code(getauxval(AT_ENTRY)); }

std::span<const uint8_t> own_build_id() {
  for (const Elf64_Phdr& segment : segments()) {
    if (segment.p_type != PT_NOTE) continue;
    for (size_t offset = 0; offset < segment.p_memsz;) {
      const auto* note = reinterpret_cast<const Elf64_Nhdr*>(start_of(segment) + offset);
      const size_t contents = align_up(offset + sizeof *note + note->n_namesz, segment.p_align);
      if (note->n_type == NT_GNU_BUILD_ID) return {start_of(segment) + contents, note->n_descsz};
      offset = align_up(contents + note->n_descsz, segment.p_align);
    }
  }
  return {};
}

ImageOffset find_image(uintptr_t address) {
  Dl_info image{};
  if (dladdr(reinterpret_cast<void*>(address), &image) == 0) return {"?", address};
  const std::string_view path = image.dli_fname;
  return {path.substr(path.rfind('/') + 1), address - reinterpret_cast<uintptr_t>(image.dli_fbase),
          image.dli_sname != nullptr ? image.dli_sname : ""};
}

}  // namespace hunch::os
