#pragma once

#include <array>
#include <string>
#include <vector>

#include "runtime/reflection/handles.h"

namespace hunch::runtime {

// CoreLib's NativeAssemblyNameParts.
struct AssemblyNameParts {
  const char16_t* name;
  std::array<uint16_t, 4> version;
  const char16_t* culture;
  const uint8_t* public_key;
  uint32_t public_key_size;
  uint32_t flags;
};

// A copy of the parts, in the loader's form.
class OwnedAssemblyName {
 public:
  explicit OwnedAssemblyName(const AssemblyNameParts& parts);

  vm::AssemblyName view() const { return {name_, version_, culture_, public_key_, flags_}; }

 private:
  std::string name_;
  std::string culture_;
  std::vector<uint8_t> public_key_;
  std::array<uint16_t, 4> version_;
  uint32_t flags_;
};

// A new System.Reflection.AssemblyName.
Object* new_assembly_name(const vm::AssemblyName& name);

// Its FullName, which quotes the name and turns a key into its token.
vm::String* new_full_name(const vm::AssemblyName& name);

// The context behind an AssemblyLoadContext.
vm::LoadContext* context_of(Object* load_context);

}  // namespace hunch::runtime
