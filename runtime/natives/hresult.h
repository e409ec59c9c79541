#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace hunch::runtime {

// The full name of the CoreLib exception that stands for a failing HRESULT.
std::string_view exception_class_for(uint32_t error);

// The message for one that is not its exception's own. `class_message` is that exception's default, or empty.
std::string describe_hresult(uint32_t error, std::string_view class_message);

}  // namespace hunch::runtime
