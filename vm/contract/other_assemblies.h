#pragma once

#include <string_view>

// The few types outside CoreLib that the runtime recognises. It never loads one, so trimming need keep none.
// `Contract.*` holds them against the installed library.
namespace hunch::vm::contract {

struct OtherType {
  std::string_view assembly;
  std::string_view namespace_name;
  std::string_view name;
};

// The statics of its assembly lead to tables of the next class, whose keys are the types that it has described.
inline constexpr OtherType type_descriptor{"System.ComponentModel.TypeConverter", "System.ComponentModel",
                                           "TypeDescriptor"};
inline constexpr OtherType concurrent_dictionary{"System.Collections.Concurrent", "System.Collections.Concurrent",
                                                 "ConcurrentDictionary`2"};

inline constexpr OtherType other_types[] = {type_descriptor, concurrent_dictionary};

}  // namespace hunch::vm::contract
