#include "vm/objects/declared_types.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/check.h"
#include "vm/loader/module.h"
#include "vm/objects/object.h"
#include "vm/objects/root.h"
#include "vm/threads/unseen_order.h"
#include "vm/types/casting.h"
#include "vm/types/field.h"
#include "vm/types/method.h"
#include "vm/types/type.h"

namespace hunch::vm {
namespace {

// Natives build nothing deeper than an object with an array of objects, and fill an array in one way.
constexpr int max_depth = 3;
constexpr uint32_t max_elements = 8;

struct Declaration {
  const void* variable;
  Type* type;
};

constinit thread_local std::array<Declaration, 8> newest_declarations{};

// One caller asks for a Type[], and receives it in a variable that is declared as a RuntimeType[].
bool is_misdeclared(const Method* native, Type* given) {
  return native->name() == "GetMethodInstantiation" && given->is_vector() && given->element()->is(CoreType::Type);
}

class Checker {
 public:
  explicit Checker(Method* native) : native_(native) {}

  void check(Object* unrooted, Type* declared, Field* field, int depth) const {
    if (unrooted == nullptr) return;
    come_from_managed_code();  // Which another thread may just have run, to store this reference.
    const Root<> object(unrooted);
    Type* type = object->type;
    if (declared != nullptr && !is_instance_of(type, declared) && !is_decided_by_object(type, declared)) {
      fatal(fmt::format("{} has a {} where {} is declared as {}", native_->display_name(), type->full_name(),
                        field ? fmt::format("{}.{}", field->owner()->name(), field->name()) : "a value",
                        declared->full_name()));
    }
    if (depth == max_depth) return;
    if (type->is_vector()) return check_elements(object, depth + 1);
    for (; type != nullptr; type = type->parent()) check_fields(object, type, depth + 1);
  }

 private:
  void check_elements(const Root<>& array, int depth) const {
    Type* element = array->type->element();
    const uint32_t count = element->is_reference_type() ? static_cast<Array*>(array.get())->length : 0;
    for (uint32_t i = 0; i < std::min(count, max_elements); i++)
      check(static_cast<Array*>(array.get())->elements<Object*>()[i], element, nullptr, depth);
  }

  // Natives know only CoreLib's own classes, and CoreLib itself puns the fields of its generic ones.
  void check_fields(const Root<>& object, Type* owner, int depth) const {
    if (owner->is_array() || !owner->module()->is_core_library() || !owner->instantiation().empty()) return;
    for (Field& field : owner->fields()) {
      if (field.is_static()) continue;
      Type* declared = field.type();
      if (!declared->is_reference_type()) continue;
      const size_t offset = Object::data_offset + field.offset();
      check(object->at<Object*>(offset), declared, &field, depth);
    }
  }

  Method* native_;
};

}  // namespace

void check_declared_type(Object* object, Type* declared, Method* native) {
  if (object != nullptr && is_misdeclared(native, object->type)) declared = nullptr;
  Checker(native).check(object, declared, nullptr, 0);
}

void note_declared_type(const void* variable, Type* type) {
  std::shift_right(newest_declarations.begin(), newest_declarations.end(), 1);
  newest_declarations[0] = {variable, type};
}

// Each note answers once, since another variable will have the same address later.
Type* declared_type_of(const void* variable) {
  const auto found = std::ranges::find(newest_declarations, variable, &Declaration::variable);
  if (found == newest_declarations.end()) return nullptr;
  found->variable = nullptr;
  return found->type;
}

}  // namespace hunch::vm
