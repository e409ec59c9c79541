#include "runtime/inspection/display.h"

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "runtime/inspection/members.h"
#include "runtime/inspection/number.h"
#include "runtime/inspection/operators.h"
#include "vm/types/casting.h"
#include "vm/types/field.h"
#include "vm/types/method.h"
#include "vm/types/type.h"

namespace hunch::runtime::inspection {
namespace {

using enum Workspace::Demand;

constexpr size_t most_characters = 1 << 16;
constexpr int most_nested_formats = 4;  // A list's nodes may each show the next.

struct Format {
  std::string_view value;
  std::string_view name;
  vm::Type* owner;
};

std::string quoted(std::u16string_view text, char16_t quote) {
  constexpr std::u16string_view escaped(u"\0\a\b\f\n\r\t\v\\", 9);
  constexpr std::u16string_view letters = u"0abfnrtv\\";
  std::u16string result(1, quote);
  for (const char16_t c : text.substr(0, most_characters)) {
    if (const size_t index = escaped.find(c); c == quote || index != std::u16string_view::npos) {
      result += {u'\\', c == quote ? quote : letters[index]};
    } else {
      result += c < ' ' ? to_utf16(fmt::format("\\u{:04x}", static_cast<int>(c))) : std::u16string(1, c);
    }
  }
  return to_utf8(result + quote) + (text.size() > most_characters ? "..." : "");
}

std::string number_text(const Number& number) {
  if (number.type == vm::ElementType::Char) {
    const auto c = static_cast<char16_t>(number.whole);
    return fmt::format("{} {}", static_cast<int>(c), quoted({&c, 1}, '\''));
  }
  if (!number.is_real()) return fmt::format("{}", number.whole);
  if (std::isnan(number.real)) return "NaN";
  if (std::isinf(number.real)) return number.real > 0 ? "Infinity" : "-Infinity";
  const bool is_float = number.type == vm::ElementType::R4;
  return in_upper_case(is_float ? fmt::format("{}", static_cast<float>(number.real)) : fmt::format("{}", number.real));
}

std::string enum_text(Workspace& workspace, vm::Type* type, const Number& number) {
  const bool is_flags = type->has_attribute("System", "FlagsAttribute");
  std::string names;
  Number::Whole unnamed = number.whole;
  for (vm::Field& field : type->fields()) {
    if (!field.is_literal()) continue;
    const std::optional<Number> member = Number::of(workspace.field({}, &field));
    if (!member) continue;
    if (member->whole == number.whole) return std::string(field.name());
    if (!is_flags || (member->whole & ~number.whole) != 0 || (member->whole & unnamed) == 0) continue;
    names += (names.empty() ? "" : " | ") + std::string(field.name());
    unnamed &= ~member->whole;
  }
  return unnamed == 0 && !names.empty() ? names : fmt::format("{}", number.whole);
}

std::string array_text(const Value& array) {
  std::string lengths;
  for (uint32_t dimension = 0; dimension < array.type->rank(); dimension++)
    lengths += fmt::format("{}{}", dimension == 0 ? "" : ", ", Workspace::bounds(array, dimension).second);
  std::string name = name_of(array.type->element());
  const size_t place = array.type->element()->is_array() ? name.find('[', name.rfind('>') + 1) : name.size();
  return '{' + name.insert(place, '[' + lengths + ']') + '}';
}

std::optional<Format> format_of(vm::Type* type) {
  constexpr uint8_t of_string_type = 0x0E;
  for (vm::Type* owner : lineage_of(type)) {
    std::optional<vm::ByteReader> arguments = diagnostic_attribute(owner, owner->token(), "DebuggerDisplayAttribute");
    if (!arguments) continue;
    Format format{arguments->attribute_text().value_or(""), {}, owner};
    for (auto count = arguments->read<uint16_t>(); count > 0 && arguments->take(2)[1] == of_string_type; count--) {
      const bool is_name = arguments->attribute_text() == "Name";
      const std::string_view text = arguments->attribute_text().value_or("");
      if (is_name) format.name = text;
    }
    return format;
  }
  return std::nullopt;
}

bool has_own_text(vm::Type* type) {
  return std::ranges::any_of(methods_named(type, "ToString"), [](vm::Method* method) {
    const vm::Type* owner = method->owner();
    return method->is_virtual() && method->parameter_count() == 0 && !owner->is_interface() &&
           !owner->is(vm::CoreType::Object) && !owner->is(vm::CoreType::ValueType);
  });
}

class Displayer {
 public:
  explicit Displayer(Workspace& workspace) : workspace_(workspace) {}

  std::string show(const Value& given, int depth) {
    if (given.is_null()) return "null";
    const Value value = workspace_.exact(given);
    vm::Type* type = value.type;
    if (type->is_void()) return "The expression has no value.";
    if (type->is(vm::CoreType::Boolean)) return value.as<bool>() ? "true" : "false";
    if (const std::optional<Number> number = Number::of(value))
      return type->is_enum() ? enum_text(workspace_, type, *number) : number_text(*number);
    if (type->is_type_desc()) return fmt::format("{:#018x}", value.as<uintptr_t>());
    if (type->is_string()) return quoted(static_cast<vm::String*>(value.object())->view(), '"');
    if (type->is_array()) return array_text(value);
    if (is_decimal(type)) return to_utf8(to_text(workspace_, value, Implicit));
    if (const std::optional<Format> format = depth < most_nested_formats ? format_of(type) : std::nullopt)
      return fill(scope_of(value, *format), format->value, depth + 1);
    if (vm::is_assignable(type, workspace_.core(vm::CoreType::Exception)))
      return '{' + summarize_exception(value.object()) + '}';
    return '{' + own_text(value) + '}';
  }

  static Scope scope_of(const Value& value, const Format& format) { return {{{"this", value}}, format.owner}; }

  // At depth 0 it is a log message.
  std::string fill(const Scope& scope, std::string_view pattern, int depth) {
    std::string text;
    while (!pattern.empty()) {
      const bool is_escape = pattern.starts_with("\\{") || pattern.starts_with("\\}") || pattern.starts_with("{{") ||
                             pattern.starts_with("}}");
      const size_t close = pattern[0] == '{' && !is_escape ? pattern.find('}') : std::string_view::npos;
      if (close != std::string_view::npos) {
        text += show_hole(scope, pattern.substr(1, close - 1), depth);
        pattern.remove_prefix(close + 1);
      } else {
        text += pattern[is_escape ? 1 : 0];
        pattern.remove_prefix(is_escape ? 2 : 1);
      }
    }
    return text;
  }

 private:
  std::string own_text(const Value& value) try {
    std::string text = name_of(value.type);
    if (has_own_text(value.type))
      explaining_failures([&] { text = to_utf8(to_text(workspace_, value, Implicit).substr(0, most_characters)); });
    return text;
  } catch (const Error&) {
    return name_of(value.type);  // A half-made object often cannot say what it is.
  }

  std::string show_hole(const Scope& scope, std::string_view source, int depth) try {
    bool has_quotes = depth != 0;
    // Specifiers follow commas. All but "no quotes" are ignored.
    for (size_t comma = 0; (comma = source.rfind(',')) != std::string_view::npos;) {
      const std::string_view specifier = source.substr(comma + 1);
      if (specifier.find_first_of(")]\"'") != std::string_view::npos) break;
      if (specifier.ends_with("nq") || specifier.ends_with("raw")) has_quotes = false;
      source = source.substr(0, comma);
    }
    const Value value = workspace_.exact(evaluate(workspace_, scope, parse_expression(source), Implicit));
    if (has_quotes || value.is_null() || !value.type->is_string()) return show(value, depth);
    return to_utf8(to_text(workspace_, value, Implicit).substr(0, most_characters));
  } catch (const Error& error) {
    return "<error: " + error.reason + '>';
  }

  Workspace& workspace_;
};

}  // namespace

std::string display(Workspace& workspace, const Value& value) { return Displayer(workspace).show(value, 0); }

std::string display_name(Workspace& workspace, const Value& value) {
  const Value real = workspace.exact(value);
  const std::optional<Format> format = real.is_null() ? std::nullopt : format_of(real.type);
  return format ? Displayer(workspace).fill(Displayer::scope_of(real, *format), format->name, 1) : "";
}

std::string fill_in(Workspace& workspace, const Scope& scope, std::string_view message) {
  return Displayer(workspace).fill(scope, message, 0);
}

}  // namespace hunch::runtime::inspection
