#pragma once

#include <chrono>
#include <cstddef>

namespace hunch::runtime::tuning {

// Code is copied out of an image, so its pages are given back whenever this much more has been read.
constexpr size_t resident_image_in_bytes = 2 << 20;

// A smaller file is hashed in a few microseconds, so nothing rests on its stamp.
constexpr size_t least_stamped_file_in_bytes = 32 << 10;

// Until the kernel's clock has ticked, another change would leave a file's time as it is.
constexpr std::chrono::milliseconds least_stamp_age{20};

}  // namespace hunch::runtime::tuning
