#include "pack/trim/linker_xml.h"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>

#include "base/result.h"
#include "base/text.h"
#include "pack/trim/type_names.h"
#include "vm/loader/module.h"
#include "vm/types/method.h"
#include "vm/types/type.h"

namespace hunch::pack {
namespace {

using namespace vm;

uint32_t count_parameters(std::string_view signature) {
  signature.remove_prefix(signature.find('(') + 1);
  uint32_t count = signature.starts_with(')') ? 0 : 1;
  int depth = 0;
  for (const char letter : signature) {
    if (letter == '<' || letter == '[') ++depth;
    if (letter == '>' || letter == ']') --depth;
    if (letter == ',' && depth == 0) ++count;
  }
  return count;
}

struct NameFolder final : pugi::xml_tree_walker {
  bool for_each(pugi::xml_node& node) override {
    node.set_name(in_lower_case(node.name()).c_str());
    for (pugi::xml_attribute attribute : node.attributes()) attribute.set_name(in_lower_case(attribute.name()).c_str());
    return true;
  }
};

}  // namespace

LinkerXml::LinkerXml(Bytes text, const std::string& origin, const Switches& switches) : switches_(switches) {
  const pugi::xml_parse_result result = document_.load_buffer(text.data(), text.size());
  if (!result) throw Error{fmt::format("{}: {}, at byte {}", origin, result.description(), result.offset)};
  NameFolder folder;
  document_.traverse(folder);
  if (!root()) throw Error{fmt::format("{}: its root element is not <linker>", origin)};
}

std::vector<pugi::xml_node> LinkerXml::children(pugi::xml_node parent, const char* name) const {
  std::vector<pugi::xml_node> found;
  for (const pugi::xml_node child : parent.children(name)) {
    if (const pugi::xml_attribute feature = child.attribute("feature")) {
      const auto setting = switches_.find(feature.value());
      const bool holds = setting != switches_.end() ? setting->second == child.attribute("featurevalue").as_bool()
                                                    : child.attribute("featuredefault").as_bool();
      if (!holds) continue;
    }
    found.push_back(child);
  }
  return found;
}

std::optional<Bytes> find_resource(Module& module, std::string_view name) {
  for (const Token token : module.metadata().rows(Table::ManifestResource)) {
    const Row row{&module, token};
    if (row.get(column::manifest_resource_name) == name &&
        row_of(row.get(column::manifest_resource_implementation)) == 0)
      return module.file().resource(row.get(column::manifest_resource_offset));
  }
  return std::nullopt;
}

std::vector<Type*> find_types(Module& module, std::string_view pattern) {
  std::string name(pattern);
  std::ranges::replace(name, '/', '+');
  std::vector<Type*> types;
  if (name.find('*') == std::string::npos) {
    const NamedType named = find_named_type(name, module);
    const bool is_there =
        named.type != nullptr && named.type->shared() != nullptr && named.lookups[0].module == &module;
    if (is_there) types.push_back(named.type->definition());
    return types;
  }
  for (const Token token : module.metadata().rows(Table::TypeDef)) {
    if (fnmatch(name.c_str(), full_name_of({&module, token}).c_str(), 0) == 0)
      types.push_back(module.resolve_type(token));
  }
  return types;
}

std::string_view member_name(pugi::xml_node element) {
  if (const pugi::xml_attribute name = element.attribute("name")) return name.value();
  std::string_view signature = element.attribute("signature").value();
  signature = signature.substr(0, signature.find('('));
  signature.remove_prefix(signature.rfind(' ') + 1);
  return signature.ends_with('>') ? signature.substr(0, signature.rfind('<')) : signature;
}

std::vector<Method*> find_methods(Type* type, pugi::xml_node element) {
  const std::string_view signature = element.attribute("signature").value();
  const std::string_view name = member_name(element);
  std::vector<Method*> methods;
  for (uint32_t index = 0; index < type->method_count(); ++index) {
    Method* method = type->method_at(index);
    if (method->name() == name && (signature.empty() || method->parameter_count() == count_parameters(signature)))
      methods.push_back(method);
  }
  return methods;
}

}  // namespace hunch::pack
