#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "vm/types/signature.h"

// Siblings are instantiations of one method that differ only in reference types, which are called their variants:
// `List<(Cat, int)>.Add` and `List<(Dog, int)>.Add` are siblings, with the variants Cat and Dog. Whatever is made of
// the variants has the same layout and convention in each.
namespace hunch::vm {

class Field;
class Method;

class Variants {
 public:
  // Nothing if the method has no sibling, has open arguments, or has very many.
  static std::optional<Variants> of(const Method* method);

  // In order, with repeats.
  TypeList types() const { return {types_, count_}; }
  // The same for siblings, and seldom for others.
  uint64_t family_hash() const { return hash_; }

  static bool are_siblings(const Method* a, const Method* b);

 private:
  static constexpr size_t capacity = 12;

  bool collect(TypeList arguments, uint32_t& steps_left);

  Type* types_[capacity];
  size_t count_ = 0;
  uint64_t hash_ = 0;
};

// Whether one of `parts` is the record, or something that it is made of. Nothing if a Substitution could not replace
// it there, or if the record is too large to search.
std::optional<bool> is_made_of(const Type* type, TypeList parts);
std::optional<bool> is_made_of(const Method* method, TypeList parts);
std::optional<bool> is_made_of(const Field* field, TypeList parts);

// Replaces each of some types with another, wherever it occurs. `is_made_of` must have an answer for what it is given.
class Substitution {
 public:
  Substitution(TypeList from, TypeList to);

  // Whether what is repeated in `from` is in `to` as well.
  bool is_consistent() const { return is_consistent_; }

  // These may throw a Failure.
  Type* apply(Type* type);
  Method* apply(Method* method);
  Field* apply(Field* field);

 private:
  struct Pair {
    const Type* from;
    Type* to;
  };

  Type* rebuild(Type* type);
  template <typename Generic>
  Generic* instantiate_like(Generic* generic, TypeList arguments);

  std::vector<Pair> known_;
  bool is_consistent_ = true;
};

}  // namespace hunch::vm
