#pragma once

#include <cstdint>

// The bits of the flag columns (ECMA-335 II.23.1).
namespace hunch::vm {

namespace type_flags {
constexpr uint32_t visibility_mask = 0x7;
constexpr uint32_t is_public = 0x1;
constexpr uint32_t nested_public = 0x2;
constexpr uint32_t sequential_layout = 0x8;
constexpr uint32_t explicit_layout = 0x10;
constexpr uint32_t is_interface = 0x20;
constexpr uint32_t is_abstract = 0x80;
constexpr uint32_t is_sealed = 0x100;
constexpr uint32_t is_serializable = 0x2000;
constexpr uint32_t unicode_class = 0x10000;
constexpr uint32_t before_field_init = 0x100000;
}  // namespace type_flags

// Shared by methods and fields.
namespace member_flags {
constexpr uint16_t access_mask = 0x7;
constexpr uint16_t is_private = 0x1;
constexpr uint16_t is_public = 0x6;
constexpr uint16_t is_static = 0x10;
}  // namespace member_flags

namespace method_flags {
constexpr uint16_t is_final = 0x20;
constexpr uint16_t is_virtual = 0x40;
constexpr uint16_t new_slot = 0x100;
constexpr uint16_t is_abstract = 0x400;
constexpr uint16_t runtime_special_name = 0x1000;
constexpr uint16_t pinvoke = 0x2000;
constexpr uint16_t require_security_object = 0x8000;
}  // namespace method_flags

namespace implementation_flags {
constexpr uint16_t code_type_mask = 0x3;
constexpr uint16_t runtime = 0x3;
constexpr uint16_t no_inlining = 0x8;
constexpr uint16_t synchronized = 0x20;
constexpr uint16_t no_optimization = 0x40;
constexpr uint16_t preserve_signature = 0x80;
constexpr uint16_t aggressive_inlining = 0x100;
constexpr uint16_t aggressive_optimization = 0x200;
constexpr uint16_t internal_call = 0x1000;
constexpr uint16_t async = 0x2000;
}  // namespace implementation_flags

namespace field_flags {
constexpr uint16_t init_only = 0x20;
constexpr uint16_t literal = 0x40;
constexpr uint16_t has_rva = 0x100;
}  // namespace field_flags

namespace import_flags {
constexpr uint16_t exact_spelling = 0x1;
constexpr uint16_t char_set_mask = 0x6;
constexpr uint16_t char_set_unicode = 0x4;
constexpr uint16_t set_last_error = 0x40;
}  // namespace import_flags

namespace generic_parameter_flags {
constexpr uint16_t covariant = 0x1;
constexpr uint16_t contravariant = 0x2;
constexpr uint16_t reference_type = 0x4;
constexpr uint16_t value_type = 0x8;
constexpr uint16_t default_constructor = 0x10;
constexpr uint16_t allows_byref_like = 0x20;
}  // namespace generic_parameter_flags

// The first byte of a signature.
namespace signature_flags {
constexpr uint8_t kind_mask = 0x0F;
constexpr uint8_t field = 0x06;
constexpr uint8_t locals = 0x07;
constexpr uint8_t property = 0x08;
constexpr uint8_t method_instantiation = 0x0A;
constexpr uint8_t generic = 0x10;
constexpr uint8_t has_this = 0x20;
constexpr uint8_t explicit_this = 0x40;
}  // namespace signature_flags

}  // namespace hunch::vm
