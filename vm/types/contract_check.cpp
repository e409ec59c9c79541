#include "vm/types/contract_check.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>
#include <set>
#include <tuple>

#include "base/check.h"
#include "vm/contract/contract.h"
#include "vm/loader/library_version.h"
#include "vm/loader/module.h"
#include "vm/loader/world.h"
#include "vm/types/field.h"
#include "vm/types/method.h"
#include "vm/types/type.h"
#include "vm/types/type_definition.h"
#include "vm/types/type_names.h"

namespace hunch::vm {
namespace {

using contract::Kind;

std::atomic<bool> is_enforced = false;

// Microsoft's trimmer drops them.
std::string without_parameter_names(std::string text) {
  for (size_t colon = 0; (colon = text.find(": ", colon)) < text.rfind("): ") && text.find('(') < colon;) {
    const size_t start = text.find_last_of("( ", colon) + 1;
    text.erase(start, colon + 2 - start);
    colon = start;
  }
  return text;
}

class Index {
 public:
  explicit Index(uint16_t version) {
    for (const contract::Row& row : contract::rows(version)) {
      if (row.kind == Kind::AllIntrinsic) intrinsic_classes_.push_back(row);
      const Kind kind = row.kind == Kind::TypeIfUsed ? Kind::Type : row.kind == Kind::Offset ? Kind::Field : row.kind;
      rows_.emplace(kind, row.type, without_parameter_names(std::string(row.text)));
    }
  }

  bool has(Kind kind, std::string_view type, const std::string& text) const {
    const auto covers = [&](const contract::Row& row) { return row.covers(type); };
    if (kind == Kind::Intrinsic && std::ranges::any_of(intrinsic_classes_, covers)) return true;
    return rows_.contains({kind, type, without_parameter_names(text)});
  }

 private:
  std::set<std::tuple<Kind, std::string_view, std::string>> rows_;
  std::vector<contract::Row> intrinsic_classes_;
};

bool applies_to(Type* type) {
  return is_enforced.load(std::memory_order_relaxed) && !type->is_array() && type->module()->is_core_library();
}

const Index& index_for(uint16_t version) {
  // Never destroyed: threads may still be compiling while a host's process exits.
  static auto& indexes = *new std::map<uint16_t, Index>();
  static constinit std::mutex mutex;
  const std::lock_guard lock(mutex);
  return indexes.try_emplace(version, version).first->second;
}

void require_row(Kind kind, std::string_view macro, Type* owner, const std::string& text) {
  const Index& index = index_for(library_version(owner->world()));
  const std::string type = qualified_definition_name(owner);
  if (index.has(kind, type, text)) return;
  fatal(fmt::format("the contract in vm/contract/ lacks {}(\"{}\") for {}", macro, text.empty() ? type : text, type));
}

// What any class may have, or any that a host names.
bool is_conventional(Method* method) {
  if (method->owner()->is_delegate()) return method->name() == "Invoke";
  return method->is_constructor() && (method->parameter_count() == 0 || method->owner()->name().ends_with("Exception"));
}

std::string parameter_list(Method* method) {
  const TypeList types = method->signature().parameters;
  const std::vector<const char*> names = parameter_names(method);
  std::string text;
  for (size_t i = 0; i < types.size(); ++i)
    text += fmt::format("{}{}: {}", i == 0 ? "" : ", ", names[i], types[i]->display_name());
  return text;
}

}  // namespace

Type* find_contract_type(World& world, std::string_view name) {
  const size_t plus = name.rfind('+');
  if (plus == std::string_view::npos) return world.core_library()->find_type(split_type_name(name));
  Type* enclosing = find_contract_type(world, name.substr(0, plus));
  return enclosing != nullptr ? find_nested_type(enclosing, {{}, name.substr(plus + 1)}) : nullptr;
}

std::string contract_text(Method* method) {
  method = method->owner()->definition()->method_for(method->token());
  std::string text = fmt::format("{}{}{}", method->is_static() ? "static " : "", method->is_virtual() ? "virtual " : "",
                                 method->name());
  for (Type* parameter : method->instantiation())
    text += fmt::format("{}{}", parameter == method->instantiation()[0] ? "<" : ", ", parameter->name());
  return fmt::format("{}{}({}): {}", text, method->is_generic() ? ">" : "", parameter_list(method),
                     method->signature().return_type->display_name());
}

std::string contract_text(Field* field) {
  field = field->owner()->definition()->field_for(field->token());
  return fmt::format("{}{}: {}", field->is_static() ? "static " : "", field->name(), field->type()->display_name());
}

void enforce_contract() { is_enforced = true; }

void check_named_type(Type* type) {
  if (applies_to(type)) require_row(Kind::Type, "TYPE", type, {});
}

void check_named_method(Method* method) {
  if (applies_to(method->owner()) && !is_conventional(method))
    require_row(Kind::Call, "CALL", method->owner(), contract_text(method));
}

void check_named_field(Field* field) {
  if (applies_to(field->owner())) require_row(Kind::Field, "FIELD", field->owner(), contract_text(field));
}

void check_intrinsic(Method* method) {
  if (applies_to(method->owner())) require_row(Kind::Intrinsic, "INTRINSIC", method->owner(), contract_text(method));
}

}  // namespace hunch::vm
