#pragma once

#include <atomic>
#include <string_view>

#include "vm/metadata/byte_reader.h"
#include "vm/metadata/flags.h"

namespace hunch::vm {

class Type;

// A field of one exact type.
class Field {
 public:
  Field(Type* owner, Token token);

  Type* owner() const { return owner_; }
  Token token() const { return token_; }
  std::string_view name() const;
  Bytes signature_blob() const;
  Type* type();

  uint16_t attributes() const { return attributes_; }  // See member_flags and field_flags.
  bool is_static() const { return (attributes_ & member_flags::is_static) != 0; }
  bool is_thread_static() const;
  bool is_init_only() const { return (attributes_ & field_flags::init_only) != 0; }
  bool is_literal() const { return (attributes_ & field_flags::literal) != 0; }
  bool has_rva() const { return (attributes_ & field_flags::has_rva) != 0; }
  bool has_attribute(std::string_view namespace_name, std::string_view name) const;

  // Of an instance field, from the first field byte: that is 8 past an Object*, and the start of an unboxed value.
  uint32_t offset();

  // Where a static that is not thread-static lives, for good. A struct lies there unboxed. The storage starts zeroed
  // (or holds the file's data, if has_rva()), and references in it are roots. This runs no class constructor.
  void* static_address();

  // A zeroed variable of its type in its context, whose references are roots.
  void* allocate_static_storage();

  // A small number, unique in the World, for a thread-static field.
  uint32_t thread_static_index();

 private:
  friend class TypeLoader;

  enum class Answer : uint8_t { Unknown, No, Yes };

  void* initial_data();

  Type* owner_;
  std::atomic<Type*> type_ = nullptr;
  std::atomic<void*> static_address_ = nullptr;
  Token token_;
  uint32_t offset_ = 0;
  std::atomic<uint32_t> thread_static_number_ = 0;  // The index plus one.
  uint16_t attributes_;
  mutable std::atomic<Answer> is_thread_static_ = Answer::Unknown;
};

}  // namespace hunch::vm
