#include "vm/loader/unsafe_accessor.h"

#include <fmt/core.h>

#include <algorithm>

#include "vm/failure.h"
#include "vm/loader/load_context.h"
#include "vm/loader/module.h"
#include "vm/loader/world.h"
#include "vm/types/constraints.h"
#include "vm/types/field.h"
#include "vm/types/method.h"
#include "vm/types/signature_decoder.h"
#include "vm/types/signature_matching.h"
#include "vm/types/type.h"

namespace hunch::vm {
namespace {

constexpr QualifiedName accessor_attribute{"System.Runtime.CompilerServices", "UnsafeAccessorAttribute"};
constexpr QualifiedName type_attribute{"System.Runtime.CompilerServices", "UnsafeAccessorTypeAttribute"};

enum class AccessorKind : int32_t { Constructor, Method, StaticMethod, Field, StaticField };

enum class Opcode : uint8_t {
  LoadArgument = 0x0E,
  Duplicate = 0x25,
  Pop = 0x26,
  Call = 0x28,
  Return = 0x2A,
  LoadReference = 0x50,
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

// What the attribute asks for, and the accessor's signature with the types that attributes name put in. It is all in
// the terms of the accessor's definition, since a member is chosen before generic arguments are known.
struct Request {
  Method* definition;
  AccessorKind kind;
  std::string_view name;
  Type* return_type;
  std::vector<Type*> parameters;

  bool is_static() const { return kind == AccessorKind::StaticMethod || kind == AccessorKind::StaticField; }
  bool is_field() const { return kind == AccessorKind::Field || kind == AccessorKind::StaticField; }

  // Those that the member takes.
  TypeList passed_parameters() const { return TypeList(parameters).subspan(kind == AccessorKind::Constructor ? 0 : 1); }
};

// An `object` stands in for a class, a `ref object` for a byref and a `void*` for a pointer.
void check_stand_in(Type* declared, Type* named, bool is_result) {
  const Type* referent = named->is_byref() ? named->element() : named;
  if (referent->is_value_type()) fail(FailureKind::NotSupported, "UnsafeAccessorType cannot name a value type.");
  if (declared->is_byref() != named->is_byref()) fail_usage();
  if (declared->is_byref()) declared = declared->element();
  if (referent->is_pointer() ? !declared->is_pointer() || !declared->element()->is_void()
                             : !declared->is(CoreType::Object))
    fail_usage();
  // Any object could be stored through it.
  if (is_result && named->is_byref()) fail(FailureKind::NotSupported, "UnsafeAccessorType cannot name a byref result.");
}

void apply_type_attributes(Request& request) {
  Method* accessor = request.definition;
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
    Type* named = resolve(reader.attribute_text().value_or(""), accessor);
    check_stand_in(type, named, position == 0);
    type = named;
  }
}

Request read_request(Method* accessor) {
  Method* definition = accessor->owner()->definition()->method_for(accessor->token());
  ByteReader reader(
      accessor->module()->metadata().find_attribute(accessor->token(), accessor_attribute).value_or(Bytes()));
  reader.read<uint16_t>();  // The prolog.
  const Signature& signature = definition->signature();
  Request request{definition,
                  reader.read<AccessorKind>(),
                  accessor->name(),
                  signature.return_type,
                  {signature.parameters.begin(), signature.parameters.end()}};
  const bool is_constructor = request.kind == AccessorKind::Constructor;
  if (is_constructor) request.name = ".ctor";
  if (reader.read<uint16_t>() != 0) {  // The only named argument is Name.
    reader.take(2);
    reader.attribute_text();
    const std::string_view name = reader.attribute_text().value_or("");
    if (is_constructor && !name.empty()) fail_usage();
    if (!is_constructor) request.name = name;
  }
  apply_type_attributes(request);
  if (request.kind < AccessorKind::Constructor || request.kind > AccessorKind::StaticField) fail_usage();
  const bool lacks_target = !is_constructor && request.parameters.empty();
  if (!accessor->is_static() || lacks_target || request.parameters.size() > UINT8_MAX) fail_usage();
  return request;
}

// The type that has the member.
Type* owner_of(const Request& request) {
  Type* owner = request.return_type;
  if (request.kind != AccessorKind::Constructor) {
    Type* first = request.parameters[0];
    owner = first->is_byref() ? first->element() : first;
    if (!request.is_static() && owner->is_value_type() != first->is_byref()) fail_usage();
  }
  if (owner->is_type_desc() || owner->is_void()) fail_usage();
  return owner;
}

// Finds a member of a definition. Generic parameters match by position: the accessor's type has those of the member's.
class MemberSearch {
 public:
  MemberSearch(const Request& request, Type* owner)
      : request_(request),
        accessor_(request.definition),
        owner_(owner->definition()),
        class_arguments_(owner_->instantiation().begin(), owner_->instantiation().end()) {
    const TypeList own = accessor_->owner()->instantiation();
    std::copy_n(own.begin(), std::min(own.size(), class_arguments_.size()), class_arguments_.begin());
  }

  Token find_field() const {
    if (!request_.passed_parameters().empty() || !request_.return_type->is_byref()) fail_usage();
    for (Field& field : owner_->fields()) {
      if (field.name() == request_.name && field.is_static() == request_.is_static() && !field.is_literal() &&
          field.type()->substitute(generics()) == request_.return_type->element()) {
        return field.token();
      }
    }
    fail(FailureKind::MissingField, fmt::format("Field not found: '{}.{}'.", owner_->full_name(), request_.name));
  }

  // Custom modifiers count only where the types alone leave a choice.
  Token find_method() const {
    std::vector<Method*> matches;
    for (uint32_t i = 0; !owner_->is_array() && i < owner_->method_count(); ++i) {
      if (has_types_of(owner_->method_at(i))) matches.push_back(owner_->method_at(i));
    }
    if (matches.empty())
      fail(FailureKind::MissingMethod, fmt::format("Method not found: '{}.{}'.", owner_->full_name(), request_.name));
    if (matches.size() > 1) std::erase_if(matches, [&](Method* method) { return !has_modifiers_of(method); });
    if (matches.size() != 1) fail(FailureKind::AmbiguousMatch, "Ambiguity in binding of UnsafeAccessorAttribute.");
    check_constraints_of(matches[0]);
    return matches[0]->token();
  }

 private:
  GenericContext generics() const { return {class_arguments_, accessor_->instantiation()}; }

  bool has_types_of(Method* method) const {
    const TypeList wanted = request_.passed_parameters();
    if (method->name() != request_.name || method->is_static() != request_.is_static() ||
        method->instantiation().size() != accessor_->instantiation().size() ||
        method->parameter_count() != wanted.size()) {
      return false;
    }
    const auto in_our_terms = [&](Type* type) { return type->substitute(generics()); };
    const Signature& signature = method->signature();
    return std::ranges::equal(signature.parameters, wanted, {}, in_our_terms) &&
           (request_.kind == AccessorKind::Constructor || in_our_terms(signature.return_type) == request_.return_type);
  }

  // Spells the signature that the member would have: its own header, and then the accessor's types.
  bool has_modifiers_of(Method* method) const {
    ByteReader theirs(method->signature_blob());
    read_method_header(theirs);
    std::vector<uint8_t> wanted(method->signature_blob().data(), theirs.position());
    ByteReader ours(accessor_->signature_blob());
    read_method_header(ours);
    const uint8_t* result = ours.position();
    skip_type(ours);
    if (request_.kind == AccessorKind::Constructor) {
      wanted.push_back(static_cast<uint8_t>(ElementType::Void));
    } else {
      wanted.insert(wanted.end(), result, ours.position());
      skip_type(ours);
    }
    wanted.insert(wanted.end(), ours.rest().begin(), ours.rest().end());
    return signatures_match({accessor_->module(), wanted, accessor_->owner()->instantiation()},
                            {method->module(), method->signature_blob(), class_arguments_});
  }

  void check_constraints_of(Method* method) const {
    const TypeList parameters = owner_->instantiation();
    if ((!parameters.empty() && parameters.size() != accessor_->owner()->instantiation().size()) ||
        find_violated_constraint(parameters, generics())) {
      fail(FailureKind::InvalidProgram, "Generic type constraints do not match.");
    }
    if (find_violated_constraint(method->instantiation(), generics()))
      fail(FailureKind::InvalidProgram, "Generic method constraints do not match.");
  }

  const Request& request_;
  Method* accessor_;
  Type* owner_;
  std::vector<Type*> class_arguments_;
};

class AccessorResolver final : public TokenResolver {
 public:
  explicit AccessorResolver(Method* accessor) : accessor_(accessor) {}

  Type* resolve_type(Token token) override { return cast_types_.load()[token - first_type_token]; }
  Method* resolve_method(Token) override { return method_; }
  Field* resolve_field(Token) override { return field_; }
  Member resolve_member(Token) override { fail_usage(); }
  const Signature& resolve_signature(Token) override { fail_usage(); }
  std::u16string_view resolve_string(Token) override { fail_usage(); }

  const MethodBody* load_body() override {
    const Request request = read_request(accessor_);
    const Opcode access = find_member(request);
    LoadContext& context = accessor_->context();
    const std::span<Type*> cast_types = context.array<Type*>(request.parameters.size());

    std::vector<uint8_t> il;
    const auto emit = [&](Opcode opcode, uint32_t operand = 0, size_t operand_size = 0) {
      il.push_back(static_cast<uint8_t>(opcode));
      for (size_t i = 0; i < operand_size; ++i) il.push_back(static_cast<uint8_t>(operand >> 8 * i));
    };
    // For a static member, the first parameter only names the type.
    for (uint32_t i = request.is_static() ? 1 : 0; i < request.parameters.size(); ++i) {
      emit(Opcode::LoadArgument, i, 1);
      Type* type = exact(request.parameters[i]);
      cast_types[i] = type->is_byref() ? type->element() : type;
      if (type == accessor_->signature().parameters[i] || !cast_types[i]->is_reference_type()) continue;
      if (type->is_byref()) emit(Opcode::Duplicate);
      if (type->is_byref()) emit(Opcode::LoadReference);
      emit(Opcode::CastClass, first_type_token + i, sizeof(Token));
      if (type->is_byref()) emit(Opcode::Pop);
    }
    cast_types_ = cast_types.data();
    emit(access, member_token, sizeof(Token));
    emit(Opcode::Return);
    return context.make<MethodBody>(
        MethodBody{.il = context.copy(il), .max_stack = static_cast<uint16_t>(request.parameters.size() + 1)});
  }

 private:
  Type* exact(Type* type) const { return type->substitute(accessor_->generic_context()); }

  // Returns the instruction that uses the member.
  Opcode find_member(const Request& request) {
    Type* owner = exact(owner_of(request));
    const MemberSearch search(request, owner);
    if (request.is_field()) {
      field_ = owner->field_for(search.find_field());
      return request.is_static() ? Opcode::StaticFieldAddress : Opcode::FieldAddress;
    }
    method_ = owner->method_for(search.find_method())->instantiate(accessor_->instantiation());
    if (request.kind == AccessorKind::Constructor) return Opcode::NewObject;
    return request.is_static() || owner->is_value_type() ? Opcode::Call : Opcode::CallVirtual;
  }

  Method* accessor_;
  // Threads that race to load the body store the same answers.
  std::atomic<Method*> method_ = nullptr;
  std::atomic<Field*> field_ = nullptr;
  std::atomic<Type**> cast_types_ = nullptr;
};

}  // namespace

bool is_unsafe_accessor(const Method* method) {
  return method->token() != 0 && method->module()->metadata().get(column::method_def_address, method->token()) == 0 &&
         method->has_attribute(accessor_attribute.namespace_name, accessor_attribute.name);
}

TokenResolver* make_unsafe_accessor(Method* method) { return method->context().make<AccessorResolver>(method); }

}  // namespace hunch::vm
