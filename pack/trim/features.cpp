#include "pack/trim/features.h"

#include "pack/trim/annotations.h"
#include "pack/trim/attributes.h"
#include "pack/trim/linker_xml.h"
#include "runtime/corelib/native_table.h"
#include "vm/failure.h"
#include "vm/loader/module.h"
#include "vm/loader/token_resolver.h"
#include "vm/metadata/il_reader.h"
#include "vm/types/field.h"
#include "vm/types/method.h"
#include "vm/types/type.h"

namespace hunch::pack {
namespace {

using namespace vm;

constexpr std::string_view substitutions_resource = "ILLink.Substitutions.xml";

int64_t value_of(pugi::xml_node element) {
  const pugi::xml_attribute value = element.attribute("value");
  return value.value()[0] == 't' || value.value()[0] == 'T' ? 1 : value.as_llong();
}

bool returns_small_integer(Method* method) {
  const ElementType result = method->signature().return_type->underlying_element_type();
  return result >= ElementType::Boolean && result <= ElementType::U4;
}

Method* find_symbol_reader(Module& core_library) {
  const std::vector<Type*> types = find_types(core_library, "System.Diagnostics.StackFrameHelper");
  return types.empty() ? nullptr : types[0]->try_find_method("GetSourceLineInfo");
}

}  // namespace

void Features::read(Module* module) {
  if (!modules_read_.insert(module).second) return;
  if (const std::optional<Bytes> text = find_resource(*module, substitutions_resource))
    read_substitutions(*module, *text);
  read_attributes(*module);
  if (Method* reader = module->is_core_library() ? find_symbol_reader(*module) : nullptr) leave_out(reader);
}

Method* Features::restore_symbol_reader(Module& core_library) {
  Method* reader = find_symbol_reader(core_library);
  if (reader != nullptr) substitutions_.erase(definition_of(reader));
  return reader;
}

// A substitution that we cannot make is only a saving lost: the method stays as it is.
void Features::read_substitutions(Module& module, Bytes text) {
  const LinkerXml xml(text, module.file().path() + ": " + std::string(substitutions_resource), switches_);
  for (const pugi::xml_node assembly : xml.assemblies()) {
    for (const pugi::xml_node resource : xml.children(assembly, "resource")) {
      if (std::string_view(resource.attribute("action").value()) == "remove")
        removed_resources_.emplace(&module, resource.attribute("name").value());
    }
    for (const pugi::xml_node element : xml.children(assembly, "type")) {
      for (Type* type : find_types(module, element.attribute("fullname").value())) {
        for (const pugi::xml_node stub : xml.children(element, "method")) {
          const std::vector<Method*> methods = find_methods(type, stub);
          if (methods.size() != 1 || methods[0]->is_constructor() ||
              std::string_view(stub.attribute("body").value()) != "stub")
            continue;
          if (methods[0]->signature().return_type->is_void() || returns_small_integer(methods[0]))
            substitutions_[definition_of(methods[0])] = value_of(stub);
        }
        for (const pugi::xml_node constant : xml.children(element, "field")) {
          // We store nothing in the field, so it must get that value by itself.
          Field* field =
              constant.attribute("initialize").as_bool() ? nullptr : type->try_find_field(member_name(constant));
          if (field != nullptr) substitutions_[definition_of(field)] = value_of(constant);
        }
      }
    }
  }
}

void Features::read_attributes(Module& module) {
  for (const Token token : module.metadata().rows(Table::CustomAttribute)) {
    const Row attribute{&module, token};
    const Row property = attribute.follow(column::custom_attribute_parent);
    if (property.table() != Table::Property) continue;
    const QualifiedName name = class_of_attribute(attribute);
    const bool is_switch = name == QualifiedName{code_analysis, "FeatureSwitchDefinitionAttribute"};
    if (!is_switch && name != QualifiedName{code_analysis, "FeatureGuardAttribute"}) continue;
    const std::vector<AttributeArgument> arguments = read_arguments(attribute).values;
    const std::vector<Row> accessors = accessors_of(property);
    if (arguments.size() != 1 || accessors.size() != 1 || !returns_small_integer(accessors[0].as_method())) continue;
    if (const auto setting = switches_.find(arguments[0].text); is_switch && setting != switches_.end())
      substitutions_[accessors[0]] = setting->second ? 1 : 0;
    // What it guards needs code that may be gone. A switch that is set wins. The framework's guards would take away
    // what the app's author never agreed to do without, such as [DefaultValue(typeof(T), text)].
    if (!is_switch && !framework_assemblies_.contains(module.file().path()) &&
        arguments[0].text.starts_with("System.Diagnostics.CodeAnalysis.RequiresUnreferencedCodeAttribute"))
      substitutions_.emplace(accessors[0], 0);
  }
}

std::optional<int64_t> Features::substitution_for(Row method) {
  read(method.module);
  const auto found = substitutions_.find(method);
  return found != substitutions_.end() ? std::optional(found->second) : std::nullopt;
}

std::optional<int64_t> Features::constant_of(Field* field) { return substitution_for(definition_of(field)); }

std::optional<int64_t> Features::constant_of(Method* method) {
  if (method->is_virtual() && !method->is_final()) return std::nullopt;
  const Row row = definition_of(method);
  if (const std::optional<int64_t> value = substitution_for(row)) return value;
  if (!method->is_static() || method->parameter_count() != 0) return std::nullopt;
  const auto [entry, is_new] = results_.try_emplace(row);
  if (is_new) entry->second = evaluate(row.as_method());
  return entry->second;
}

// Its body must be one constant, or one call of a constant method.
std::optional<int64_t> Features::evaluate(Method* method) {
  constexpr size_t longest = 6;
  const bool is_replaced =
      method->is_intrinsic() || (method->module()->is_core_library() && runtime::find_native(method) != nullptr);
  if (is_replaced || !returns_small_integer(method)) return std::nullopt;
  const MethodBody* body = method->body();
  if (body == nullptr || body->il.size() > longest) return std::nullopt;
  const vm::IlInstruction first = vm::read_il(body->il, 0);
  if (vm::read_il(body->il, first.end).opcode != vm::Il::Ret) return std::nullopt;
  if (first.opcode == vm::Il::LdcI4) return first.operand;
  if (first.opcode != vm::Il::Call) return std::nullopt;
  return constant_of(method->resolver().resolve_method(first.token()));
}

bool Features::keeps_resource(Row resource) {
  read(resource.module);
  const std::string_view name = resource.get(column::manifest_resource_name);
  return !(name.starts_with("ILLink.") && name.ends_with(".xml")) &&
         !removed_resources_.contains({resource.module, std::string(name)});
}

}  // namespace hunch::pack
