#include <gmock/gmock.h>

#include "tests/support/test_module.h"
#include "tests/vm/loader_fixture.h"
#include "vm/code/value_layout.h"
#include "vm/dispatch/virtual_dispatch.h"
#include "vm/limits.h"
#include "vm/types/casting.h"
#include "vm/validation/validation.h"

namespace hunch::vm {
namespace {

using namespace hunch::testing;
using ::testing::EndsWith;
using ::testing::HasSubstr;

// The codes of ECMA-335 II.23.1.16.
const Blob int_code = {0x08}, object_code = {0x1C}, vector_of = {0x1D}, first_variable = {0x13, 0};
const Blob takes_nothing = {signature_flags::has_this, 0, 0x01};
constexpr uint32_t is_virtual = method_flags::is_virtual | method_flags::new_slot;

Blob class_of(Token type) { return Blob{0x12} + coded(type); }
Blob struct_of(Token type) { return Blob{0x11} + coded(type); }
Blob generic(const Blob& definition, const Blob& argument) { return Blob{0x15} + definition + Blob{1} + argument; }

class BadTypes : public LoaderTest, protected TestModule {
 protected:
  using Token = vm::Token;
  using Table = vm::Table;

  BadTypes() : TestModule(world) {}

  std::string refusal(Token token, FailureKind kind = FailureKind::TypeLoad) {
    const Failure failure = failure_of([&] {
      Type* loaded = module->resolve_type(token);
      loaded->ensure_loaded();
      loaded->interfaces();
      validate(loaded);
    });
    EXPECT_EQ(failure.kind, kind) << failure.message;
    return failure.message;
  }

  Token add_class(std::string_view name = "Class") { return add_type(name, TestModule::object); }
  Token add_struct() { return add_type("Struct", value_type); }
  Token add_interface() { return add_type("Interface", 0, type_flags::is_interface | type_flags::is_abstract); }

  Token with_parameter(Token owner, uint32_t flags = 0) {
    add_parameter(owner, 0, flags);
    return owner;
  }

  void make_inline_array(Token owner, uint32_t length) {
    const Token attribute = core_type("InlineArrayAttribute", "System.Runtime.CompilerServices");
    const Blob value = {1, 0, uint8_t(length), uint8_t(length >> 8), uint8_t(length >> 16), 0, 0, 0};
    rows->add(Table::CustomAttribute, {owner, add_reference(attribute, ".ctor", takes_nothing), Bytes(value)});
  }
};

TEST_F(BadTypes, AClassCannotDeriveFromItself) {
  EXPECT_THAT(refusal(add_type("Loop", next_type())), HasSubstr("because it derives from itself"));
}

TEST_F(BadTypes, AnInterfaceCannotExtendItself) {
  const Token loop = add_interface();
  rows->add(Table::InterfaceImpl, {loop, loop});
  EXPECT_THAT(refusal(loop), HasSubstr("because it extends itself"));
}

TEST_F(BadTypes, AStructCannotContainItself) {
  const Token loop = add_struct();
  add_field(loop, struct_of(loop));
  EXPECT_THAT(refusal(loop), HasSubstr("because it contains itself"));
}

TEST_F(BadTypes, ChainsHaveLimitsEvenIfLoadedFromTheirFarEnds) {
  Token derived = TestModule::object;
  for (uint32_t i = 0; i < limits::base_classes; ++i) module->resolve_type(derived = add_type("C", derived))->parent();
  EXPECT_THAT(refusal(add_type("C", derived)), EndsWith("it has more than 1000 base classes."));

  Token outer = add_struct();
  for (uint32_t i = 0; i < 2 * limits::nesting; ++i) {
    const Token inner = std::exchange(outer, add_struct());
    add_field(outer, struct_of(inner));
    module->resolve_type(outer)->ensure_loaded();
  }
  EXPECT_THAT(failure_of([&] { layout_of(module->resolve_type(outer)); }).message, EndsWith("more than 1000 deep."));
}

TEST_F(BadTypes, SignaturesHaveLimits) {
  constexpr FailureKind bad = FailureKind::BadImageFormat;
  EXPECT_EQ(module->resolve_type(add_spec(repeated(vector_of, 900) + int_code))->rank(), 1U);
  EXPECT_THAT(refusal(add_spec(repeated(vector_of, 5000) + int_code), bad), EndsWith("nested more than 1000 deep"));
  const Blob function = Blob{0x1B, 0} + compressed(20'000) + repeated(int_code, 20'001);
  EXPECT_EQ(refusal(add_spec(function), bad), "a signature has more than 16384 parameters");
  EXPECT_THAT(refusal(add_spec(Blob{0x15} + vector_of + int_code + Blob{0}), bad), HasSubstr("no class or struct"));
}

TEST_F(BadTypes, ASignatureCannotSpellOutBillionsOfTypes) {
  const Token pair = add_class();
  add_parameter(pair, 0);
  add_parameter(pair, 1);
  Token doubled = add_spec(object_code);
  for (int i = 0; i < 60; ++i)
    doubled = add_spec(Blob{0x15} + class_of(pair) + Blob{2} + repeated(class_of(doubled), 2));
  EXPECT_EQ(refusal(doubled), "A type or a signature takes more than 1000000 steps to load.");
}

TEST_F(BadTypes, InterfacesCannotMultiplyWithoutLimit) {
  const Blob wrappers[] = {class_of(with_parameter(add_class())), class_of(with_parameter(add_class()))};
  Token derived = with_parameter(add_interface());
  for (int i = 0; i < 40; ++i) {
    const Token base = std::exchange(derived, with_parameter(add_interface()));
    for (const Blob& wrapper : wrappers)
      rows->add(Table::InterfaceImpl, {derived, add_spec(generic(class_of(base), generic(wrapper, first_variable)))});
  }
  EXPECT_THAT(refusal(derived), EndsWith("it has more than 4096 interfaces."));
}

TEST_F(BadTypes, GenericRecursionEndsAtALimit) {
  Type* nested = int32;
  for (uint32_t i = 0; i < limits::generic_depth; ++i) nested = type("System.Collections.Generic.List`1", {nested});
  EXPECT_EQ(failure_of([&] { nested->vector_type(); }).message,
            "A type's arguments or elements are nested more than 10000 deep.");
}

TEST_F(BadTypes, AnEndlessNameIsCutShort) {
  Type* doubled = int32;
  for (int i = 0; i < 60; ++i) doubled = type("System.Collections.Generic.KeyValuePair`2", {doubled, doubled});
  EXPECT_LE(doubled->full_name().size(), limits::type_name_length + 3);
  EXPECT_TRUE(doubled->display_name().ends_with("..."));
}

TEST_F(BadTypes, OnlyTheCoreLibraryHasTheBasesOfDelegatesAndStructs) {
  for (const std::string_view name : {"MulticastDelegate", "ValueType"}) {
    add_type(name, TestModule::object, 0, "System");
    const Token impostor = rows->add(Table::TypeRef, {0, name, std::string_view("System")});
    EXPECT_THAT(refusal(add_type("Victim", impostor)), HasSubstr("named like one of the core library"));
  }
}

TEST_F(BadTypes, LayoutsHaveLimits) {
  const Token colour = add_type("Colour", core_type("Enum"));
  add_field(colour, int_code);
  make_inline_array(colour, 100);
  EXPECT_THAT(refusal(colour), EndsWith("an enum must be as large as its field."));

  const Token references = add_struct();
  add_field(references, object_code);
  make_inline_array(references, 16'000'000);
  EXPECT_THAT(refusal(references), EndsWith("it holds more than 262144 references."));
}

TEST_F(BadTypes, AnOverrideMustFitWhatItOverrides) {
  const Token base = add_class();
  const Token declaration = add_method(base, "Get", is_virtual, takes_nothing);
  const Token derived = add_type("Derived", base);
  const Token body = add_method(derived, "Other", is_virtual, Blob{signature_flags::has_this, 1, 0x01} + int_code);
  rows->add(Table::MethodImpl, {derived, body, declaration});
  EXPECT_THAT(refusal(derived), EndsWith("its method 'Other' overrides a method of another signature."));

  const Token sibling = add_type("Sibling", base);
  const Blob getter = Blob{signature_flags::has_this, 1} + int_code + int_code;
  const Token of_array = add_reference(add_spec(vector_of + int_code), "Get", getter);
  rows->add(Table::MethodImpl, {sibling, add_method(sibling, "Other", is_virtual, getter), of_array});
  EXPECT_THAT(refusal(sibling), EndsWith("which is not among its bases."));
}

TEST_F(BadTypes, AnExplicitThisMustBeThere) {
  const Token method =
      add_method(add_class(), "M", 0, {signature_flags::has_this | signature_flags::explicit_this, 0, 1});
  EXPECT_THAT(failure_of([&] { module->resolve_method(method); }).message, HasSubstr("lacks the `this`"));
}

// class C<T> : I<I<C<A<T>>>>, I<I<C<B<T>>>> with I<in T>. Each question leads to two larger ones.
TEST_F(BadTypes, ACastCannotSearchForEver) {
  const Blob in = class_of(with_parameter(add_interface(), generic_parameter_flags::contravariant));
  const Token growing = with_parameter(add_class());
  for (int i = 0; i < 2; ++i) {
    const Blob larger = generic(class_of(growing), generic(class_of(with_parameter(add_class())), first_variable));
    rows->add(Table::InterfaceImpl, {growing, add_spec(generic(in, generic(in, larger)))});
  }
  const Blob closed = generic(class_of(growing), int_code);
  Type* from = module->resolve_type(add_spec(closed));
  Type* to = module->resolve_type(add_spec(generic(in, closed)));
  EXPECT_THAT(failure_of([&] { is_assignable(from, to); }).message, HasSubstr("steps to load"));
}

}  // namespace
}  // namespace hunch::vm
