#pragma once

#include <span>

#include "runtime/diagnostics/frozen_threads.h"

namespace hunch::runtime {

struct AddressRange {
  uintptr_t start;
  uintptr_t end;
};

struct CoreContents {
  bool has_mapped_files;                   // Otherwise a debugger reads what is unchanged from the files themselves.
  std::span<const AddressRange> left_out;  // Each is made of whole mappings.
};

// Writes an ELF core of this process, whose first thread got `signal`. Memory that was never touched is left out.
// Returns false, with errno set, if it could not. Safe in a signal handler.
bool write_core_file(int file, std::span<const FrozenThread> threads, int signal, const CoreContents& contents);

}  // namespace hunch::runtime
