#include "runtime/inspection/number.h"

#include <algorithm>
#include <cmath>
#include <compare>

#include "vm/loader/world.h"
#include "vm/types/type.h"
#include "vm/types/type_definition.h"

namespace hunch::runtime::inspection {
namespace {

using enum vm::ElementType;
using Whole = Number::Whole;

bool is_real(vm::ElementType type) { return type == R4 || type == R8; }
bool is_signed(vm::ElementType type) { return type == I1 || type == I2 || type == I4 || type == I8 || type == I; }
unsigned bits_of(vm::ElementType type) { return 8 * vm::find_primitive(type)->size; }
Whole least(vm::ElementType type) { return is_signed(type) ? -(Whole{1} << (bits_of(type) - 1)) : 0; }
Whole most(vm::ElementType type) { return least(type) + (Whole{1} << bits_of(type)) - 1; }

Number wrapped(vm::ElementType type, Whole whole) {
  return {type, ((whole - least(type)) & (most(type) - least(type))) + least(type)};
}

Number rounded(vm::ElementType type, double real) { return {type, 0, type == R4 ? static_cast<float>(real) : real}; }

vm::ElementType promoted(vm::ElementType type) { return bits_of(type) < 32 ? I4 : type; }

// As if an operand that is not negative were a constant, which is what it usually is where this matters.
vm::ElementType common_type(const Number& left, const Number& right) {
  const auto either = [&](vm::ElementType type) { return left.type == type || right.type == type; };
  for (const vm::ElementType type : {R8, R4, U8, I8, U, I}) {
    if (either(type)) return type;
  }
  if (!either(U4)) return I4;
  return left.whole < 0 || right.whole < 0 ? I8 : U4;
}

std::optional<Number> compute_real(char operation, vm::ElementType type, double left, double right) {
  switch (operation) {
    case '+': return rounded(type, left + right);
    case '-': return rounded(type, left - right);
    case '*': return rounded(type, left * right);
    case '/': return rounded(type, left / right);
    case '%': return rounded(type, std::fmod(left, right));
    default: return std::nullopt;
  }
}

std::optional<Number> compute_whole(char operation, vm::ElementType type, Whole left, Whole right) {
  if ((operation == '/' || operation == '%') && right == 0)
    refuse("System.DivideByZeroException: Attempted to divide by zero.");
  switch (operation) {
    case '+': return wrapped(type, left + right);
    case '-': return wrapped(type, left - right);
    case '*': return wrapped(type, static_cast<Whole>(static_cast<uint64_t>(left) * static_cast<uint64_t>(right)));
    case '/': return wrapped(type, left / right);
    case '%': return wrapped(type, left % right);
    case '&': return wrapped(type, left & right);
    case '|': return wrapped(type, left | right);
    case '^': return wrapped(type, left ^ right);
    default: return std::nullopt;
  }
}

}  // namespace

std::optional<Number> Number::of(const Value& value) {
  const vm::ElementType type = value.type != nullptr ? value.type->underlying_element_type() : Void;
  if (!vm::is_primitive(type) || type == Boolean) return std::nullopt;
  if (inspection::is_real(type)) return rounded(type, type == R4 ? value.as<float>() : value.as<double>());
  uint64_t bits = 0;
  std::memcpy(&bits, value.address(), bits_of(type) / 8);
  return wrapped(type, bits);
}

Number Number::as(vm::ElementType other) const {
  if (inspection::is_real(other)) return rounded(other, is_real() ? real : static_cast<double>(whole));
  if (!is_real()) return wrapped(other, whole);
  // .NET saturates to an int or a long.
  constexpr double beyond_any = 1e30;
  const Whole truncated = std::isnan(real) ? 0 : static_cast<Whole>(std::clamp(real, -beyond_any, beyond_any));
  return wrapped(other, std::clamp(truncated, least(promoted(other)), most(promoted(other))));
}

Value Number::to_value(Workspace& workspace, vm::Type* named) const {
  auto bits = static_cast<uint64_t>(whole);
  if (type == R4) bits = std::bit_cast<uint32_t>(static_cast<float>(real));
  if (type == R8) bits = std::bit_cast<uint64_t>(real);
  return workspace.from_bytes(named != nullptr ? named : workspace.world.primitive_type(type),
                              {reinterpret_cast<const uint8_t*>(&bits), sizeof bits});
}

bool widens(vm::ElementType from, vm::ElementType to) {
  if (from == to || to == Char) return from == to;
  if (is_real(from) || is_real(to)) return to == R8 || (to == R4 && !is_real(from));
  return least(to) <= least(from) && most(to) >= most(from);
}

std::optional<Number> compute(std::string_view operation, Number operand) {
  if (operation == "+") return operand.as(promoted(operand.type));
  if (operation == "~" && !operand.is_real()) return wrapped(promoted(operand.type), ~operand.whole);
  if (operation != "-" || operand.type == U8) return std::nullopt;
  if (operand.is_real()) return rounded(operand.type, -operand.real);
  return wrapped(operand.type == U4 ? I8 : promoted(operand.type), -operand.whole);
}

std::optional<Number> compute(std::string_view operation, Number left, Number right) {
  if (operation == "<<" || operation == ">>") {
    if (left.is_real() || right.is_real()) return std::nullopt;
    const vm::ElementType type = promoted(left.type);
    const unsigned count = static_cast<unsigned>(right.whole) % bits_of(type);
    return wrapped(type, operation == "<<" ? left.whole << count : left.whole >> count);
  }
  if (operation.size() != 1) return std::nullopt;
  const vm::ElementType type = common_type(left, right);
  if (is_real(type)) return compute_real(operation[0], type, left.as(type).real, right.as(type).real);
  return compute_whole(operation[0], type, left.as(type).whole, right.as(type).whole);
}

std::optional<bool> compare(std::string_view operation, Number left, Number right) {
  const vm::ElementType type = common_type(left, right);
  const std::partial_ordering order =
      is_real(type) ? left.as(type).real <=> right.as(type).real : left.whole <=> right.whole;
  if (operation == "==") return order == 0;
  if (operation == "!=") return order != 0;
  if (operation == "<") return order < 0;
  if (operation == "<=") return order <= 0;
  if (operation == ">") return order > 0;
  if (operation == ">=") return order >= 0;
  return std::nullopt;
}

}  // namespace hunch::runtime::inspection
