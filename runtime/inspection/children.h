#pragma once

#include "runtime/inspection/workspace.h"

// What a debugger shows beneath a value. It honours DebuggerTypeProxy and DebuggerBrowsable.
namespace hunch::runtime::inspection {

// One way of looking into a value.
struct View {
  enum class Kind : uint8_t { Usual, Raw, NonPublic, Static };

  Value value;
  std::string expression;  // That yields the value, or empty if none does.
  Kind kind = Kind::Usual;
  uint32_t first_element = 0;
};

// A member or an element, a further view of the same value, or neither if it is only a notice.
struct Child {
  std::string name;
  std::string expression;
  std::optional<Place> place;
  std::optional<View> view;
};

// The children end in a view of the rest, if there are more elements than this.
constexpr uint32_t elements_per_view = 1000;

bool has_children(const Value& exact);

// Nothing unless it is an array or a span.
std::optional<uint32_t> element_count(const Value& exact);

// With a `count`, they are just so many elements of an array or a span.
std::vector<Child> children_of(Workspace& workspace, const View& view, std::optional<uint32_t> count = std::nullopt);

}  // namespace hunch::runtime::inspection
