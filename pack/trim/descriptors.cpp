#include "pack/trim/descriptors.h"

#include <fmt/core.h>

#include "base/result.h"
#include "base/text.h"
#include "pack/trim/linker_xml.h"
#include "pack/trim/scanner.h"
#include "pack/trim/type_names.h"
#include "vm/loader/assembly.h"
#include "vm/metadata/byte_writer.h"
#include "vm/types/method.h"
#include "vm/types/type.h"
#include "vm/types/type_definition.h"

namespace hunch::pack {
namespace {

using namespace vm;

constexpr Members all_fields = members::public_fields | members::other_fields;
constexpr Members all_methods =
    members::public_constructors | members::other_constructors | members::public_methods | members::other_methods;

bool has_member(Type* type, std::string_view name) {
  const auto has_method = [&](std::string_view prefix) {
    return type->try_find_method(fmt::format("{}{}", prefix, name)) != nullptr;
  };
  return type->try_find_field(name) != nullptr ||
         std::ranges::any_of(std::array{"", "get_", "set_", "add_"}, has_method);
}

bool has_elements(pugi::xml_node parent) {
  return !parent.find_child([](pugi::xml_node child) { return child.type() == pugi::node_element; }).empty();
}

class DescriptorReader {
 public:
  DescriptorReader(Scanner& scanner, Bytes text, const std::string& origin, bool warns)
      : scanner_(scanner), xml_(text, origin, scanner.features().switches()), warns_(warns) {}

  void apply(Module& home) {
    expect_only(xml_.root(), {"assembly"});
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
    expect_only(assembly, {"namespace", "type", "resource", "attribute"});
    if (what_to_preserve(assembly, {"all", "nothing"}) == "all") keep_whole_assembly(scanner_, module);
    for (const pugi::xml_node element : xml_.children(assembly, "namespace")) {
      const std::string name = element.attribute("fullname").value();
      const std::vector<Type*> types = find_types(module, name + ".*");
      if (types.empty()) report_missing(name);
      for (Type* type : types) scanner_.expose_declared_members(type, members::all_but_nested_types);
    }
    for (const pugi::xml_node element : xml_.children(assembly, "type")) {
      const std::vector<Type*> types = find_types(module, element.attribute("fullname").value());
      if (types.empty()) report_missing(element.attribute("fullname").value());
      for (Type* type : types) apply_type(element, type);
    }
  }

  void apply_type(pugi::xml_node element, Type* type) {
    expect_only(element, {"type", "method", "field", "property", "event", "attribute"});
    for (const pugi::xml_node inner : xml_.children(element, "type")) {
      Type* nested = find_nested_type(type, {{}, member_name(inner)});
      nested != nullptr ? apply_type(inner, nested) : report_missing(type, inner);
    }
    std::vector<Method*> methods;
    for (const pugi::xml_node method : xml_.children(element, "method")) {
      const std::vector<Method*> found = find_methods(type, method);
      if (found.empty()) report_missing(type, method);
      methods.insert(methods.end(), found.begin(), found.end());
    }
    std::vector<std::pair<Members, std::string>> others;
    const auto add_named = [&](const char* tag, Members kind) {
      for (const pugi::xml_node member : xml_.children(element, tag)) {
        if (!has_member(type, member_name(member))) report_missing(type, member);
        others.emplace_back(kind, member_name(member));
      }
    };
    add_named("field", all_fields);
    add_named("property", members::public_properties | members::other_properties);
    add_named("event", members::public_events | members::other_events);

    const std::string preserve = what_to_preserve(element, {"all", "fields", "methods", "nothing"});
    if (preserve == "all") others.emplace_back(members::all, "");
    if (preserve == "fields") others.emplace_back(all_fields, "");
    if (preserve == "methods") others.emplace_back(all_methods, "");

    Scanner& scanner = scanner_;
    scanner.when_kept(type, [&scanner, type, methods, others] {
      for (Method* method : methods) scanner.expose(method);
      for (const auto& [kind, name] : others) scanner.expose_declared_members(type, kind, name);
    });
    if (element.attribute("required").as_bool(true)) scanner.construct(type);
  }

  std::string what_to_preserve(pugi::xml_node element, std::initializer_list<std::string_view> choices) const {
    const std::string_view given = element.attribute("preserve").value();
    if (given.empty()) return has_elements(element) ? "nothing" : "all";
    std::string choice = in_lower_case(std::string(given));
    if (std::ranges::count(choices, choice) != 0) return choice;
    if (warns_)
      scanner_.warn(fmt::format(R"(<{}> cannot have preserve="{}", so all of it is kept)", element.name(), given));
    return "all";
  }

  void expect_only(pugi::xml_node parent, std::initializer_list<std::string_view> names) const {
    for (const pugi::xml_node child : parent) {
      if (warns_ && child.type() == pugi::node_element && std::ranges::count(names, child.name()) == 0)
        scanner_.warn(fmt::format("<{}> means nothing in <{}>, and is ignored", child.name(), parent.name()));
    }
  }

  void report_missing(Type* type, pugi::xml_node member) const {
    report_missing(fmt::format("{}.{}", type->full_name(), member_name(member)));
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
    if (!text || in_lower_case(std::string(as_text(*text))).find("<linker") == std::string::npos) continue;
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
  if (!member.empty() && !has_member(type, member))
    throw Error{fmt::format("--root: {} has no member '{}'", type->full_name(), member)};
  scanner.expose_members(type, members::all, member);
}

void keep_whole_assembly(Scanner& scanner, Module& module) {
  for (const Token token : module.metadata().rows(Table::TypeDef)) scanner.marks().add({&module, token}, Use::Exposed);
  scanner.keep_all_types(module);
}

}  // namespace hunch::pack
