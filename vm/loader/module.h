#pragma once

#include <array>
#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string_view>

#include "vm/metadata/metadata.h"
#include "vm/metadata/pe_file.h"
#include "vm/types/signature.h"

namespace hunch::vm {

class Assembly;
class Field;
class LoadContext;
class MetadataBuilder;
class Method;
class World;
struct Object;

// One file's metadata, and the meaning of its tokens. Any thread may resolve them; a bad one throws a Failure.
class Module {
 public:
  Module(Assembly& assembly, LoadContext& context, std::shared_ptr<const PeFile> file);
  Module(Assembly& assembly, LoadContext& context, std::unique_ptr<MetadataBuilder> builder);
  ~Module();

  Assembly* assembly() const { return &assembly_; }
  LoadContext& context() const { return context_; }
  World& world() const;
  const PeFile& file() const { return *file_; }
  const Metadata& metadata() const { return *metadata_; }
  MetadataBuilder* builder() const { return builder_; }  // Null unless Reflection.Emit is making the module.
  bool is_core_library() const;
  // Whether it is mapped from a file, and stays loaded. Only such a module means anything to another process.
  bool is_permanent_file() const;

  // The type `<Module>`, which holds global members. Its class constructor is the module's initializer.
  Type* global_type() { return resolve_type(make_token(Table::TypeDef, 1)); }

  // The top-level type of that name, defined here or forwarded from here; or null.
  Type* find_type(QualifiedName name);

  Type* resolve_type(Token token, const GenericContext& generics = {});
  Method* resolve_method(Token token, const GenericContext& generics = {});
  Field* resolve_field(Token token, const GenericContext& generics = {});
  Assembly* resolve_assembly(Token reference);
  std::u16string_view resolve_string(Token token);

  // Like `resolve_type`, but stops at the generic definition and leaves its arguments unloaded. Null for
  // an array, a pointer or a variable.
  Type* resolve_definition(Token token);

  // Settles what an AssemblyRef or a MemberRef means: an Assembly, or a Method or a Field of any instantiation.
  void bind_reference(Token reference, void* target) { cache_of(reference).store(target, std::memory_order_release); }

  // What an AssemblyRef or a TypeRef has been resolved to, or null.
  Assembly* known_assembly(Token reference) { return static_cast<Assembly*>(cache_of(reference).load()); }
  Type* known_type(Token reference) { return static_cast<Type*>(cache_of(reference).load()); }

  // The type that stands for a GenericParam row.
  Type* generic_parameter(Token token);

  // Whether a Field, MethodDef, MethodSpec or MemberRef token names a field.
  bool is_field(Token token) const;

  // The root that holds its RuntimeModule, once reflection has asked for one.
  std::atomic<Object**> exposed_object = nullptr;

  enum class Origin : uint8_t { Unknown, ClassLibrary, Elsewhere };
  mutable std::atomic<Origin> known_origin = Origin::Unknown;  // See is_of_class_library().
  enum class Build : uint8_t { Unknown, Debug, Release };
  mutable std::atomic<Build> known_build = Build::Unknown;  // See is_debug_build().

 private:
  std::atomic<void*>& cache_of(Token token);
  template <typename T, typename Compute>
  T* cached(Token token, const Compute& compute);

  Type* owner_of(Token member);
  std::span<const Token> name_index();
  Token find_type_row(QualifiedName name);
  Type* resolve_type_reference(Token token);
  Type* resolve_member_parent(Token member, const GenericContext& generics);
  Method* resolve_method_reference(Token token, const GenericContext& generics);

  Assembly& assembly_;
  LoadContext& context_;
  std::shared_ptr<const PeFile> file_;
  MetadataBuilder* builder_ = nullptr;
  std::unique_ptr<const Metadata> metadata_;
  std::array<std::atomic<std::atomic<void*>*>, table_count> caches_{};  // For each table, a cell for each row.
  std::atomic<const std::span<Token>*> name_index_ = nullptr;
  std::mutex growing_cache_mutex_;
  std::map<Token, std::atomic<void*>> growing_cache_;  // In place of `caches_`, for tables that grow.
};

}  // namespace hunch::vm
