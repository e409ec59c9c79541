#include "pack/trim/descriptors.h"

#include <fmt/core.h>

#include "base/result.h"
#include "pack/trim/linker_xml.h"
#include "pack/trim/scanner.h"
#include "pack/trim/type_names.h"
#include "vm/loader/assembly.h"
#include "vm/metadata/byte_writer.h"
#include "vm/types/method.h"
#include "vm/types/type.h"

namespace hunch::pack {
namespace {

using namespace vm;

constexpr Members all_fields = members::public_fields | members::other_fields;
constexpr Members all_methods =
    members::public_constructors | members::other_constructors | members::public_methods | members::other_methods;

class DescriptorReader {
 public:
  DescriptorReader(Scanner& scanner, Bytes text, const std::string& origin, bool warns)
      : scanner_(scanner), xml_(text, origin, scanner.features().switches()), warns_(warns) {}

  void apply(Module& home) {
    for (const pugi::xml_node element : xml_.assemblies()) {
      const std::string_view name = element.attribute("fullname").value();
      if (Module* module = name == "*" ? &home : find_named_module(name, home)) {
        apply_assembly(element, *module);
      } else {
        report_missing(name);
      }
    }
  }

 private:
  void apply_assembly(pugi::xml_node assembly, Module& module) {
    const std::string_view preserve = assembly.attribute("preserve").value();
    const bool has_children = !assembly.child("type").empty() || !assembly.child("namespace").empty();
    if (preserve == "all" || (preserve.empty() && !has_children)) keep_whole_assembly(scanner_, module);
    for (const pugi::xml_node element : xml_.children(assembly, "namespace")) {
      for (Type* type : find_types(module, element.attribute("fullname").value() + std::string(".*")))
        scanner_.expose_declared_members(type, members::all_but_nested_types);
    }
    for (const pugi::xml_node element : xml_.children(assembly, "type")) {
      const std::vector<Type*> types = find_types(module, element.attribute("fullname").value());
      if (types.empty()) report_missing(element.attribute("fullname").value());
      for (Type* type : types) apply_type(element, type);
    }
  }

  void apply_type(pugi::xml_node element, Type* type) {
    std::vector<Method*> methods;
    for (const pugi::xml_node method : xml_.children(element, "method")) {
      const std::vector<Method*> found = find_methods(type, method);
      if (found.empty()) report_missing(fmt::format("{}.{}", type->full_name(), member_name(method)));
      methods.insert(methods.end(), found.begin(), found.end());
    }
    std::vector<std::pair<Members, std::string>> others;
    const auto add_named = [&](const char* tag, Members kind) {
      for (const pugi::xml_node member : xml_.children(element, tag)) others.emplace_back(kind, member_name(member));
    };
    add_named("field", all_fields);
    add_named("property", members::public_properties | members::other_properties);
    add_named("event", members::public_events | members::other_events);

    const std::string_view preserve = element.attribute("preserve").value();
    const bool has_children =
        !element.find_child([](pugi::xml_node child) { return child.type() == pugi::node_element; }).empty();
    if (preserve == "all" || (preserve.empty() && !has_children)) others.emplace_back(members::all, "");
    if (preserve == "fields") others.emplace_back(all_fields, "");
    if (preserve == "methods") others.emplace_back(all_methods, "");

    Scanner& scanner = scanner_;
    scanner.when_kept(type, [&scanner, type, methods, others] {
      for (Method* method : methods) scanner.expose(method);
      for (const auto& [kind, name] : others) scanner.expose_declared_members(type, kind, name);
    });
    if (element.attribute("required").as_bool(true)) scanner.construct(type);
  }

  void report_missing(std::string_view name) const {
    if (warns_) scanner_.warn(fmt::format("there is no {}", name));
  }

  Scanner& scanner_;
  const LinkerXml xml_;
  bool warns_;
};

}  // namespace

void apply_descriptor(Scanner& scanner, Bytes text, const std::string& origin, Module& home) {
  DescriptorReader(scanner, text, origin, true).apply(home);
}

void apply_embedded_descriptors(Scanner& scanner, Module& module) {
  // Older libraries name it after themselves.
  for (const std::string& name :
       {std::string("ILLink.Descriptors.xml"), std::string(module.assembly()->name()) + ".xml"}) {
    const std::optional<Bytes> text = find_resource(module, name);
    if (!text || as_text(*text).find("<linker") == std::string_view::npos) continue;
    DescriptorReader(scanner, *text, module.file().path() + ": " + name, !scanner.is_of_framework(&module))
        .apply(module);
  }
}

void apply_root(Scanner& scanner, std::string_view name, Module& home) {
  const size_t comma = std::min(name.find(','), name.size());
  const size_t colons = std::min(name.find("::"), comma);
  const std::string_view member = colons < comma ? name.substr(colons + 2, comma - colons - 2) : "";
  if (Module* module = colons == name.size() ? find_named_module(name, home) : nullptr)
    return keep_whole_assembly(scanner, *module);

  Type* type = scanner.keep_named_type(fmt::format("{}{}", name.substr(0, colons), name.substr(comma)), home);
  if (type == nullptr || type->shared() == nullptr)
    throw Error{
        fmt::format("--root: there is no assembly or type '{}'; a type outside the app needs ', ASSEMBLY'", name)};
  const bool has_member = member.empty() || type->try_find_method(member) != nullptr ||
                          type->try_find_field(member) != nullptr ||
                          type->try_find_method(fmt::format("get_{}", member)) != nullptr ||
                          type->try_find_method(fmt::format("set_{}", member)) != nullptr ||
                          type->try_find_method(fmt::format("add_{}", member)) != nullptr;
  if (!has_member) throw Error{fmt::format("--root: {} has no member '{}'", type->full_name(), member)};
  scanner.expose_members(type, members::all, member);
}

void keep_whole_assembly(Scanner& scanner, Module& module) {
  for (const Token token : module.metadata().rows(Table::TypeDef)) scanner.marks().add({&module, token}, Use::Exposed);
  for (const Token token : module.metadata().rows(Table::ExportedType)) {
    if (table_of(module.metadata().get(column::exported_type_implementation, token)) == Table::AssemblyRef)
      scanner.keep(Row{&module, token});
  }
}

}  // namespace hunch::pack
