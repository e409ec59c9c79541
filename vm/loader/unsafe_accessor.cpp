#include "vm/loader/unsafe_accessor.h"

#include <fmt/core.h>

#include <algorithm>

#include "vm/failure.h"
#include "vm/loader/load_context.h"
#include "vm/loader/module.h"
#include "vm/types/field.h"
#include "vm/types/method.h"
#include "vm/types/type.h"
#include "vm/world.h"

namespace hunch::vm {
namespace {

constexpr QualifiedName accessor_attribute{"System.Runtime.CompilerServices", "UnsafeAccessorAttribute"};
constexpr QualifiedName type_attribute{"System.Runtime.CompilerServices", "UnsafeAccessorTypeAttribute"};

enum class AccessorKind : int32_t { Constructor, Method, StaticMethod, Field, StaticField };

enum class Opcode : uint8_t {
  LoadArgument = 0x0E,
  Call = 0x28,
  Return = 0x2A,
  CallVirtual = 0x6F,
  NewObject = 0x73,
  CastClass = 0x74,
  FieldAddress = 0x7C,
  StaticFieldAddress = 0x7F,
};

// The member has one token, and the type of parameter i has row i + 1 of another table.
constexpr Token member_token = make_token(Table::MemberRef, 1);
constexpr Token first_type_token = make_token(Table::TypeSpec, 1);

[[noreturn]] void fail_usage() { fail_bad_image("Invalid usage of UnsafeAccessorAttribute."); }

// What the attribute asks for, and the accessor's signature with the types that attributes name put in.
struct Request {
  AccessorKind kind;
  std::string_view name;
  Type* return_type;
  std::vector<Type*> parameters;
};

void apply_type_attributes(Method* accessor, Request& request) {
  const Metadata& metadata = accessor->module()->metadata();
  for (const Token row : metadata.list(column::method_def_parameters, accessor->token())) {
    const std::optional<Bytes> value = metadata.find_attribute(row, type_attribute);
    if (!value) continue;
    ByteReader reader(*value);
    reader.read<uint16_t>();  // The prolog.
    const uint32_t position = metadata.get(column::param_sequence, row);
    const auto resolve = accessor->world().binder_hooks.resolve_type_name;
    if (position > request.parameters.size() || resolve == nullptr) fail_usage();
    Type*& type = position == 0 ? request.return_type : request.parameters[position - 1];
    type = resolve(reader.attribute_text().value_or(""), accessor);
    if (type->is_value_type()) fail(FailureKind::NotSupported, "UnsafeAccessorType cannot name a value type.");
  }
}

Request read_request(Method* accessor) {
  ByteReader reader(
      accessor->module()->metadata().find_attribute(accessor->token(), accessor_attribute).value_or(Bytes()));
  reader.read<uint16_t>();  // The prolog.
  const Signature& signature = accessor->signature();
  Request request{reader.read<AccessorKind>(),
                  accessor->name(),
                  signature.return_type,
                  {signature.parameters.begin(), signature.parameters.end()}};
  if (reader.read<uint16_t>() != 0) {  // The only named argument is Name.
    reader.take(2);
    reader.attribute_text();
    request.name = reader.attribute_text().value_or(request.name);
  }
  apply_type_attributes(accessor, request);
  const bool lacks_target = request.kind != AccessorKind::Constructor && request.parameters.empty();
  if (!accessor->is_static() || lacks_target || request.parameters.size() > UINT8_MAX) fail_usage();
  return request;
}

class AccessorResolver final : public TokenResolver {
 public:
  explicit AccessorResolver(Method* accessor) : accessor_(accessor) {}

  Type* resolve_type(Token token) override { return parameters_.load()[token - first_type_token]; }
  Method* resolve_method(Token) override { return method_; }
  Field* resolve_field(Token) override { return field_; }
  Member resolve_member(Token) override { fail_usage(); }
  const Signature& resolve_signature(Token) override { fail_usage(); }
  std::u16string_view resolve_string(Token) override { fail_usage(); }

  const MethodBody* load_body() override {
    const Request request = read_request(accessor_);
    const Opcode access = find_member(request);
    LoadContext& context = accessor_->context();
    parameters_ = context.copy(request.parameters).data();

    std::vector<uint8_t> il;
    const auto emit = [&](Opcode opcode, uint32_t operand, size_t operand_size) {
      il.push_back(static_cast<uint8_t>(opcode));
      for (size_t i = 0; i < operand_size; ++i) il.push_back(static_cast<uint8_t>(operand >> 8 * i));
    };
    // For a static member, the first parameter only names the type.
    const bool is_static = request.kind == AccessorKind::StaticMethod || request.kind == AccessorKind::StaticField;
    for (uint32_t i = is_static ? 1 : 0; i < request.parameters.size(); ++i) {
      emit(Opcode::LoadArgument, i, 1);
      Type* type = request.parameters[i];
      if (type != accessor_->signature().parameters[i] && type->is_reference_type()) {
        emit(Opcode::CastClass, first_type_token + i, sizeof(Token));
      }
    }
    emit(access, member_token, sizeof(Token));
    emit(Opcode::Return, 0, 0);
    return context.make<MethodBody>(
        MethodBody{.il = context.copy(il), .max_stack = static_cast<uint16_t>(request.parameters.size() + 1)});
  }

 private:
  // Returns the instruction that uses the member.
  Opcode find_member(const Request& request) {
    if (request.kind == AccessorKind::Constructor) {
      method_ = find_method(request.return_type, ".ctor", false, request.parameters, nullptr);
      return Opcode::NewObject;
    }
    Type* first = request.parameters[0];
    Type* owner = first->is_byref() ? first->element() : first;
    const TypeList rest = TypeList(request.parameters).subspan(1);
    const bool is_static = request.kind == AccessorKind::StaticMethod || request.kind == AccessorKind::StaticField;
    if (!is_static && owner->is_value_type() != first->is_byref()) fail_usage();

    if (request.kind == AccessorKind::Method || request.kind == AccessorKind::StaticMethod) {
      method_ = find_method(owner, request.name, is_static, rest, request.return_type);
      return is_static || owner->is_value_type() ? Opcode::Call : Opcode::CallVirtual;
    }
    if (!rest.empty() || !request.return_type->is_byref()) fail_usage();
    Field* field = owner->try_find_field(request.name);
    if (field == nullptr || field->owner() != owner || field->is_static() != is_static ||
        field->type() != request.return_type->element()) {
      fail(FailureKind::MissingField, fmt::format("Field not found: '{}.{}'.", owner->full_name(), request.name));
    }
    field_ = field;
    return is_static ? Opcode::StaticFieldAddress : Opcode::FieldAddress;
  }

  Method* find_method(Type* owner, std::string_view name, bool is_static, TypeList parameters, Type* result) const {
    for (uint32_t i = 0; i < owner->method_count(); ++i) {
      Method* method = owner->method_at(i);
      if (method->name() != name || method->is_static() != is_static) continue;
      if (method->is_generic()) {
        if (method->instantiation().size() != accessor_->instantiation().size()) continue;
        method = method->instantiate(accessor_->instantiation());
      }
      const Signature& signature = method->signature();
      if (std::ranges::equal(signature.parameters, parameters) &&
          (result == nullptr || signature.return_type == result)) {
        return method;
      }
    }
    fail(FailureKind::MissingMethod, fmt::format("Method not found: '{}.{}'.", owner->full_name(), name));
  }

  Method* accessor_;
  // Threads that race to load the body store the same answers.
  std::atomic<Method*> method_ = nullptr;
  std::atomic<Field*> field_ = nullptr;
  std::atomic<Type**> parameters_ = nullptr;
};

}  // namespace

bool is_unsafe_accessor(const Method* method) {
  return method->token() != 0 && method->module()->metadata().get(column::method_def_address, method->token()) == 0 &&
         method->has_attribute(accessor_attribute.namespace_name, accessor_attribute.name);
}

TokenResolver* make_unsafe_accessor(Method* method) { return method->context().make<AccessorResolver>(method); }

}  // namespace hunch::vm
