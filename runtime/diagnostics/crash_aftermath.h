#pragma once

#include <optional>

#include "runtime/hosting/diagnostic_settings.h"

namespace hunch::gc {
class Heap;
}

namespace hunch::runtime {

// From now on, a fault or an abort that ends the process first removes the diagnostics socket and writes any core file
// that `dump` asks for. If Hunch has reported the crash, it then prints the stack of every thread.
void prepare_for_crash(const std::optional<DumpSettings>& dump, const gc::Heap& heap);

}  // namespace hunch::runtime
