#include "runtime/inspection/evaluate.h"

#include <algorithm>
#include <ranges>

#include "runtime/inspection/conversions.h"
#include "runtime/inspection/members.h"
#include "runtime/inspection/operators.h"
#include "vm/objects/allocation.h"
#include "vm/objects/reflection_objects.h"
#include "vm/types/casting.h"
#include "vm/types/method.h"
#include "vm/types/type.h"
#include "vm/types/type_definition.h"

namespace hunch::runtime::inspection {
namespace {

using Kind = Expression::Kind;

// A dotted name is a place, a type or a namespace, and only its end tells which.
struct Meaning {
  std::optional<Place> place;
  vm::Type* type = nullptr;
  std::string space;
};

struct NullInChain {};

class Evaluator {
 public:
  Evaluator(Workspace& workspace, const Scope& scope, Workspace::Demand demand)
      : workspace_(workspace), scope_(scope), demand_(demand) {}

  Value value_of(const Expression& expression) {
    const std::vector<Expression>& operands = expression.operands;
    switch (expression.kind) {
      case Kind::Literal: return value_of_literal(workspace_, expression.token);
      case Kind::Call: return call(operands[0], arguments_of(expression));
      case Kind::New: return construct(type_of(operands[0]), arguments_of(expression));
      case Kind::Cast: return cast(workspace_, value_of(operands[1]), type_of(operands[0]));
      case Kind::Unary: return apply(workspace_, expression.token.spelling, value_of(operands[0]));
      case Kind::Binary: return binary(expression.token.spelling, operands[0], operands[1]);
      case Kind::Conditional: return value_of(operands[holds(operands[0]) ? 1 : 2]);
      case Kind::Chain: return chain(operands[0]);
      case Kind::UnlessNull: {
        const Value owner = value_of(operands[0]);
        if (owner.is_null()) throw NullInChain{};
        return workspace_.exact(owner);
      }
      case Kind::Assignment: {
        const Place place = place_of(operands[0]);
        assign(workspace_, place, value_of(operands[1]));
        return workspace_.read(place, demand_);
      }
      default: return workspace_.read(place_of(expression), demand_);
    }
  }

 private:
  bool holds(const Expression& condition) { return is_true(workspace_, value_of(condition)); }
  Value truth(bool value) { return workspace_.make(vm::CoreType::Boolean, value); }

  Value chain(const Expression& accesses) try { return value_of(accesses); } catch (NullInChain) {
    return {};
  }

  // `typeof(T)` parses as a call.
  std::vector<Value> arguments_of(const Expression& expression) {
    std::vector<Value> arguments;
    for (const Expression& argument : expression.operands | std::views::drop(1))
      arguments.push_back(expression.operands[0].token.spelling == "typeof" ? type_object(argument)
                                                                            : value_of(argument));
    return arguments;
  }

  Value type_object(const Expression& spelled) {
    vm::Type* type = type_of(spelled);
    return workspace_.reference(workspace_.core(vm::CoreType::Type), vm::runtime_type_object(type));
  }

  [[noreturn]] void refuse_unknown(const Meaning& meaning) const {
    if (meaning.type != nullptr) refuse("'{}' is a type, and a value is needed here", name_of(meaning.type));
    refuse("the name '{}' does not exist here{}{}", meaning.space.substr(0, meaning.space.find('.')),
           scope_.lack.empty() ? "" : ": ", scope_.lack);
  }

  Place place_of(const Expression& expression) {
    const Meaning meaning = meaning_of(expression);
    if (!meaning.place) refuse_unknown(meaning);
    return *meaning.place;
  }

  vm::Type* type_of(const Expression& expression) {
    if (expression.kind == Kind::ArrayType) return type_of(expression.operands[0])->vector_type();
    vm::Type* type =
        expression.kind == Kind::Name ? type_named(expression.token.spelling) : meaning_of(expression).type;
    if (type == nullptr) refuse("no loaded assembly has the type '{}'", expression.token.spelling);
    return type;
  }

  vm::Type* type_named(std::string_view name) {
    if (const std::optional<vm::CoreType> keyword = type_of_keyword(name)) return workspace_.core(*keyword);
    return name == "decimal" ? decimal_type(workspace_) : find_type(workspace_.world, scope_.owner, {}, name);
  }

  std::optional<Value> variable(std::string_view name) const {
    for (const NamedValue& named : scope_.variables | std::views::reverse) {
      if (named.name == name) return named.value;
    }
    return std::nullopt;
  }

  // The owner, and then the types around it, whose static members are in scope too.
  std::vector<vm::Type*> types_in_scope() const {
    std::vector<vm::Type*> types;
    for (vm::Type* type = scope_.owner; type != nullptr; type = type->enclosing_type()) {
      if (!type->contains_generic_parameters()) types.push_back(type);
    }
    return types;
  }

  Meaning meaning_of(const Expression& expression) {
    switch (expression.kind) {
      case Kind::Name: return meaning_of_name(expression.token.spelling);
      case Kind::Member: return member_of(meaning_of(expression.operands[0]), expression.token.spelling);
      case Kind::Index: {
        const Value owner = value_of(expression.operands[0]);
        return {index(owner, arguments_of(expression))};
      }
      case Kind::ArrayType: return {.type = type_of(expression)};
      default: return {value_of(expression)};
    }
  }

  Meaning meaning_of_name(const std::string& name) {
    if (name == "null") return {Value()};
    if (name == "true" || name == "false") return {truth(name == "true")};
    if (const std::optional<Value> found = variable(name)) return {*found};
    // A variable that is out of sight may hide a member.
    if (!scope_.lack.empty()) return {.type = type_named(name), .space = name};
    for (vm::Type* type : types_in_scope()) {
      if (const std::optional<Member> member = find_member(type, name))
        return {inspection::place_of(workspace_, type == scope_.owner ? variable("this") : std::nullopt, *member)};
    }
    return {.type = type_named(name), .space = name};
  }

  // Its declared type comes first, and then its real one.
  std::vector<Value> views_of(const Value& owner) {
    if (owner.is_null() && (owner.type == nullptr || !owner.type->is_nullable()))
      refuse("System.NullReferenceException: the object is null");
    return {owner, workspace_.exact(owner)};
  }

  Meaning member_of(const Meaning& owner, const std::string& name) {
    if (owner.place) {
      const std::vector<Value> views = views_of(workspace_.read(*owner.place, demand_));
      for (const Value& view : views) {
        if (const std::optional<Member> member = find_member(view.type, name))
          return {inspection::place_of(workspace_, view, *member)};
      }
      refuse("{} has no field or property '{}'", name_of(views.back().type), name);
    }
    if (owner.type != nullptr) {
      if (const std::optional<Member> member = find_member(owner.type, name))
        return {inspection::place_of(workspace_, std::nullopt, *member)};
      if (vm::Type* nested = owner.type->is_array() ? nullptr : vm::find_nested_type(owner.type, {{}, name}))
        return {.type = nested};
    }
    vm::Type* type = owner.space.empty() ? nullptr : find_type(workspace_.world, scope_.owner, owner.space, name);
    if (type == nullptr && owner.type != nullptr) refuse("{} has no field or property '{}'", name_of(owner.type), name);
    return {.type = type, .space = owner.space + '.' + name};
  }

  Value element(const Value& sequence, std::span<const Value> indices) {
    const uint32_t rank = sequence.type->is_array() ? sequence.type->rank() : 1;
    if (indices.size() != rank) refuse("a {} takes {} indices", name_of(sequence.type), rank);
    uint64_t position = 0;
    for (uint32_t dimension = 0; dimension < rank; dimension++) {
      const auto index = convert(workspace_, indices[dimension], workspace_.core(vm::CoreType::Int64)).as<int64_t>();
      const auto [first, count] = Workspace::bounds(sequence, dimension);
      if (index < first || index - first >= count)
        refuse("System.IndexOutOfRangeException: Index was outside the bounds of the array.");
      position = position * count + (index - first);
    }
    return workspace_.element(sequence, position);
  }

  Place index(const Value& owner, std::span<const Value> indices) {
    const Value real = views_of(owner).back();
    if (real.type->is_array() || is_span(real.type)) return element(real, indices);
    std::vector<Member> indexers;
    std::vector<vm::Method*> getters;
    for (vm::Type* type : lineage_of(real.type, true)) {
      for (const Member& member : members_of(type)) {
        if (!member.is_indexer() || member.getter == nullptr || member.is_static()) continue;
        // An explicit implementation is reached through its interface, which comes later.
        if (member.name.find('.') != std::string_view::npos) continue;
        indexers.push_back(member);
        getters.push_back(member.getter);
      }
    }
    std::optional<Overload> chosen = choose_overload(workspace_, getters, indices);
    if (!chosen) refuse("{} has no indexer that takes ({})", name_of(real.type), list_types(indices));
    chosen->arguments.insert(chosen->arguments.begin(), real);
    return {chosen->method, std::ranges::find(indexers, chosen->method, &Member::getter)->setter, chosen->arguments};
  }

  static std::string list_types(std::span<const Value> values) {
    std::string list;
    for (const Value& value : values) list += (list.empty() ? "" : ", ") + name_of(value.type);
    return list;
  }

  std::optional<Value> try_to_call(std::vector<vm::Method*> candidates, const std::optional<Value>& self,
                                   std::span<const Value> arguments) {
    if (!self) std::erase_if(candidates, [](const vm::Method* method) { return !method->is_static(); });
    std::optional<Overload> chosen = choose_overload(workspace_, candidates, arguments);
    if (!chosen) return std::nullopt;
    if (self && !chosen->method->is_static()) chosen->arguments.insert(chosen->arguments.begin(), *self);
    return workspace_.call(chosen->method, chosen->arguments, demand_);
  }

  std::optional<Value> call_on(const Value& owner, std::string_view name, std::vector<Value> arguments) {
    for (const Value& view : views_of(owner)) {
      if (const std::optional<Value> result = try_to_call(methods_named(view.type, name), view, arguments))
        return result;
    }
    arguments.insert(arguments.begin(), workspace_.exact(owner));
    return try_to_call(extensions_named(workspace_.world, scope_.owner, name), std::nullopt, arguments);
  }

  Value call(const Expression& callee, const std::vector<Value>& arguments) {
    const std::string& name = callee.token.spelling;
    std::optional<Value> result;
    if (callee.kind == Kind::Name && name == "typeof" && arguments.size() == 1) return arguments[0];
    Meaning owner;
    if (callee.kind == Kind::Member) {
      owner = meaning_of(callee.operands[0]);
      if (!owner.place && owner.type == nullptr) refuse_unknown(owner);
      if (owner.place) owner.place = workspace_.read(*owner.place, demand_);
      result = owner.place ? call_on(*owner.place->value, name, arguments)
                           : try_to_call(methods_named(owner.type, name), std::nullopt, arguments);
    } else if (callee.kind == Kind::Name && !variable(name)) {
      for (vm::Type* type : types_in_scope()) {
        if (!result)
          result =
              try_to_call(methods_named(type, name), type == scope_.owner ? variable("this") : std::nullopt, arguments);
      }
    }
    if (!result) result = call_delegate(callee, owner, arguments);
    if (!result) refuse("no method '{}' takes ({}) here", name, list_types(arguments));
    return *result;
  }

  std::optional<Value> call_delegate(const Expression& callee, const Meaning& owner,
                                     const std::vector<Value>& arguments) {
    if (callee.kind == Kind::Member) {
      vm::Type* type = owner.place ? workspace_.exact(workspace_.read(*owner.place, demand_)).type : owner.type;
      if (!find_member(type, callee.token.spelling)) return std::nullopt;
    }
    const Meaning meaning = callee.kind == Kind::Member ? member_of(owner, callee.token.spelling) : meaning_of(callee);
    return meaning.place ? call_on(workspace_.read(*meaning.place, demand_), "Invoke", arguments) : std::nullopt;
  }

  Value construct(vm::Type* type, std::span<const Value> arguments) {
    if (type->is_abstract() || type->is_array() || type->is_string() || type->is_delegate() ||
        type->contains_generic_parameters())
      refuse("the debugger cannot make a {} with new", name_of(type));
    const Value made = type->is_value_type() ? workspace_.zero(type) : workspace_.reference(type, vm::new_object(type));
    std::vector<vm::Method*> constructors = methods_named(type, ".ctor");
    std::erase_if(constructors, [&](const vm::Method* method) { return method->owner() != type; });
    if (!try_to_call(constructors, made, arguments) && !(type->is_value_type() && arguments.empty()))
      refuse("no constructor of {} takes ({})", name_of(type), list_types(arguments));
    return made;
  }

  Value binary(std::string_view operation, const Expression& left, const Expression& right) {
    if (operation == "&&") return truth(holds(left) && holds(right));
    if (operation == "||") return truth(holds(left) || holds(right));
    // The right side may change what the left has read.
    const Value first = workspace_.copy(value_of(left));
    if (operation == "??") return first.is_null() ? value_of(right) : workspace_.exact(first);
    if (operation == "is" && right.token.spelling == "null") return truth(first.is_null());
    if (operation != "is" && operation != "as") return apply(workspace_, operation, first, value_of(right));
    vm::Type* type = type_of(right);
    const bool is_instance = !first.is_null() && vm::is_assignable(workspace_.exact(first).type, type);
    if (operation == "is") return truth(is_instance);
    return is_instance ? cast(workspace_, first, type) : Value();
  }

  Workspace& workspace_;
  const Scope& scope_;
  const Workspace::Demand demand_;
};

}  // namespace

Value evaluate(Workspace& workspace, const Scope& scope, const Expression& expression, Workspace::Demand demand) {
  Value value;
  explaining_failures([&] { value = Evaluator(workspace, scope, demand).value_of(expression); });
  return value;
}

}  // namespace hunch::runtime::inspection
