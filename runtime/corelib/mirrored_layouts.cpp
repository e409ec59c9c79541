#include "runtime/corelib/mirrored_layouts.h"

#include <fmt/core.h>

#include <algorithm>

#include "runtime/natives/qcall.h"
#include "vm/contract/contract.h"
#include "vm/contract/values.h"
#include "vm/dispatch/delegates.h"
#include "vm/failure.h"
#include "vm/loader/library_version.h"
#include "vm/metadata/il_body.h"
#include "vm/objects/root.h"
#include "vm/types/contract_check.h"
#include "vm/types/field.h"
#include "vm/types/type.h"

namespace hunch::runtime {
namespace {

using namespace vm;
using namespace vm::contract;

// The declarations in headers agree with the contract. Those inside a .cpp are checked there.
static_assert(offsetof(Type, flags) == table_flags && offsetof(Type, base_size) == table_base_size);
static_assert(offsetof(Type, loaded_parent) == table_parent && offsetof(Type, auxiliary_data) == table_auxiliary_data);
static_assert(offsetof(Type, element_handle) == table_element && offsetof(Type, nullable_argument) == table_arguments);
static_assert(offsetof(Type, nullable_value_offset) == table_nullable_offset);
static_assert(offsetof(Type, nullable_value_size) == table_nullable_size);
static_assert(offsetof(Type, flags) == type_desc_flags && offsetof(Type, exposed_object) == type_desc_exposed_object);
static_assert(offsetof(Type::AuxiliaryData, flags) == auxiliary_flags);
static_assert(offsetof(Type::AuxiliaryData, exposed_object) == auxiliary_exposed_object);

static_assert(method_table::has_component_size == table_has_component_size);
static_assert(method_table::contains_generic_variables == table_contains_generic_variables);
static_assert(method_table::contains_references == table_contains_references);
static_assert(method_table::has_finalizer == table_has_finalizer);
static_assert(method_table::category_mask == table_category_mask);
static_assert(method_table::category_struct == table_category_struct);
static_assert(method_table::category_nullable == table_category_nullable);
static_assert(method_table::category_enum == table_category_enum);
static_assert(method_table::category_primitive == table_category_primitive);
static_assert(method_table::category_array == table_category_array);
static_assert(method_table::category_interface == table_category_interface);
static_assert(method_table::byref_like == table_byref_like);
static_assert(method_table::has_default_constructor == table_has_default_constructor);
static_assert(method_table::generic_instantiation == table_generic_instantiation);
static_assert(method_table::generic_definition == table_generic_definition);

constexpr size_t first_field = Object::data_offset;
static_assert(Array::length_offset == first_field + array_length &&
              Array::vector_data_offset == first_field + array_data);
static_assert(String::length_offset == first_field + string_length &&
              String::chars_offset == first_field + string_chars);
static_assert(offsetof(Delegate, target) == first_field + delegate_target);
static_assert(offsetof(Delegate, method_pointer) == first_field + delegate_method_pointer);
static_assert(offsetof(Delegate, open_target) == first_field + delegate_open_target);

static_assert(offsetof(QCallTypeHandle, object) == qcall_type_object &&
              offsetof(QCallTypeHandle, handle) == qcall_type);
static_assert(offsetof(QCallModule, object) == qcall_module_object && offsetof(QCallModule, module) == qcall_module);
static_assert(offsetof(QCallAssembly, object) == qcall_assembly_object);
static_assert(offsetof(QCallAssembly, assembly) == qcall_assembly);

static_assert(offsetof(RootFrame, slots) == root_frame_slots && offsetof(RootFrame, count) == root_frame_count);
static_assert(offsetof(RootFrame, holds_byrefs) == root_frame_holds_byrefs);
static_assert(offsetof(FatClause, kind) == clause_kind && offsetof(FatClause, operand) == clause_operand);
static_assert(offsetof(FatClause, try_start) == clause_try_start &&
              offsetof(FatClause, try_length) == clause_try_length);
static_assert(offsetof(FatClause, handler_start) == clause_handler_start);
static_assert(offsetof(FatClause, handler_length) == clause_handler_length);

}  // namespace

void check_mirrored_layouts(World& world) {
  std::string_view type_name;
  Type* type = nullptr;
  for (const Row& row : offset_rows(library_version(world))) {
    if (std::exchange(type_name, row.type) != row.type) type = find_contract_type(world, row.type);
    if (type == nullptr) continue;  // It was trimmed away.
    const auto fields = type->instance_fields();
    const auto field = std::ranges::find(fields, row.name(), &Field::name);
    if (field != fields.end() && (*field)->offset() == row.value) continue;
    fail(FailureKind::TypeLoad,
         fmt::format("Hunch needs the field {}.{} at offset {}", row.type, row.name(), row.value));
  }
}

}  // namespace hunch::runtime
