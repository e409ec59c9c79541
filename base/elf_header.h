#pragma once

#include <elf.h>

#include "base/architecture.h"

namespace hunch {

// Of a file for this processor, with no sections or segments yet.
inline Elf64_Ehdr elf_header(uint16_t type) {
  return {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
          .e_type = type,
          .e_machine = os::elf_machine,
          .e_version = EV_CURRENT,
          .e_ehsize = sizeof(Elf64_Ehdr),
          .e_phentsize = sizeof(Elf64_Phdr),
          .e_shentsize = sizeof(Elf64_Shdr)};
}

}  // namespace hunch
