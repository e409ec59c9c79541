#pragma once

#include <cstdint>
#include <string_view>

namespace hunch::runtime {

// The full name of the CoreLib exception that stands for a failing HRESULT. It has a default constructor.
std::string_view exception_class_for(uint32_t error);

}  // namespace hunch::runtime
