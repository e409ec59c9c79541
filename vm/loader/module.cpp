#include "vm/loader/module.h"

#include <fmt/core.h>

#include <bit>

#include "vm/failure.h"
#include "vm/loader/assembly.h"
#include "vm/loader/load_context.h"
#include "vm/loader/publish.h"
#include "vm/loader/recursion_guard.h"
#include "vm/loader/reference_log.h"
#include "vm/loader/world.h"
#include "vm/metadata/file_metadata.h"
#include "vm/metadata/metadata_builder.h"
#include "vm/types/field.h"
#include "vm/types/method.h"
#include "vm/types/signature_decoder.h"
#include "vm/types/signature_matching.h"
#include "vm/types/type.h"
#include "vm/types/type_definition.h"
#include "vm/types/type_factory.h"
#include "vm/types/type_names.h"

namespace hunch::vm {
namespace {

[[noreturn]] void fail_token_kind(Token token, std::string_view expected) {
  fail_bad_image(fmt::format("the metadata token {:#010x} does not name {}", token, expected));
}

void check_depth(const RecursionGuard& guard) {
  if (guard.is_too_deep()) fail_bad_image("a reference to a type leads back to itself");
}

bool has_field_signature(Bytes signature) {
  return (ByteReader(signature).peek() & signature_flags::kind_mask) == signature_flags::field;
}

// Searches `type` and its base classes. A reference spells its signature in the terms of the type that it names.
Method* find_referenced_method(Type* type, std::string_view name, SignatureView wanted) {
  for (Type* level = type; level != nullptr; level = level->parent()) {
    const Metadata& metadata = level->module()->metadata();
    for (const Token candidate : level->shared()->methods) {
      if (!metadata.equals(column::method_def_name, candidate, name)) continue;
      const Bytes blob = metadata.get(column::method_def_signature, candidate);
      if (signatures_match(wanted, {level->module(), blob, level->instantiation()}))
        return level->method_for(candidate);
    }
    if (name == ".ctor") break;
  }
  return nullptr;
}

Field* find_referenced_field(Type* type, std::string_view name, SignatureView wanted) {
  for (Type* level = type; level != nullptr; level = level->parent()) {
    for (Field& field : level->fields()) {
      if (field.name() == name &&
          signatures_match(wanted, {level->module(), field.signature_blob(), level->instantiation()})) {
        return &field;
      }
    }
  }
  return nullptr;
}

}  // namespace

Module::Module(Assembly& assembly, LoadContext& context, std::shared_ptr<const PeFile> file)
    : assembly_(assembly),
      context_(context),
      file_(std::move(file)),
      metadata_(std::make_unique<FileMetadata>(*file_)) {}

Module::Module(Assembly& assembly, LoadContext& context, std::unique_ptr<MetadataBuilder> builder)
    : assembly_(assembly),
      context_(context),
      file_(PeFile::none()),
      builder_(builder.get()),
      metadata_(std::move(builder)) {}

Module::~Module() = default;

World& Module::world() const { return context_.world(); }
bool Module::is_core_library() const { return this == world().core_library(); }
bool Module::is_permanent_file() const { return !context_.is_collectible() && file_->mapping() != nullptr; }

std::atomic<void*>& Module::cache_of(Token token) {
  if (!metadata_->is_valid(token)) fail_invalid_token(token);
  if (builder_ != nullptr) {
    const std::lock_guard lock(growing_cache_mutex_);
    return growing_cache_[token];
  }
  std::atomic<void*>* cells = lazily(caches_[static_cast<size_t>(table_of(token))], [&] {
    return context_.array<std::atomic<void*>>(metadata_->row_count(table_of(token))).data();
  });
  return cells[row_of(token) - 1];
}

template <typename T, typename Compute>
T* Module::cached(Token token, const Compute& compute) {
  return static_cast<T*>(lazily(cache_of(token), compute));
}

// An open-addressed table of the top-level TypeDef and ExportedType rows, by the hash of their simple names.
std::span<const Token> Module::name_index() {
  return *lazily(name_index_, [&] {
    const size_t count = size_t{metadata_->row_count(Table::TypeDef)} + metadata_->row_count(Table::ExportedType);
    const std::span<Token> index = context_.array<Token>(std::bit_ceil(count + count / 3 + 1));
    const auto add = [&](Token row, std::string_view name) {
      size_t place = hash_name(name);
      while (index[place & (index.size() - 1)] != 0) ++place;
      index[place & (index.size() - 1)] = row;
    };
    for (const Token row : metadata_->rows(Table::TypeDef)) {
      const uint32_t visibility = metadata_->get(column::type_def_flags, row) & type_flags::visibility_mask;
      if (visibility <= type_flags::is_public) add(row, metadata_->get(column::type_def_name, row));
    }
    for (const Token row : metadata_->rows(Table::ExportedType)) {
      const Token target = metadata_->get(column::exported_type_implementation, row);
      if (table_of(target) == Table::AssemblyRef) add(row, metadata_->get(column::exported_type_name, row));
    }
    return context_.make<std::span<Token>>(index);
  });
}

Token Module::find_type_row(QualifiedName name) {
  if (builder_ != nullptr) {
    for (const Token row : metadata_->rows(Table::TypeDef)) {
      if (metadata_->type_name(row) == name && metadata_->enclosing_type(row) == 0 && metadata_->is_complete(row))
        return row;
    }
    return 0;
  }
  const std::span<const Token> index = name_index();
  for (size_t place = hash_name(name.name);; ++place) {
    const Token row = index[place & (index.size() - 1)];
    if (row == 0 || metadata_->type_name(row) == name) return row;
  }
}

Type* Module::find_type(QualifiedName name) {
  const Token row = find_type_row(name);
  if (row == 0) return nullptr;
  if (table_of(row) == Table::TypeDef) return resolve_type(row);
  const RecursionGuard guard;
  check_depth(guard);
  return resolve_assembly(metadata_->get(column::exported_type_implementation, row))->module()->find_type(name);
}

Assembly* Module::resolve_assembly(Token reference) {
  if (table_of(reference) != Table::AssemblyRef) fail_token_kind(reference, "an assembly");
  return cached<Assembly>(reference, [&] {
    Assembly* bound = context_.bind(AssemblyName::read(*metadata_, reference), &assembly_);
    if (is_permanent_file()) world().reference_log().add({this, reference, bound->module()});
    return bound;
  });
}

Type* Module::resolve_type(Token token, const GenericContext& generics) {
  switch (table_of(token)) {
    case Table::TypeDef: return cached<Type>(token, [&] { return TypeFactory::define(*this, token); });
    case Table::TypeRef: return cached<Type>(token, [&] { return resolve_type_reference(token); });
    case Table::TypeSpec: break;
    default: fail_token_kind(token, "a type");
  }
  std::atomic<void*>& cache = cache_of(token);
  if (void* known = cache.load(std::memory_order_acquire)) return static_cast<Type*>(known);
  SignatureDecoder decoder(*this, metadata_->get(column::type_spec_signature, token), generics);
  Type* type = decoder.type();
  if (!decoder.used_context()) publish(cache, type);
  return type;
}

Type* Module::resolve_type_reference(Token token) {
  const RecursionGuard guard;
  check_depth(guard);
  const QualifiedName name = metadata_->type_name(token);
  const Token scope = metadata_->get(column::type_ref_scope, token);
  Module* home = this;
  Type* type = nullptr;
  if (table_of(scope) == Table::TypeRef && row_of(scope) != 0) {
    Type* enclosing = resolve_type(scope);
    home = enclosing->module();
    type = find_nested_type(enclosing, name);
  } else {
    if (table_of(scope) == Table::AssemblyRef) home = resolve_assembly(scope)->module();
    type = home->find_type(name);
  }
  if (type == nullptr) fail_missing_type(name, *home->assembly());
  return type;
}

Type* Module::resolve_definition(Token token) {
  if (table_of(token) != Table::TypeSpec) return resolve_type(token);
  ByteReader reader(metadata_->get(column::type_spec_signature, token));
  if (static_cast<ElementType>(reader.byte()) != ElementType::GenericInstance) return nullptr;
  reader.byte();
  return resolve_type(reader.type_token());
}

Type* Module::generic_parameter(Token token) {
  return cached<Type>(token, [&] { return TypeFactory::define_generic_parameter(*this, token); });
}

Type* Module::resolve_member_parent(Token member, const GenericContext& generics) {
  const Token parent = metadata_->get(column::member_ref_parent, member);
  return table_of(parent) == Table::ModuleRef ? global_type() : resolve_type(parent, generics);
}

// Of a MethodDef or a Field. A search would miss the processor's cache at nearly every step, so each run of a few rows
// remembers its last answer.
Type* Module::owner_of(Token member) {
  constexpr uint32_t rows_in_run = 8;
  const bool is_field = table_of(member) == Table::Field;
  const auto search = [&] {
    return resolve_type(metadata_->list_owner(is_field ? column::type_def_fields : column::type_def_methods, member));
  };
  if (builder_ != nullptr || !metadata_->is_valid(member)) return search();
  std::atomic<void*>& last_answer = lazily(caches_[static_cast<size_t>(table_of(member))], [&] {
    return context_.array<std::atomic<void*>>(metadata_->row_count(table_of(member)) / rows_in_run + 1).data();
  })[row_of(member) / rows_in_run];
  auto* owner = static_cast<Type*>(last_answer.load(std::memory_order_acquire));
  if (owner == nullptr || !(is_field ? owner->shared()->fields : owner->shared()->methods).contains(member))
    last_answer.store(owner = search(), std::memory_order_release);
  return owner;
}

Method* Module::resolve_method(Token token, const GenericContext& generics) {
  switch (table_of(token)) {
    case Table::MethodDef: return owner_of(token)->method_for(token);
    case Table::MemberRef: return resolve_method_reference(token, generics);
    case Table::MethodSpec: break;
    default: fail_token_kind(token, "a method");
  }
  Method* generic = resolve_method(metadata_->get(column::method_spec_method, token), generics);
  SignatureDecoder decoder(*this, metadata_->get(column::method_spec_instantiation, token), generics);
  TypeBuffer buffer;
  return generic->instantiate(decoder.method_instantiation(buffer));
}

// The search runs once, on the parent's definition. Each instantiation then takes the member with the same token.
Method* Module::resolve_method_reference(Token token, const GenericContext& generics) {
  const Token parent_token = metadata_->get(column::member_ref_parent, token);
  if (table_of(parent_token) == Table::MethodDef) return resolve_method(parent_token);
  const auto name = [&] { return metadata_->get(column::member_ref_name, token); };
  const Bytes blob = metadata_->get(column::member_ref_signature, token);
  if (has_field_signature(blob)) fail_token_kind(token, "a method");

  Type* parent = resolve_member_parent(token, generics);
  if (parent->is_array()) {
    Method* method = parent->try_find_method(name(), static_cast<int>(read_method_header(blob).parameter_count));
    if (method != nullptr) return method;
  }
  Method* found = cached<Method>(token, [&] {
    Type* open = parent->definition();
    Method* method =
        open->shared() == nullptr ? nullptr : find_referenced_method(open, name(), {this, blob, open->instantiation()});
    if (method == nullptr) {
      fail(FailureKind::MissingMethod,
           fmt::format("Method not found: '{}'.", describe_method_reference(*this, open, name(), blob)));
    }
    return method;
  });
  Type* owner = parent->find_ancestor(found->owner()->definition());
  if (owner == nullptr) fail(FailureKind::MissingMethod, fmt::format("Method not found: '{}'.", name()));
  return owner->method_for(found->token());
}

Field* Module::resolve_field(Token token, const GenericContext& generics) {
  if (table_of(token) == Table::Field) return owner_of(token)->field_for(token);
  if (!is_field(token)) fail_token_kind(token, "a field");
  Type* parent = resolve_member_parent(token, generics);
  const auto fail_missing = [&] {
    fail(FailureKind::MissingField, fmt::format("Field not found: '{}.{}'.", parent->definition()->full_name(),
                                                metadata_->get(column::member_ref_name, token)));
  };
  Field* found = cached<Field>(token, [&] {
    Type* open = parent->definition();
    Field* field =
        find_referenced_field(open, metadata_->get(column::member_ref_name, token),
                              {this, metadata_->get(column::member_ref_signature, token), open->instantiation()});
    if (field == nullptr) fail_missing();
    return field;
  });
  Type* owner = parent->find_ancestor(found->owner()->definition());
  if (owner == nullptr) fail_missing();
  return owner->field_for(found->token());
}

bool Module::is_field(Token token) const {
  if (table_of(token) != Table::MemberRef) return table_of(token) == Table::Field;
  return has_field_signature(metadata_->get(column::member_ref_signature, token));
}

std::u16string_view Module::resolve_string(Token token) {
  Bytes bytes = metadata_->user_string(token);
  if (reinterpret_cast<uintptr_t>(bytes.data()) % alignof(char16_t) != 0)
    bytes = context_.copy(bytes, alignof(char16_t));
  return {reinterpret_cast<const char16_t*>(bytes.data()), bytes.size() / sizeof(char16_t)};
}

}  // namespace hunch::vm
