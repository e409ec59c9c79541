#pragma once

#include <chrono>
#include <cstddef>

namespace hunch::runtime::tuning {

// A writer reserves this much, since growing would leave resident copies behind, and untouched memory costs nothing.
constexpr size_t reserved_links = 200'000;
constexpr size_t reserved_tables_in_bytes = 2 << 20;

// Hello world, on any kind of console, calls fewer.
constexpr size_t records_in_first_index = 1024;

// A smaller method of the class library is likely to be inlined, and so needs a profile from the program itself. It
// gets one soonest in tier 0.
constexpr size_t least_optimized_library_il_in_bytes = 48;

// A smaller file is hashed in a few microseconds, so nothing rests on its stamp.
constexpr size_t least_stamped_file_in_bytes = 32 << 10;

// Until the kernel's clock has ticked, another change would leave a file's time as it is. Some file systems round it.
constexpr std::chrono::milliseconds least_stamp_age{20};
constexpr std::chrono::milliseconds least_rounded_stamp_age{3000};

}  // namespace hunch::runtime::tuning
