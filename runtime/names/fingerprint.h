#pragma once

#include <cstdint>
#include <optional>

#include "vm/metadata/il_body.h"

namespace hunch::vm {
class Metadata;
class Method;
}  // namespace hunch::vm

// Hashes that stay the same when an assembly is built again around an unchanged method: each token counts as the names
// that it stands for. They load nothing, and throw a Failure for malformed metadata.
namespace hunch::runtime {

// As its file holds it, if that has one.
std::optional<vm::IlBody> il_body_of(vm::Method* method);

// Tells a method from its overloads.
uint64_t hash_signature(vm::Method* method);

// Of its IL and its exception clauses. 0 if the file has none for it.
uint64_t hash_body(vm::Method* method);
uint64_t hash_body(const vm::Metadata& metadata, const vm::IlBody& body);

}  // namespace hunch::runtime
