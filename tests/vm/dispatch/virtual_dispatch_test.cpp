#include "vm/dispatch/virtual_dispatch.h"

#include "tests/vm/loader_fixture.h"
#include "vm/types/lookup_table.h"

namespace hunch::vm {
namespace {

class Dispatch : public LoaderTest {
 protected:
  std::string target(std::string_view receiver, std::string_view owner, std::string_view name) {
    return resolve_virtual(type(receiver), type(owner)->find_method(name))->display_name();
  }
};

TEST_F(Dispatch, FindsTheNearestOverrideAndRemembersIt) {
  EXPECT_EQ(target("Puppy", "Animal", "Speak"), "Dog.Speak");
  EXPECT_EQ(find_in_lookup_table(type("Puppy"), type("Animal")->find_method("Speak")),
            reinterpret_cast<uintptr_t>(type("Dog")->find_method("Speak")));
}

TEST_F(Dispatch, ANewSlotOverridesNothing) { EXPECT_EQ(target("Impostor", "Animal", "Speak"), "Dog.Speak"); }

TEST_F(Dispatch, ACovariantOverrideCanItselfBeOverridden) {
  EXPECT_EQ(target("Dog", "Animal", "Breed"), "Dog.Breed");
  EXPECT_EQ(target("Puppy", "Animal", "Breed"), "Puppy.Breed");
}

TEST_F(Dispatch, AGenericVirtualKeepsItsArguments) {
  Method* declaration = type("Animal")->find_method("Echo")->instantiate(string);
  Method* found = resolve_virtual(type("Puppy"), declaration);
  EXPECT_EQ(found->display_name(), "Dog.Echo<string>");
  EXPECT_EQ(find_in_lookup_table(type("Puppy"), declaration), reinterpret_cast<uintptr_t>(found));
}

TEST_F(Dispatch, AnInterfaceFollowsOverridesButNotHiding) {
  EXPECT_EQ(target("FastRunner", "IRun", "Run"), "FastRunner.Run");
  EXPECT_EQ(target("HidingRunner", "IRun", "Run"), "Runner.Run");
  EXPECT_EQ(target("RelistingRunner", "IRun", "Run"), "RelistingRunner.Run");
}

TEST_F(Dispatch, AnExplicitImplementationWins) {
  EXPECT_EQ(target("ExplicitRunner", "IRun", "Run"), "ExplicitRunner.IRun.Run");
}
TEST_F(Dispatch, AnInheritedMethodCanImplement) { EXPECT_EQ(target("InheritingRunner", "IRun", "Run"), "Walker.Run"); }

TEST_F(Dispatch, OverloadsAreToldApartBeforeSubstitution) {
  Type* taker = type("Taker`1", {int32});
  EXPECT_EQ(resolve_virtual(taker, type("ITake`1", {int32})->find_method("Take")), taker->method_at(1));
}

TEST_F(Dispatch, AVariantInterfaceFindsTheCompatibleOne) {
  Method* declaration = type("ISource`1", {type("Animal")})->find_method("Next");
  EXPECT_EQ(resolve_virtual(type("DogSource"), declaration)->display_name(), "DogSource.Next");
}

TEST_F(Dispatch, TheMostSpecificDefaultWins) {
  EXPECT_EQ(target("Plain", "IGreet", "Greet"), "IGreet.Greet");
  EXPECT_EQ(target("Loud", "IGreet", "Greet"), "ILoud.IGreet.Greet");
}

TEST_F(Dispatch, AVectorUsesItsHelper) {
  Method* declaration = type("System.Collections.Generic.IList`1", {object})->find_method("get_Item");
  EXPECT_EQ(resolve_virtual(string->vector_type(), declaration)->display_name(), "SZArrayHelper.get_Item<object>");
}

TEST_F(Dispatch, AStructIsReachedThroughAStubUnlessConstrained) {
  Method* declaration = type("IRun")->find_method("Run");
  Method* own = type("StructRunner")->find_method("Run");
  EXPECT_EQ(resolve_virtual(type("StructRunner"), declaration), own->stub(StubKind::Unboxing));
  EXPECT_EQ(resolve_constrained(type("StructRunner"), declaration), own);
  EXPECT_EQ(resolve_constrained(type("StructRunner"), object->find_method("ToString")), nullptr);
}

TEST_F(Dispatch, StaticVirtualsUseTheConstraintOrTheDefault) {
  Type* interface = type("IZero`1", {type("Number")});
  EXPECT_EQ(resolve_constrained(type("Number"), interface->find_method("Zero"))->display_name(), "Number.Zero");
  EXPECT_EQ(resolve_constrained(type("Number"), interface->find_method("One"))->display_name(), "IZero<Number>.One");
}

TEST_F(Dispatch, AMissingImplementationIsAFailure) {
  EXPECT_EQ(failure_of([&] { target("Dog", "IRun", "Run"); }).kind, FailureKind::EntryPointNotFound);
}

}  // namespace
}  // namespace hunch::vm
