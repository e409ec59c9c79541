// IL that no compiler writes. None of it runs: each method is imported, checked against the IR's rules, and compiled.

#include <gmock/gmock.h>

#include "jit/compiler.h"
#include "jit/ir/verify.h"
#include "runtime/runtime.h"
#include "tests/support/paths.h"
#include "tests/support/test_module.h"
#include "vm/failure.h"
#include "vm/helpers/helpers.h"
#include "vm/limits.h"
#include "vm/profile/method_state.h"
#include "vm/types/method.h"

namespace hunch::runtime {
namespace {

using namespace hunch::testing;
using ::testing::HasSubstr;
using Kind = vm::ExceptionClause::Kind;

// clang-format off
enum : uint8_t {
  Nop = 0x00, Ldarg0 = 0x02, Ldloc0 = 0x06, Ldnull = 0x14, Ldc0 = 0x16, Dup = 0x25, Pop = 0x26, Jmp = 0x27, Call = 0x28,
  Ret = 0x2A, Br = 0x2B, Brtrue = 0x2D, ConvR8 = 0x6C, Callvirt = 0x6F, Newobj = 0x73, Throw = 0x7A, Box = 0x8C,
  Endfinally = 0xDC, LongLeave = 0xDD, Leave = 0xDE, Prefix = 0xFE,
  Endfilter = 0x11, Unaligned = 0x12, Volatile = 0x13, Rethrow = 0x1A,  // After the prefix.
};
// clang-format on

Blob with(uint8_t opcode, uint32_t operand) {
  return {opcode, uint8_t(operand), uint8_t(operand >> 8), uint8_t(operand >> 16), uint8_t(operand >> 24)};
}

std::unique_ptr<Runtime> make_runtime() {
  Options options;
  options.clr_path = framework_directory();
  return std::move(*Runtime::create(options, std::move(*plan_embedding(options, HostEnvironment::of_this_process()))));
}

class BadIl : public ::testing::Test {
 protected:
  // Of `static void Method(int)`.
  vm::Method* define(const Blob& il, const std::vector<vm::ExceptionClause>& clauses = {}) {
    const Blob body = vm::encode_il_body({il, 8, true, locals, clauses});
    return image.module->resolve_method(image.add_method(image.add_type("Owner", image.object), "Method",
                                                         vm::member_flags::is_static, {0, 1, 0x01, 0x08}, body));
  }

  // Why the method is refused, or else why one of its instructions throws, or else nothing.
  static std::string verdict_on(const jit::Unit& unit) {
    try {
      jit::Graph graph;
      jit::import_unit(graph, unit);
      EXPECT_EQ(jit::verify(graph), "");
      jit::compile(unit, {});
      for (const jit::Block* block : graph.blocks) {
        for (const jit::Instruction* call : *block) {
          if (call->is(jit::Opcode::CallRuntime) && call->immediate == static_cast<int>(vm::Helper::ThrowFailure))
            return std::string(static_cast<const vm::StoredFailure*>(call->operand(0)->payload)->message);
        }
      }
      return "";
    } catch (const vm::Failure& failure) {
      return failure.message;
    }
  }

  // Every tier must agree.
  std::string verdict(const Blob& il, const std::vector<vm::ExceptionClause>& clauses = {}) {
    vm::Method* method = define(il, clauses);
    method->state = method->context().make<vm::MethodState>(method);
    std::string first = verdict_on({method, vm::Tier::Baseline, true});
    EXPECT_EQ(verdict_on({method, vm::Tier::Probing, true}), first);
    EXPECT_EQ(verdict_on({method, vm::Tier::Optimized}), first);
    return first;
  }

  void declare_locals(uint32_t count, const Blob& type) {
    const Blob signature = Blob{vm::signature_flags::locals} + compressed(count) + repeated(type, count);
    locals = image.rows->add(vm::Table::StandAloneSig, {vm::Bytes(signature)});
  }

  vm::ExceptionClause catching(uint32_t start, uint32_t middle, uint32_t end) const {
    return {Kind::Catch, start, middle, middle, end, 0, image.object};
  }

  const std::unique_ptr<Runtime> runtime = make_runtime();
  TestModule image{runtime->world()};
  vm::Token locals = 0;
};

TEST_F(BadIl, ClausesMustNest) {
  const Blob il = {Leave, 6, Leave, 4, Leave, 2, Leave, 0, Ret};
  EXPECT_EQ(verdict(il, {catching(0, 2, 4), catching(0, 4, 6)}), "");
  EXPECT_EQ(verdict(il, {catching(0, 4, 6), catching(2, 6, 8)}), "Invalid IL: exception clauses overlap.");
  EXPECT_EQ(verdict(il, {catching(0, 0, 2)}), "Invalid IL: a part of an exception clause is empty.");
  EXPECT_THAT(verdict(il, {{Kind::Finally, 0, 6, 2, 4}}), HasSubstr("does not lie beside what it protects"));
}

TEST_F(BadIl, TheConstructorOfADelegateHasNoResult) {
  const vm::Token owner = image.add_type("Handler", image.core_type("MulticastDelegate"), vm::type_flags::is_sealed);
  const Blob int_of_object_and_pointer = {0x20, 2, 0x08, 0x1C, 0x18};
  const vm::Token constructor =
      image.add_method(owner, ".ctor", vm::method_flags::runtime_special_name, int_of_object_and_pointer);
  image.rows->set(vm::column::method_def_implementation_flags, constructor, vm::implementation_flags::runtime);
  EXPECT_THAT(verdict_on({image.module->resolve_method(constructor), vm::Tier::Baseline}),
              HasSubstr("has the wrong result"));
}

TEST_F(BadIl, OnlyAnExceptionEntersAHandler) {
  EXPECT_EQ(verdict({Ldarg0, Brtrue, 3, Leave, 3, Pop, Prefix, Rethrow, Ret}, {catching(3, 5, 8)}),
            "Invalid IL: a branch enters a handler.");
  EXPECT_EQ(verdict({Ldnull, Pop, Prefix, Rethrow}, {catching(0, 1, 4)}), "Invalid IL: control falls into a handler.");
  EXPECT_EQ(verdict({Endfinally, Ret}, {{Kind::Finally, 1, 2, 0, 1}}), "Invalid IL: the method starts in a handler.");
}

TEST_F(BadIl, AFilterCannotReturn) {
  vm::Method* method = define({Leave, 4, Pop, Ret, Leave, 0, Ret}, {{Kind::Filter, 0, 2, 4, 6, 2}});
  const int32_t offsets[] = {0};
  EXPECT_EQ(verdict_on({method, vm::Tier::Baseline, false, vm::EntryKind::Filter, 2, offsets}),
            "Invalid IL: a filter returns from its method.");
}

TEST_F(BadIl, StacksThatMeetMustAgree) {
  EXPECT_THAT(verdict({Ldc0, Ldarg0, Brtrue, 2, Leave, 0, Ret}), HasSubstr("stacks of different depths meet"));
  EXPECT_THAT(verdict({Ldc0, Pop, Ldc0, ConvR8, Br, 0xFB}), HasSubstr("a float and an integer"));
  EXPECT_THAT(verdict({Nop, Ldc0, Ldarg0, Brtrue, 0xFB, Ret}), HasSubstr("stacks of different depths meet"));

  // The address of a large struct is no number.
  const vm::Token large = image.add_type("Large", image.value_type);
  for (int i = 0; i < 6; ++i) image.add_field(large, {0x0A});
  declare_locals(1, Blob{0x11} + coded(large));
  EXPECT_THAT(verdict({Ldloc0, Ldarg0, Brtrue, 2, Pop, Ldc0, Pop, Ret}), HasSubstr("where a struct is needed"));
}

TEST_F(BadIl, CallsMustFitTheirTargets) {
  const vm::Token to_string = image.add_reference(image.object, "ToString", {vm::signature_flags::has_this, 0, 0x0E});
  EXPECT_THAT(verdict(Blob{Ldc0, ConvR8} + with(Callvirt, to_string) + Blob{Throw}),
              HasSubstr("a float and an integer"));
  const vm::Token absolute = image.add_reference(image.core_type("Math"), "Abs", {0, 1, 0x08, 0x08});
  EXPECT_EQ(verdict(with(Jmp, absolute)), "Invalid IL: jmp changes the signature.");
  const vm::Token get =
      image.add_reference(image.add_spec({0x1D, 0x08}), "Get", {vm::signature_flags::has_this, 1, 8, 8});
  EXPECT_THAT(verdict(Blob{Ldc0} + with(Newobj, get) + Blob{Throw}), HasSubstr("an accessor of an array"));
  EXPECT_THAT(verdict(Blob{Ldc0, ConvR8, Ldc0} + with(Call, get) + Blob{Throw}), HasSubstr("a float and an integer"));
}

TEST_F(BadIl, APrefixMustSuitItsInstruction) {
  EXPECT_EQ(verdict({Prefix, Volatile, Prefix, Unaligned, 1, Ret}),
            "Invalid IL: a prefix does not suit its instruction.");
}

TEST_F(BadIl, MethodsHaveLimits) {
  EXPECT_EQ(verdict(Blob(vm::limits::il_size_in_bytes + 1, Ret)), "The method has more than 8388608 bytes of IL.");
  EXPECT_EQ(verdict(Blob(70'000, Ldc0) + Blob{Ret}), "The method has more than 65535 values on its stack.");
  std::vector<vm::ExceptionClause> nested;
  for (uint32_t end = 1; end < 2000; end++) nested.push_back({Kind::Fault, 0, end, 2000 + end, 2001 + end});
  EXPECT_EQ(verdict(Blob(4000, Nop) + Blob{Ret}, nested),
            "The method has more than 1000 exception clauses within each other.");
  declare_locals(70'000, {0x08});
  EXPECT_EQ(verdict({Ret}), "a signature has more than 65535 locals");
}

// try {} finally { try {} finally { ... } } would double the copies with each level.
TEST_F(BadIl, FinallyHandlersDoNotMultiply) {
  constexpr uint32_t levels = 40;
  constexpr uint32_t end = 6 * levels + 1;
  Blob il;
  std::vector<vm::ExceptionClause> clauses;
  for (uint32_t i = 0; i < levels; ++i) {
    il = il + with(LongLeave, end - i - (5 * i + 5));
    clauses.insert(clauses.begin(), {Kind::Finally, 5 * i, 5 * i + 5, 5 * i + 5, end - i});
  }
  EXPECT_EQ(verdict(il + Blob(levels + 1, Endfinally) + Blob{Ret}, clauses), "");
}

}  // namespace
}  // namespace hunch::runtime
