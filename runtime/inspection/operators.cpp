#include "runtime/inspection/operators.h"

#include <algorithm>
#include <charconv>

#include "runtime/inspection/conversions.h"
#include "runtime/inspection/members.h"
#include "runtime/inspection/number.h"
#include "vm/loader/world.h"
#include "vm/types/method.h"
#include "vm/types/type.h"

namespace hunch::runtime::inspection {
namespace {

using enum vm::ElementType;

struct OperatorName {
  std::string_view symbol;
  size_t operand_count;
  std::string_view method;
};

constexpr OperatorName operator_names[] = {
    {"-", 1, "op_UnaryNegation"}, {"+", 1, "op_UnaryPlus"},
    {"!", 1, "op_LogicalNot"},    {"~", 1, "op_OnesComplement"},
    {"+", 2, "op_Addition"},      {"-", 2, "op_Subtraction"},
    {"*", 2, "op_Multiply"},      {"/", 2, "op_Division"},
    {"%", 2, "op_Modulus"},       {"&", 2, "op_BitwiseAnd"},
    {"|", 2, "op_BitwiseOr"},     {"^", 2, "op_ExclusiveOr"},
    {"<<", 2, "op_LeftShift"},    {">>", 2, "op_RightShift"},
    {"==", 2, "op_Equality"},     {"!=", 2, "op_Inequality"},
    {"<", 2, "op_LessThan"},      {"<=", 2, "op_LessThanOrEqual"},
    {">", 2, "op_GreaterThan"},   {">=", 2, "op_GreaterThanOrEqual"},
};

Value truth(Workspace& workspace, bool value) { return workspace.make(vm::CoreType::Boolean, value); }
bool is_bool(const Value& value) { return value.type != nullptr && value.type->is(vm::CoreType::Boolean); }
bool is_string(const Value& value) { return value.type != nullptr && value.type->is_string(); }

template <typename T, typename... Base>
T parse(std::string_view digits, const Token& literal, Base... base) {
  T value{};
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value, base...);
  if (error != std::errc() || end != digits.end()) refuse("'{}' is not a number that C# has", literal.spelling);
  return value;
}

Value decimal_literal(Workspace& workspace, std::string digits, const Token& literal) {
  const size_t point = digits.find('.');
  const size_t scale = point == std::string::npos ? 0 : digits.size() - point - 1;
  std::erase(digits, '.');
  constexpr size_t largest_scale = 28;
  if (scale > largest_scale) refuse("'{}' has too many digits", literal.spelling);
  const Value value = workspace.zero(decimal_type(workspace));
  const uint64_t words[] = {scale << 16, parse<uint64_t>(digits, literal)};  // As in OLE's DECIMAL.
  std::memcpy(value.address(), words, sizeof words);
  return value;
}

Value number_literal(Workspace& workspace, const Token& literal) {
  std::string_view digits = literal.spelling;
  const int base = digits.starts_with("0x") ? 16 : digits.starts_with("0b") ? 2 : 10;
  if (base != 10) digits.remove_prefix(2);
  const std::string_view suffix = digits.substr(digits.find_last_not_of(base == 10 ? "ulfdm" : "ul") + 1);
  digits.remove_suffix(suffix.size());
  if (suffix == "m") return decimal_literal(workspace, std::string(digits), literal);
  if (suffix == "f") return workspace.make(vm::CoreType::Single, parse<float>(digits, literal));
  if (suffix == "d" || (base == 10 && digits.find_first_of(".e") != std::string_view::npos))
    return workspace.make(vm::CoreType::Double, parse<double>(digits, literal));
  const Number number{U8, parse<uint64_t>(digits, literal, base)};
  const auto has = [&](char letter) { return suffix.find(letter) != std::string_view::npos; };
  for (const vm::ElementType type : {I4, U4, I8}) {
    const bool is_allowed = (type == U4 || !has('u')) && (type == I8 || !has('l'));
    if (is_allowed && number.as(type).whole == number.whole) return number.as(type).to_value(workspace);
  }
  return number.to_value(workspace);
}

std::optional<Value> apply_defined(Workspace& workspace, std::string_view operation, std::span<const Value> operands) {
  std::vector<vm::Method*> candidates;
  for (const auto& [symbol, operand_count, method] : operator_names) {
    for (const Value& operand : operands) {
      if (symbol != operation || operand_count != operands.size() || operand.type == nullptr) continue;
      std::ranges::copy_if(methods_named(operand.type, method), std::back_inserter(candidates),
                           [](const vm::Method* found) { return !found->owner()->is_interface(); });
    }
  }
  const std::optional<Overload> chosen = choose_overload(workspace, candidates, operands);
  if (!chosen) return std::nullopt;
  return workspace.call(chosen->method, chosen->arguments, Workspace::Demand::Explicit);
}

std::optional<Value> apply_to_numbers(Workspace& workspace, std::string_view operation, const Value& left,
                                      const Value& right) {
  if (is_bool(left) && is_bool(right)) {
    const bool a = left.as<bool>();
    const bool b = right.as<bool>();
    if (operation == "&") return truth(workspace, a && b);
    if (operation == "|") return truth(workspace, a || b);
    if (operation == "^" || operation == "!=" || operation == "==")
      return truth(workspace, (a == b) == (operation == "=="));
  }
  const std::optional<Number> a = Number::of(left);
  const std::optional<Number> b = Number::of(right);
  if (!a || !b) return std::nullopt;
  if (const std::optional<bool> answer = compare(operation, *a, *b)) return truth(workspace, *answer);
  const std::optional<Number> result = compute(operation, *a, *b);
  if (!result) return std::nullopt;
  vm::Type* named = left.type->is_enum() ? left.type : right.type->is_enum() ? right.type : nullptr;
  if (named == nullptr || (operation == "-" && left.type == right.type)) return result->to_value(workspace);
  return result->as(named->underlying_element_type()).to_value(workspace, named);
}

// Only a Nullable and a boxed number lose their wrapping, since other operators go by the declared type.
Value unwrapped(Workspace& workspace, const Value& value) {
  if (value.is_null()) return value;
  const Value real = workspace.exact(value);
  return real.type->is_value_type() || real.type->is_string() ? real : value;
}

}  // namespace

vm::Type* decimal_type(Workspace& workspace) { return workspace.world.find_core_type("System", "Decimal"); }

Value value_of_literal(Workspace& workspace, const Token& literal) {
  if (literal.kind == Token::Kind::Number) return number_literal(workspace, literal);
  if (literal.kind == Token::Kind::Text) return workspace.text(literal.characters);
  if (literal.characters.size() != 1) refuse("a character literal must have one character");
  return workspace.make(vm::CoreType::Char, literal.characters[0]);
}

bool is_true(Workspace& workspace, const Value& value) {
  const Value real = workspace.exact(value);
  if (!is_bool(real)) refuse("a condition must be a bool, and this is a {}", name_of(real.type));
  return real.as<bool>();
}

std::u16string to_text(Workspace& workspace, const Value& value, Workspace::Demand demand) {
  if (value.is_null()) return {};
  Value text = workspace.exact(value);
  if (!text.type->is_string()) {
    const std::vector<vm::Method*> candidates = methods_named(text.type, "ToString");
    const std::optional<Overload> chosen = choose_overload(workspace, candidates, {});
    if (!chosen || !chosen->method->signature().return_type->is_string())
      refuse("a {} has no text", name_of(text.type));
    std::vector<Value> arguments = chosen->arguments;
    if (!chosen->method->is_static()) arguments.insert(arguments.begin(), text);
    text = workspace.call(chosen->method, arguments, demand);
  }
  return text.is_null() ? u"" : std::u16string(static_cast<vm::String*>(text.object())->view());
}

Value apply(Workspace& workspace, std::string_view operation, const Value& operand) {
  const Value value = unwrapped(workspace, operand);
  if (value.type != nullptr && value.type->is_nullable()) return value;
  if (operation == "!" && is_bool(value)) return truth(workspace, !value.as<bool>());
  if (const std::optional<Number> number = Number::of(value)) {
    if (const std::optional<Number> result = compute(operation, *number))
      return value.type->is_enum() ? result->as(number->type).to_value(workspace, value.type)
                                   : result->to_value(workspace);
  } else if (const std::optional<Value> result = apply_defined(workspace, operation, {&value, 1})) {
    return *result;
  }
  refuse("'{}' does not apply to a {}", operation, name_of(value.type));
}

Value apply(Workspace& workspace, std::string_view operation, const Value& left, const Value& right) {
  const Value operands[] = {unwrapped(workspace, left), unwrapped(workspace, right)};
  const auto& [a, b] = operands;
  const bool is_equality = operation == "==" || operation == "!=";
  const auto equality = [&](bool are_equal) { return truth(workspace, are_equal == (operation == "==")); };
  if (operation == "+" && (is_string(a) || is_string(b))) {
    const std::u16string start = to_text(workspace, a, Workspace::Demand::Explicit);
    return workspace.text(start + to_text(workspace, b, Workspace::Demand::Explicit));
  }
  if (is_equality && (a.is_null() || b.is_null())) return equality(a.is_null() == b.is_null());
  if ((a.type != nullptr && a.type->is_nullable()) || (b.type != nullptr && b.type->is_nullable()))
    return compare(operation, {I4}, {I4}) ? truth(workspace, false) : Value();
  if (const std::optional<Value> result = apply_to_numbers(workspace, operation, a, b)) return *result;
  if (const std::optional<Value> result = apply_defined(workspace, operation, operands)) return *result;
  if (is_equality && a.type->is_reference_type() && b.type->is_reference_type())
    return equality(a.object() == b.object());
  refuse("'{}' does not apply to a {} and a {}", operation, name_of(a.type), name_of(b.type));
}

}  // namespace hunch::runtime::inspection
