// The members of a type. Their records are made one at a time, when first named.

#include <fmt/core.h>

#include <algorithm>

#include "base/function_ref.h"
#include "vm/failure.h"
#include "vm/loader/load_context.h"
#include "vm/loader/module.h"
#include "vm/loader/publish.h"
#include "vm/types/contract_check.h"
#include "vm/types/field.h"
#include "vm/types/method_factory.h"
#include "vm/types/type.h"
#include "vm/types/type_definition.h"

namespace hunch::vm {
namespace {

Method* find_declared_method(Type* type, std::string_view name, FunctionRef<bool(Method*)> accepts) {
  const Metadata& metadata = type->module()->metadata();
  const uint32_t count = type->method_count();
  // A constructor's flags are beside the last row's, where its name may be anywhere in a large heap.
  const bool is_special = name.starts_with('.') && !type->is_array() && type->module()->builder() == nullptr;
  for (uint32_t index = 0; index < count; ++index) {
    if (is_special && (metadata.get(column::method_def_flags, type->shared()->methods[index]) &
                       method_flags::runtime_special_name) == 0)
      continue;
    const bool has_name = type->is_array()
                              ? type->method_at(index)->name() == name
                              : metadata.equals(column::method_def_name, type->shared()->methods[index], name);
    if (has_name && accepts(type->method_at(index))) return type->method_at(index);
  }
  return nullptr;
}

Method* find_inherited_method(Type* type, std::string_view name, FunctionRef<bool(Method*)> accepts) {
  for (Type* level = type; level != nullptr; level = name == ".ctor" ? nullptr : level->parent()) {
    if (Method* method = find_declared_method(level, name, accepts)) {
      check_named_method(method);
      return method;
    }
  }
  return nullptr;
}

Method* require(Method* method, Type* type, std::string_view name) {
  if (method == nullptr)
    fail(FailureKind::MissingMethod, fmt::format("Method not found: '{}.{}'.", type->full_name(), name));
  return method;
}

}  // namespace

std::span<Field> Type::fields() {
  if (shared_ == nullptr || shared_->fields.empty()) return {};
  const TokenRange rows = shared_->fields;
  Field* records = lazily(fields_, [&] {
    Field* made = context_->array<Field>(rows.size()).data();
    for (const Token row : rows) new (made + (rows.index_of(row))) Field(this, row);
    return made;
  });
  return {records, rows.size()};
}

Field* Type::field_for(Token definition) {
  if (shared_ == nullptr || !shared_->fields.contains(definition)) fail_bad_image("a field is not of the type named");
  return &fields()[shared_->fields.index_of(definition)];
}

Field* Type::try_find_field(std::string_view name) {
  for (Type* level = this; level != nullptr; level = level->parent()) {
    for (Field& field : level->fields()) {
      if (level->module_->metadata().equals(column::field_name, field.token(), name)) return &field;
    }
  }
  return nullptr;
}

Field* Type::find_field(std::string_view name) {
  Field* field = try_find_field(name);
  if (field == nullptr) fail(FailureKind::MissingField, fmt::format("Field not found: '{}.{}'.", full_name(), name));
  check_named_field(field);
  return field;
}

uint32_t Type::method_count() const {
  if (is_array()) return MethodFactory::array_method_count(this);
  return shared_ != nullptr ? shared_->methods.size() : 0;
}

Method* Type::method_at(uint32_t index) {
  std::atomic<Method*>* cells =
      lazily(methods_, [&] { return context_->array<std::atomic<Method*>>(method_count()).data(); });
  return lazily(cells[index], [&] {
    return is_array() ? MethodFactory::define_array_method(this, index)
                      : MethodFactory::define(this, shared_->methods[index]);
  });
}

uint32_t Type::index_of(const Method* method) {
  if (!is_array()) return shared_->methods.index_of(method->token());
  uint32_t index = 0;
  while (method_at(index) != method) ++index;
  return index;
}

Method* Type::method_for(Token definition) {
  if (shared_ == nullptr || !shared_->methods.contains(definition)) fail_bad_image("a method is not of the type named");
  return method_at(shared_->methods.index_of(definition));
}

Method* Type::try_find_method(std::string_view name, int parameter_count) {
  return find_inherited_method(this, name, [&](Method* method) {
    return parameter_count == any_count || method->parameter_count() == static_cast<uint32_t>(parameter_count);
  });
}

Method* Type::find_method(std::string_view name, int parameter_count) {
  return require(try_find_method(name, parameter_count), this, name);
}

Method* Type::find_method(std::string_view name, TypeList parameters) {
  const auto takes_them = [&](Method* method) {
    return method->parameter_count() == parameters.size() &&
           std::ranges::equal(method->signature().parameters, parameters);
  };
  return require(find_inherited_method(this, name, takes_them), this, name);
}

Method* Type::class_constructor() {
  if (shared_ == nullptr) return nullptr;
  // The JIT asks this often, of types with hundreds of methods.
  Token token = shared_->class_constructor.load(std::memory_order_relaxed);
  if (token == 0) {
    const Method* found = find_declared_method(this, ".cctor", [](Method* method) { return method->is_static(); });
    token = found != nullptr ? found->token() : make_token(Table::MethodDef, 0);
    shared_->class_constructor.store(token, std::memory_order_relaxed);
  }
  return row_of(token) == 0 ? nullptr : method_for(token);
}

Method* Type::default_constructor() { return try_find_method(".ctor", 0); }

}  // namespace hunch::vm
