#include "pack/trim/type_names.h"

#include <algorithm>
#include <charconv>

#include "vm/failure.h"
#include "vm/loader/assembly.h"
#include "vm/loader/load_context.h"
#include "vm/loader/recursion_guard.h"
#include "vm/loader/world.h"
#include "vm/types/type.h"
#include "vm/types/type_definition.h"

namespace hunch::pack {
namespace {

using namespace vm;

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

// Where the first of `marks` is, outside brackets and escapes. The text's size if there is none.
size_t find_mark(std::string_view text, std::string_view marks) {
  int depth = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    if (depth == 0 && marks.find(text[i]) != std::string_view::npos) return i;
    if (text[i] == '\\') {
      ++i;
    } else if (text[i] == '[' || text[i] == ']') {
      depth += text[i] == '[' ? 1 : -1;
    }
  }
  return text.size();
}

// Removes and returns the text before that mark, and removes the mark too.
std::string_view take_until(std::string_view& text, std::string_view mark) {
  const std::string_view taken = text.substr(0, find_mark(text, mark));
  text.remove_prefix(std::min(taken.size() + 1, text.size()));
  return taken;
}

std::string unescaped(std::string_view text) {
  std::string plain;
  for (size_t i = 0; i < text.size(); ++i) plain += text[text[i] == '\\' && i + 1 < text.size() ? ++i : i];
  return plain;
}

struct Parser {
  Type* qualified(std::string_view text) {
    const RecursionGuard guard;
    if (guard.is_too_deep()) return nullptr;
    std::string_view name = trimmed(take_until(text, ","));
    Module* module = text.empty() ? nullptr : find_named_module(text, home);
    if (!text.empty() && module == nullptr) return nullptr;

    const size_t end = find_mark(name, "[*&");
    Type* type = definition(name.substr(0, end), module);
    for (name.remove_prefix(end); type != nullptr && !name.empty();) {
      const char mark = name[0];
      name.remove_prefix(1);
      if (mark == '[') type = apply_brackets(type, trimmed(take_until(name, "]")));
      if (mark == '*') type = type->pointer_type();
      if (mark == '&') type = type->byref_type();
    }
    return type;
  }

  Type* variable(std::string_view text) const {
    const bool is_of_method = text.starts_with("!!");
    const TypeList arguments = is_of_method ? generics.method_arguments : generics.class_arguments;
    size_t index = arguments.size();
    std::from_chars(text.data() + (is_of_method ? 2 : 1), text.data() + text.size(), index);
    return index < arguments.size() ? arguments[index] : nullptr;
  }

  Type* definition(std::string_view text, Module* module) {
    if (text.starts_with('!')) return variable(text);
    const std::string outermost = unescaped(take_until(text, "+"));
    const QualifiedName name = split_type_name(outermost);
    if (module == nullptr) module = home.find_type(name) != nullptr ? &home : home.world().core_library();
    Type* type = module->find_type(name);
    if (type != nullptr) lookups.push_back({module, {type->namespace_name(), type->name()}});
    while (type != nullptr && !text.empty()) type = find_nested_type(type, {{}, unescaped(take_until(text, "+"))});
    return type;
  }

  Type* apply_brackets(Type* type, std::string_view inside) {
    if (inside.empty()) return type->vector_type();
    if (inside.find_first_not_of(",* ") == std::string_view::npos)
      return type->array_type(static_cast<uint32_t>(std::ranges::count(inside, ',')) + 1);
    std::vector<Type*> arguments;
    while (!inside.empty()) {
      std::string_view argument = trimmed(take_until(inside, ","));
      if (argument.starts_with('[') && argument.ends_with(']')) argument = argument.substr(1, argument.size() - 2);
      if (arguments.emplace_back(qualified(argument)) == nullptr) return nullptr;
    }
    const bool fits = type->is_generic_definition() && arguments.size() == type->instantiation().size();
    return fits ? type->instantiate(arguments) : nullptr;
  }

  Module& home;
  const GenericContext& generics;
  std::vector<NamedType::Lookup> lookups;
};

}  // namespace

NamedType find_named_type(std::string_view text, Module& home, const GenericContext& generics) {
  try {
    Parser parser{home, generics};
    Type* type = parser.qualified(text);
    return {type, std::move(parser.lookups)};
  } catch (const Failure&) {
    return {};
  }
}

Module* find_named_module(std::string_view text, Module& home) {
  Assembly* assembly = home.context().find_known({trimmed(take_until(text, ","))});
  return assembly != nullptr ? assembly->module() : nullptr;
}

}  // namespace hunch::pack
