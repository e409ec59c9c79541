// Finding, listing and instantiating types and their members. None of it runs managed code.

#include "runtime/api/boundary.h"
#include "runtime/api/signatures.h"
#include "vm/loader/assembly.h"
#include "vm/loader/load_context.h"
#include "vm/loader/world.h"
#include "vm/metadata/columns.h"
#include "vm/metadata/metadata.h"
#include "vm/types/casting.h"
#include "vm/types/constraints.h"
#include "vm/types/field.h"
#include "vm/types/method.h"
#include "vm/types/type.h"
#include "vm/types/type_definition.h"

namespace hunch::runtime::api {
namespace {

namespace column = vm::column;

// Null if there is none.
vm::Type* find_type(vm::Module& module, std::string_view name) {
  const size_t plus = name.rfind('+');
  if (plus == std::string_view::npos) return module.find_type(vm::split_type_name(name));
  vm::Type* enclosing = find_type(module, name.substr(0, plus));
  return enclosing != nullptr ? vm::find_nested_type(enclosing, {{}, name.substr(plus + 1)}) : nullptr;
}

// The methods of that name, less those that a derived class overrides or hides. Constructors are not inherited.
std::map<std::string, vm::Method*> overloads_of(vm::Type* type, std::string_view name) {
  std::vector<vm::Type*> levels = {type};
  if (type->is_interface()) levels.insert(levels.end(), type->interfaces().begin(), type->interfaces().end());
  for (vm::Type* base = type->parent(); base != nullptr && !name.starts_with('.'); base = base->parent())
    levels.push_back(base);

  std::map<std::string, vm::Method*> overloads;
  for (vm::Type* level : levels) {
    for (uint32_t index = 0; index < level->method_count(); index++) {
      if (vm::Method* method = level->method_at(index); method->name() == name)
        overloads.emplace(signature_text(method), method);
    }
  }
  return overloads;
}

vm::TokenRange properties_of(vm::Type* type) {
  if (type->shared() == nullptr) return {};
  const vm::Metadata& metadata = type->module()->metadata();
  const vm::Token row = metadata.find(column::property_map_parent, type->token());
  return row != 0 ? metadata.list(column::property_map_properties, row) : vm::TokenRange();
}

Property read_property(vm::Type* owner, vm::Token token) {
  constexpr uint32_t is_setter = 1;
  constexpr uint32_t is_getter = 2;
  const vm::Metadata& metadata = owner->module()->metadata();
  Property property{owner, token, metadata.get(column::property_name, token)};
  for (const vm::Token row : metadata.find_all(column::method_semantics_association, token)) {
    const uint32_t role = metadata.get(column::method_semantics_kind, row);
    if (role == is_getter || role == is_setter)
      (role == is_getter ? property.getter : property.setter) =
          owner->method_for(metadata.get(column::method_semantics_method, row));
  }
  return property;
}

HunchProperty* handle_of_property(const Call& call, vm::Type* owner, vm::Token token) {
  Embedding& embedding = call.embedding;
  const Property read = read_property(owner, token);
  const std::pair key(owner, token);
  std::unique_lock lock(embedding.mutex);
  const auto [place, is_new] = embedding.properties.emplace(key, read);
  lock.unlock();
  const Handle handle = embedding.intern(HandleKind::Property, &place->second, owner->context());
  if (is_new) {
    owner->context().on_unload([&embedding, key] {
      const std::lock_guard unloading(embedding.mutex);
      const auto known = embedding.properties.find(key);
      embedding.interned.erase(&known->second);
      embedding.properties.erase(known);
    });
  }
  return reinterpret_cast<HunchProperty*>(handle);
}

template <typename Item, typename Get>
void list(size_t total, Item** out, size_t capacity, size_t* count, const Get& get) {
  require(count, "count");
  if (capacity != 0) require(out, "out");
  std::vector<Item*> items(std::min(total, capacity));
  for (uint32_t index = 0; index < items.size(); index++) items[index] = get(index);
  std::ranges::copy(items, out);
  *count = total;
}

// Generic arguments from the host, whose contexts stay loaded while this lasts.
class TypeArguments {
 public:
  TypeArguments(const Call& call, const std::string& user, vm::TypeList parameters, HunchType* const* handles,
                size_t count)
      : user_(user), parameters_(parameters), anchors_(parameters.size()) {
    if (count != parameters.size()) refuse_argument("{} cannot take {} type arguments", user, count);
    for (size_t i = 0; i < count; i++) {
      const HandleTable::Entry entry = call.find(require(handles, "arguments")[i], HandleKind::Type, "arguments");
      anchors_[i] = entry.object;
      types.push_back(static_cast<vm::Type*>(entry.record));
      if (types[i]->is_void() || types[i]->is_type_desc() || types[i]->contains_generic_parameters())
        refuse_argument("{} cannot be a type argument", types[i]->display_name());
    }
  }

  void check_constraints(const vm::GenericContext& generics) const {
    if (const std::optional<uint32_t> broken = vm::find_violated_constraint(parameters_, generics)) {
      refuse_argument("{} breaks a constraint on {} in {}", types[*broken]->display_name(),
                      parameters_[*broken]->display_name(), user_);
    }
  }

  std::vector<vm::Type*> types;

 private:
  const std::string user_;
  const vm::TypeList parameters_;
  std::vector<vm::Object*> anchors_;
  const vm::RootedReferences rooted_anchors_{anchors_};
};

}  // namespace

std::string Property::display_name() const { return fmt::format("{}.{}", owner->display_name(), name); }

extern "C" {

HunchStatus hunch_find_type(HunchAssembly* assembly, const char* name, HunchType** out) {
  return enter([&](Call& call) {
    require(out, "out");
    vm::Assembly* home = call.resolve(assembly);
    vm::Type* type = find_type(*home->module(), require(name, "name"));
    if (type == nullptr) type = find_type(*call.world.core_library(), name);
    if (type == nullptr) refuse(HUNCH_NOT_FOUND, "{} has no type '{}'", home->name(), name);
    *out = call.handle_of(type);
  });
}

HunchStatus hunch_find_method(HunchType* type, const char* name, const char* signature, HunchMethod** out) {
  return enter([&](Call& call) {
    require(out, "out");
    vm::Type* owner = call.resolve(type);
    const auto overloads = overloads_of(owner, require(name, "name"));
    if (overloads.empty()) refuse(HUNCH_NOT_FOUND, "{} has no method '{}'", owner->display_name(), name);
    std::string choices;
    for (const auto& [text, method] : overloads) {
      if (signature != nullptr ? compact(text) == compact(signature) : overloads.size() == 1) {
        *out = call.handle_of(method);
        return;
      }
      choices.append(choices.empty() ? "" : " or ").append(text);
    }
    if (signature == nullptr) refuse_argument("{}.{} needs a signature: {}", owner->display_name(), name, choices);
    refuse(HUNCH_NOT_FOUND, "{}.{} is {}, and not {}", owner->display_name(), name, choices, signature);
  });
}

HunchStatus hunch_find_field(HunchType* type, const char* name, HunchField** out) {
  return enter([&](Call& call) {
    require(out, "out");
    vm::Type* owner = call.resolve(type);
    vm::Field* field = owner->try_find_field(require(name, "name"));
    if (field == nullptr) refuse(HUNCH_NOT_FOUND, "{} has no field '{}'", owner->display_name(), name);
    *out = call.handle_of(field);
  });
}

HunchStatus hunch_find_property(HunchType* type, const char* name, HunchProperty** out) {
  return enter([&](Call& call) {
    require(name, "name");
    require(out, "out");
    vm::Type* owner = call.resolve(type);
    for (vm::Type* level = owner; level != nullptr; level = level->parent()) {
      for (const vm::Token token : properties_of(level)) {
        if (!level->module()->metadata().equals(column::property_name, token, name)) continue;
        *out = handle_of_property(call, level, token);
        return;
      }
    }
    refuse(HUNCH_NOT_FOUND, "{} has no property '{}'", owner->display_name(), name);
  });
}

HunchStatus hunch_list_types(HunchAssembly* assembly, HunchType** out, size_t capacity, size_t* count) {
  return enter([&](Call& call) {
    vm::Module& module = *call.resolve(assembly)->module();
    const vm::TokenRange rows = module.metadata().rows(vm::Table::TypeDef);
    // The first row is <Module>.
    list(std::max(rows.size(), 1U) - 1, out, capacity, count,
         [&](uint32_t index) { return call.handle_of(module.resolve_type(rows[index + 1])); });
  });
}

HunchStatus hunch_list_methods(HunchType* type, HunchMethod** out, size_t capacity, size_t* count) {
  return enter([&](Call& call) {
    vm::Type* owner = call.resolve(type);
    list(owner->method_count(), out, capacity, count,
         [&](uint32_t index) { return call.handle_of(owner->method_at(index)); });
  });
}

HunchStatus hunch_list_fields(HunchType* type, HunchField** out, size_t capacity, size_t* count) {
  return enter([&](Call& call) {
    const std::span<vm::Field> fields = call.resolve(type)->fields();
    list(fields.size(), out, capacity, count, [&](uint32_t index) { return call.handle_of(&fields[index]); });
  });
}

HunchStatus hunch_list_properties(HunchType* type, HunchProperty** out, size_t capacity, size_t* count) {
  return enter([&](Call& call) {
    vm::Type* owner = call.resolve(type);
    const vm::TokenRange rows = properties_of(owner);
    list(rows.size(), out, capacity, count,
         [&](uint32_t index) { return handle_of_property(call, owner, rows[index]); });
  });
}

HunchStatus hunch_instantiate_type(HunchType* definition, HunchType* const* arguments, size_t count, HunchType** out) {
  return enter([&](Call& call) {
    require(out, "out");
    vm::Type* generic = call.resolve(definition, "definition");
    if (!generic->is_generic_definition()) refuse_argument("{} is not a generic definition", generic->display_name());
    const TypeArguments given(call, generic->display_name(), generic->instantiation(), arguments, count);
    given.check_constraints({given.types, {}});
    *out = call.handle_of(generic->instantiate(given.types));
  });
}

HunchStatus hunch_instantiate_method(HunchMethod* definition, HunchType* const* arguments, size_t count,
                                     HunchMethod** out) {
  return enter([&](Call& call) {
    require(out, "out");
    vm::Method* generic = call.resolve(definition, "definition");
    if (!generic->is_generic_definition()) refuse_argument("{} is not a generic definition", generic->display_name());
    const TypeArguments given(call, generic->display_name(), generic->instantiation(), arguments, count);
    given.check_constraints({generic->owner()->instantiation(), given.types});
    *out = call.handle_of(generic->instantiate(given.types));
  });
}

HunchStatus hunch_get_array_type(HunchType* element, HunchType** out) {
  return enter([&](Call& call) {
    require(out, "out");
    vm::Type* type = call.resolve(element, "element");
    check_storable(type);
    *out = call.handle_of(type->vector_type());
  });
}

HunchStatus hunch_is_assignable(HunchType* from, HunchType* to, bool* out) {
  return enter([&](Call& call) {
    vm::Type* source = call.resolve(from, "from");
    *require(out, "out") = vm::is_assignable(source, call.resolve(to, "to"));
  });
}

}  // extern "C"
}  // namespace hunch::runtime::api
