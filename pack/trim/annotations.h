#pragma once

#include <map>
#include <optional>
#include <unordered_map>
#include <vector>

#include "pack/trim/hazards.h"
#include "pack/trim/row.h"

namespace hunch::pack {

// Which members of a type reflection will look for: a DynamicallyAccessedMemberTypes.
using Members = uint32_t;

namespace members {
constexpr Members default_constructor = 0x1;
constexpr Members public_constructors = 0x2;
constexpr Members other_constructors = 0x4;
constexpr Members public_methods = 0x8;
constexpr Members other_methods = 0x10;
constexpr Members public_fields = 0x20;
constexpr Members other_fields = 0x40;
constexpr Members public_nested_types = 0x80;
constexpr Members other_nested_types = 0x100;
constexpr Members public_properties = 0x200;
constexpr Members other_properties = 0x400;
constexpr Members public_events = 0x800;
constexpr Members other_events = 0x1000;
constexpr Members interfaces = 0x2000;
constexpr Members also_of_base_classes = 0x3FC000;  // Any of these bits.
constexpr Members all = ~0U;
constexpr Members all_but_nested_types = all & ~(public_nested_types | other_nested_types);

constexpr Members only_public = default_constructor | public_constructors | public_methods | public_fields |
                                public_nested_types | public_properties | public_events;
constexpr Members only_others =
    other_constructors | other_methods | other_fields | other_nested_types | other_properties | other_events;
}  // namespace members

// What libraries say about their use of reflection, with the attributes of System.Diagnostics.CodeAnalysis.
class Annotations {
 public:
  struct OfMethod {
    std::vector<Members> arguments;  // `this` first, if it has one.
    Members result = 0;
    std::optional<std::string_view> why_unsafe;  // The message of RequiresUnreferencedCode.
  };

  const OfMethod& of(vm::Method* method);
  Members of(vm::Field* field);

  // Of a type, a generic parameter, a parameter or a property itself.
  static Members of(Row row);

  // Whether the author of a method has taken on such a warning, there or in the method that it was generated from.
  bool silences(vm::Method* method, WarningNumbers numbers);

  // Whether an override asks no more of its callers than the method that they call, and promises them no less.
  bool agree(vm::Method* implementation, vm::Method* declaration);

  // The property or event that a method is an accessor of. Its token is 0 if there is none.
  Row owner_of_accessor(Row method);

 private:
  OfMethod read(vm::Method* method);

  std::map<Row, OfMethod> methods_;
  std::unordered_map<vm::Module*, std::unordered_map<vm::Token, vm::Token>> accessors_;
};

// A type's properties or its events.
vm::TokenRange properties_of(Row type);
vm::TokenRange events_of(Row type);
std::vector<Row> accessors_of(Row property_or_event);

}  // namespace hunch::pack
