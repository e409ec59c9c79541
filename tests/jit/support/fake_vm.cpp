#include "tests/jit/support/fake_vm.h"

#include <algorithm>
#include <array>
#include <stdexcept>

#include "vm/jit_interface/assumptions.h"
#include "vm/jit_interface/static_bytes.h"

namespace hunch::vm {
namespace {

struct FakeClass {
  std::string_view name;
  std::string_view parent;
  InstanceShape shape;
  bool is_sealed;
};

struct FakeMember {
  std::string_view name;
  int64_t value;
};

std::array classes = {
    FakeClass{"object", "", {.base_size = 24}},
    FakeClass{"int", "object", {.base_size = 20, .field_bytes = 4}, true},
    FakeClass{"int[]", "object", {.base_size = 24, .component_size = 4}},
    FakeClass{"Animal", "object", {.base_size = 32, .field_bytes = 16}},
    FakeClass{"Animal[]", "object", {.base_size = 24, .component_size = 8}},
    FakeClass{"Cat", "Animal", {.base_size = 32, .field_bytes = 16}, true},
    FakeClass{"Dog", "Animal", {.base_size = 32, .field_bytes = 16}, true},
    FakeClass{"Mortal", "object", {.base_size = 24, .has_finalizer = true}},
    FakeClass{"Ready", "object", {.base_size = 24}},
};
std::array methods = {FakeMember{"Animal.Speak"}, FakeMember{"Cat.Speak"}, FakeMember{"Dog.Speak"}};
std::array fields = {FakeMember{"Animal.Count"}, FakeMember{"Ready.Pair", 0x7FFFFFFFE}};

template <typename Record, typename Table>
Record* find_in(Table& table, std::string_view name) {
  const auto found = std::ranges::find(table, name, &Table::value_type::name);
  return found != table.end() ? reinterpret_cast<Record*>(&*found) : nullptr;
}

const FakeClass& fake(const Type* type) { return *reinterpret_cast<const FakeClass*>(type); }
const FakeMember& fake_member(const void* member) { return *static_cast<const FakeMember*>(member); }

[[noreturn]] void refuse(const char* things) { throw std::logic_error(std::string("the fake VM has no ") + things); }

}  // namespace

ClassTraits traits_of(const Type* type) {
  const std::string_view name = fake(type).name;
  return {.is_object = name == "object",
          .has_no_subtypes = fake(type).is_sealed,
          .array_element = name.ends_with("[]") ? find_in<Type>(classes, name.substr(0, name.size() - 2)) : nullptr};
}

InstanceShape shape_of(Type* type) { return fake(type).shape; }
bool is_loaded(const Type*) { return true; }

std::optional<bool> passes_cast(Type* type, Type* target) {
  while (type != nullptr && type != target) type = find_in<Type>(classes, fake(type).parent);
  return type != nullptr;
}

std::optional<bool> passes_unbox(Type* type, Type* target) { return type == target; }

Method* virtual_target(Type* receiver, Method* declaration) {
  const std::string_view name = fake_member(declaration).name;
  return find_in<Method>(methods, std::string(fake(receiver).name).append(name.substr(name.find('.'))));
}

std::optional<Scalar> result_scalar(Method*) { return Scalar::I32; }

Type* class_of_frozen(int64_t) { refuse("frozen objects"); }
std::u16string_view text_of_frozen(int64_t) { refuse("frozen objects"); }

std::string display_name(Type* type) { return std::string(fake(type).name); }
std::string display_name(Method* method) { return std::string(fake_member(method).name); }
std::string display_name(const Field* field) { return std::string(fake_member(field).name); }

void note_constant(Link /*link*/) {}

int64_t value_of(Link link) {
  return reinterpret_cast<int64_t>(link.symbol == Symbol::Static ? &fake_member(link.subject).value : link.subject);
}

bool is_initialized(Assumptions& assumptions, Type* type) {
  if (fake(type).name != "Ready") return false;
  assumptions.add({Assumption::Kind::ClassIsInitialized, type});
  return true;
}

std::span<const uint8_t> readonly_static_bytes(Assumptions&, Field* field) {
  const FakeMember& member = fake_member(field);
  return {reinterpret_cast<const uint8_t*>(&member.value), member.name == "Ready.Pair" ? sizeof member.value : 0};
}

std::optional<int32_t> length_in_static(Assumptions&, Field*) { refuse("objects in statics"); }
std::optional<Method*> delegate_method_in_static(Assumptions&, Field*) { refuse("objects in statics"); }

}  // namespace hunch::vm

namespace hunch::jit {

void* find_sample(vm::Symbol symbol, std::string_view name) {
  if (symbol == vm::Symbol::Type) return vm::find_in<void>(vm::classes, name);
  return symbol == vm::Symbol::Method ? vm::find_in<void>(vm::methods, name) : vm::find_in<void>(vm::fields, name);
}

}  // namespace hunch::jit
