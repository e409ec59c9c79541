#pragma once

#include <bitset>
#include <string_view>

namespace hunch::vm {
class Method;
}

// A suppression names one of the warnings that Microsoft's trimmer numbers from IL2000. It silences one of ours only if
// that trimmer could have given that number for the same hazard.
namespace hunch::pack {

using WarningNumbers = std::bitset<200>;

// What needs members of a type that is not known, in the order of the numbers.
enum class Sink : uint8_t { Parameter, Result, Field, Receiver, TypeParameter };

WarningNumbers numbers_of_unknown_type(Sink sink);
WarningNumbers numbers_of_unsafe_call(vm::Method* callee);
WarningNumbers numbers_of_annotated_delegate();

// Of a check's ID, such as "IL2026" or "IL2026:Its title". None for any other.
WarningNumbers numbers_in(std::string_view check);

}  // namespace hunch::pack
