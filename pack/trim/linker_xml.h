#pragma once

#include <map>
#include <optional>
#include <pugixml.hpp>
#include <string>
#include <vector>

#include "pack/trim/features.h"

// The XML in which libraries name their roots and their substitutions, for Microsoft's trimmer and for this one.
namespace hunch::pack {

class LinkerXml {
 public:
  // Throws an Error that starts with `origin`. The names of elements and attributes may be in any case.
  LinkerXml(vm::Bytes text, const std::string& origin, const Switches& switches);

  // The children of that name whose `feature` condition holds, if they have one.
  std::vector<pugi::xml_node> children(pugi::xml_node parent, const char* name) const;
  pugi::xml_node root() const { return document_.child("linker"); }
  std::vector<pugi::xml_node> assemblies() const { return children(root(), "assembly"); }

 private:
  pugi::xml_document document_;
  const Switches& switches_;
};

// The contents of a module's resource, or nothing.
std::optional<vm::Bytes> find_resource(vm::Module& module, std::string_view name);

// "Namespace.Outer/Inner", in which * is any text.
std::vector<vm::Type*> find_types(vm::Module& module, std::string_view pattern);

// The methods that an element's `name` or `signature` means. A signature's parameters are only counted.
std::vector<vm::Method*> find_methods(vm::Type* type, pugi::xml_node element);

// The `name`, or the name in the `signature`.
std::string_view member_name(pugi::xml_node element);

}  // namespace hunch::pack
