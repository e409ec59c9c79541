#include "runtime/inspection/children.h"

#include <algorithm>

#include "base/text.h"
#include "runtime/inspection/conversions.h"
#include "runtime/inspection/display.h"
#include "runtime/inspection/members.h"
#include "vm/loader/class_library.h"
#include "vm/loader/module.h"
#include "vm/objects/allocation.h"
#include "vm/types/field.h"
#include "vm/types/method.h"
#include "vm/types/type.h"
#include "vm/types/type_definition.h"

namespace hunch::runtime::inspection {
namespace {

using enum View::Kind;

enum class Browsable : int32_t { Never = 0, Collapsed = 2, RootHidden = 3 };

Browsable browsable_state(const Member& member) {
  std::optional<vm::ByteReader> arguments =
      diagnostic_attribute(member.owner, member.token, "DebuggerBrowsableAttribute");
  return arguments ? arguments->read<Browsable>() : Browsable::Collapsed;
}

std::string extended(const std::string& expression, std::string_view access) {
  return expression.empty() ? "" : expression + std::string(access);
}

// "Space.Outer+Inner`1, Assembly".
vm::Type* find_serialized_type(vm::Type* user, std::string_view name) {
  name = take_until(name, ',');
  const vm::QualifiedName outermost = vm::split_type_name(take_until(name, '+'));
  vm::Type* type = user->module()->find_type(outermost);
  if (type == nullptr) type = find_type(user->world(), user, outermost.namespace_name, outermost.name);
  while (type != nullptr && !name.empty()) type = vm::find_nested_type(type, {{}, take_until(name, '+')});
  return type;
}

std::optional<Value> make_proxy(Workspace& workspace, const Value& value) {
  for (vm::Type* owner : lineage_of(value.type)) {
    std::optional<vm::ByteReader> arguments = diagnostic_attribute(owner, owner->token(), "DebuggerTypeProxyAttribute");
    if (!arguments) continue;
    vm::Type* type = find_serialized_type(owner, arguments->attribute_text().value_or(""));
    if (type != nullptr && type->is_generic_definition())
      type = type->instantiation().size() == owner->instantiation().size() ? type->instantiate(owner->instantiation())
                                                                           : nullptr;
    if (type == nullptr || !type->is_reference_type() || type->is_abstract()) return std::nullopt;
    std::vector<vm::Method*> constructors = methods_named(type, ".ctor");
    std::erase_if(constructors, [&](const vm::Method* method) { return method->owner() != type; });
    std::optional<Overload> chosen = choose_overload(workspace, constructors, {&value, 1});
    if (!chosen) return std::nullopt;
    const Value proxy = workspace.reference(type, vm::new_object(type));
    chosen->arguments.insert(chosen->arguments.begin(), proxy);
    workspace.call(chosen->method, chosen->arguments, Workspace::Demand::Implicit);
    return proxy;
  }
  return std::nullopt;
}

bool is_list(vm::Type* type) {
  return std::ranges::any_of(type->interfaces(), [](const vm::Type* implemented) {
    return implemented->definition()->is(vm::CoreType::IList) ||
           implemented->definition()->is(vm::CoreType::IReadOnlyList);
  });
}

std::string index_text(const Value& sequence, uint32_t position) {
  std::string indices;
  for (uint32_t dimension = sequence.type->is_array() ? sequence.type->rank() : 1; dimension-- > 0;) {
    const auto [first, count] = Workspace::bounds(sequence, dimension);
    indices.insert(0, fmt::format("{}{}", dimension == 0 ? "" : ", ", first + position % count));
    position /= count;
  }
  return '[' + indices + ']';
}

class Lister {
 public:
  Lister(Workspace& workspace, const View& view)
      : workspace_(workspace), view_(view), value_(workspace.exact(view.value)) {}

  std::vector<Child> list(std::optional<uint32_t> count) {
    if (!has_children(value_)) return {};
    if (view_.kind == Usual && element_count(value_)) {
      add_elements(value_, view_.expression, count, false);
    } else if (view_.kind != Usual || !add_through_proxy()) {
      add_members();
    }
    return std::move(children_);
  }

 private:
  void add_view(std::string name, View::Kind kind, uint32_t first_element = 0) {
    children_.push_back({.name = std::move(name), .view = View{value_, view_.expression, kind, first_element}});
  }

  void add_elements(const Value& sequence, const std::string& expression, std::optional<uint32_t> count,
                    bool are_copies) {
    const uint32_t length = Workspace::length(sequence);
    const uint32_t end = std::min<uint64_t>(length, uint64_t{view_.first_element} + count.value_or(elements_per_view));
    for (uint32_t position = view_.first_element; position < end; position++) {
      Value element = workspace_.element(sequence, position);
      element.is_variable &= !are_copies;
      const std::string index = index_text(sequence, position);
      const std::string name = display_name(workspace_, element);
      children_.push_back({name.empty() ? index : name, name.empty() ? extended(expression, index) : "", element});
    }
    if (!count && end < length) add_view("More", Usual, end);
  }

  // A proxy's own members are out of an expression's reach.
  void add_member(const Value& owner, const Member& member, bool is_of_proxy) {
    const Browsable state = browsable_state(member);
    if (state == Browsable::Never) return;
    const std::string expression = is_of_proxy ? "" : extended(view_.expression, '.' + std::string(member.name));
    const Place place = place_of(workspace_, owner, member);
    if (state == Browsable::RootHidden && view_.kind == Usual) {
      const Value inner = workspace_.exact(workspace_.read(place, Workspace::Demand::Implicit));
      if (inner.is_null()) return;
      if (element_count(inner))
        return add_elements(inner, is_of_proxy && is_list(value_.type) ? view_.expression : expression, {},
                            is_of_proxy);
    }
    if (view_.first_element == 0) children_.push_back({std::string(member.name), expression, place});
  }

  bool add_through_proxy() try {
    std::optional<Value> proxy;
    explaining_failures([&] {
      proxy = make_proxy(workspace_, value_);
      if (!proxy) return;
      for (const Member& member : shown_members(proxy->type)) {
        if (member.is_public() && !member.is_static()) add_member(*proxy, member, true);
      }
    });
    if (proxy && view_.first_element == 0) add_view("Raw View", Raw);
    return proxy.has_value();
  } catch (const Error&) {
    children_.clear();  // A collection that is being changed may well throw.
    return false;
  }

  // An override stands for what it overrides.
  static std::vector<Member> shown_members(vm::Type* type) {
    std::vector<Member> shown;
    for (vm::Type* owner : lineage_of(type)) {
      for (const Member& member : members_of(owner)) {
        const bool is_readable = member.field != nullptr || (member.getter != nullptr && !member.is_indexer());
        if (is_readable && std::ranges::count(shown, member.name, &Member::name) == 0) shown.push_back(member);
      }
    }
    return shown;
  }

  static View::Kind group_of(const Member& member) {
    if (member.is_static()) return Static;
    const bool is_plumbing = vm::is_of_class_library(*member.owner->module()) || member.name == "EqualityContract";
    return is_plumbing && !member.is_public() ? NonPublic : Usual;
  }

  void add_members() {
    const View::Kind wanted = view_.kind == Raw ? Usual : view_.kind;
    const std::vector<Member> members = shown_members(value_.type);
    for (const Member& member : members) {
      if (group_of(member) == wanted) add_member(value_, member, false);
    }
    if (wanted != Usual || view_.first_element != 0) return;
    if (std::ranges::count(members, Static, group_of) != 0) add_view("Static members", Static);
    if (std::ranges::count(members, NonPublic, group_of) != 0) add_view("Non-Public members", NonPublic);
  }

  Workspace& workspace_;
  const View& view_;
  const Value value_;
  std::vector<Child> children_;
};

}  // namespace

std::optional<uint32_t> element_count(const Value& exact) {
  if (exact.is_null() || (!exact.type->is_array() && !is_span(exact.type))) return std::nullopt;
  return Workspace::length(exact);
}

bool has_children(const Value& exact) {
  if (exact.is_null()) return false;
  vm::Type* type = exact.type;
  return element_count(exact) != 0U && !type->underlying_type()->is_primitive() && !type->is_string() &&
         !type->is_void() && !type->is_type_desc() && !is_decimal(type) && !type->is(vm::CoreType::Object);
}

std::vector<Child> children_of(Workspace& workspace, const View& view, std::optional<uint32_t> count) {
  return Lister(workspace, view).list(count);
}

}  // namespace hunch::runtime::inspection
