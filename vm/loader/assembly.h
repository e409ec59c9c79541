#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "vm/loader/module.h"

namespace hunch::vm {

// The identity of an assembly, or a request for one. It borrows its text.
struct AssemblyName {
  static constexpr uint16_t unspecified = 0xFFFF;
  static constexpr uint32_t has_full_key = 0x1;

  std::string_view name;
  std::array<uint16_t, 4> version{unspecified, unspecified, unspecified, unspecified};
  std::string_view culture;
  Bytes public_key;  // The whole key or its eight-byte token, as `flags` says.
  uint32_t flags = 0;

  // Reads the Assembly row or an AssemblyRef row.
  static AssemblyName read(const Metadata& metadata, Token row);

  // What a request says of the platform. On .NET, any processor but these two means portable code.
  enum class Processor : uint8_t { Unspecified, Portable, X86, X64 };
  Processor processor() const;
  std::string_view processor_text() const;  // Such as ", processorArchitecture=x86".
  bool is_for_windows_runtime() const;

  // Of a file that need not be loaded, and whose text it borrows. Nothing if it has no manifest. Throws a Failure if it
  // is malformed.
  static std::optional<AssemblyName> read(const PeFile& file);

  // For messages: "Name, Version=1.0.0.0, Culture=neutral, PublicKeyToken=null". A whole key is left out.
  std::string full_name() const;
};

// A unit of deployment. .NET allows it exactly one module.
class Assembly {
 public:
  Assembly(LoadContext& context, std::shared_ptr<const PeFile> file);
  Assembly(LoadContext& context, std::unique_ptr<MetadataBuilder> builder);

  const AssemblyName& identity() const { return identity_; }
  std::string_view name() const { return identity_.name; }
  const std::string& path() const { return module_.file().path(); }  // Empty if it was loaded from memory.
  LoadContext& context() const { return module_.context(); }
  Module* module() { return &module_; }

  Method* entry_point();  // Null in a library.
  bool has_attribute(std::string_view namespace_name, std::string_view name) const;

  // Whether Reflection.Emit made it.
  bool is_dynamic() const { return module_.builder() != nullptr; }

  // The root that holds its RuntimeAssembly, once reflection has asked for one.
  std::atomic<Object**> exposed_object = nullptr;

 private:
  Module module_;
  AssemblyName identity_;
};

}  // namespace hunch::vm
