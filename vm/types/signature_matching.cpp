#include "vm/types/signature_matching.h"

#include "vm/loader/module.h"
#include "vm/loader/recursion_guard.h"
#include "vm/metadata/flags.h"
#include "vm/types/method.h"
#include "vm/types/signature_decoder.h"
#include "vm/types/type.h"

namespace hunch::vm {
namespace {

using enum ElementType;

struct Side {
  explicit Side(const SignatureView& view) : module(*view.module), reader(view.blob), generics{view.class_arguments} {}

  ElementType peek() const { return static_cast<ElementType>(reader.peek()); }

  // Null if the type mentions a method variable, for then it is no class argument.
  Type* read_class_level_type() {
    const Bytes start = reader.rest();
    return skip_type(reader) ? nullptr : SignatureDecoder(module, start, generics).type();
  }

  Module& module;
  ByteReader reader;
  GenericContext generics;
};

bool types_match(Side& left, Side& right);

bool lists_match(Side& left, Side& right, uint32_t count) {
  for (uint32_t i = 0; i < count; ++i) {
    if (!types_match(left, right)) return false;
  }
  return true;
}

bool tokens_match(Side& left, Side& right) {
  const Token left_token = left.reader.type_token();
  const Token right_token = right.reader.type_token();
  if (table_of(left_token) != Table::TypeSpec && table_of(right_token) != Table::TypeSpec) {
    if (&left.module == &right.module && left_token == right_token) return true;
    if (left.module.metadata().type_name(left_token) != right.module.metadata().type_name(right_token)) return false;
  }
  return left.module.resolve_type(left_token, left.generics) == right.module.resolve_type(right_token, right.generics);
}

enum class Results : uint8_t { Count, AreIgnored };

bool methods_match(Side& left, Side& right, Results results = Results::Count) {
  const MethodHeader a = read_method_header(left.reader);
  const MethodHeader b = read_method_header(right.reader);
  if (a.flags != b.flags || a.generic_count != b.generic_count || a.parameter_count != b.parameter_count) return false;
  if (results == Results::Count) return lists_match(left, right, a.parameter_count + 1);
  skip_type(left.reader);
  skip_type(right.reader);
  return lists_match(left, right, a.parameter_count);
}

bool is_modifier(ElementType code) { return code == RequiredModifier || code == OptionalModifier; }

bool types_match(Side& left, Side& right) {
  const RecursionGuard guard;
  if (guard.is_too_deep()) fail_deep_signature();
  const ElementType code = left.peek();
  if (!is_modifier(code) && !is_modifier(right.peek()) && (code == TypeVariable || right.peek() == TypeVariable)) {
    return left.read_class_level_type() == right.read_class_level_type();
  }
  if (left.reader.byte() != right.reader.byte()) return false;
  switch (code) {
    case RequiredModifier:
    case OptionalModifier: return tokens_match(left, right) && types_match(left, right);
    case ValueType:
    case Class: return tokens_match(left, right);
    case Pointer:
    case ByRef:
    case Vector: return types_match(left, right);
    case MethodVariable: return left.reader.compressed() == right.reader.compressed();
    case Array: return types_match(left, right) && read_array_shape(left.reader) == read_array_shape(right.reader);
    case GenericInstance: {
      if (!types_match(left, right)) return false;
      const uint32_t count = left.reader.count();
      return count == right.reader.count() && lists_match(left, right, count);
    }
    case FunctionPointer: return methods_match(left, right);
    default: return true;
  }
}

}  // namespace

SignatureView signature_of(const Type* owner, Token method) {
  Module* module = owner->module();
  return {module, module->metadata().get(column::method_def_signature, method), owner->instantiation()};
}

SignatureView signature_of(const Method* method) { return signature_of(method->owner(), method->token()); }

bool parameters_match(const SignatureView& left_view, const SignatureView& right_view) {
  Side left(left_view);
  Side right(right_view);
  return methods_match(left, right, Results::AreIgnored);
}

bool signatures_match(const SignatureView& left_view, const SignatureView& right_view) {
  Side left(left_view);
  Side right(right_view);
  if (left.reader.peek() != signature_flags::field) return methods_match(left, right);
  return left.reader.byte() == right.reader.byte() && types_match(left, right);
}

}  // namespace hunch::vm
