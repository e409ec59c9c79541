#include "vm/types/casting.h"

#include "tests/vm/loader_fixture.h"
#include "vm/types/constraints.h"
#include "vm/types/lookup_table.h"

namespace hunch::vm {
namespace {

class Casting : public LoaderTest {
 protected:
  Type* enumerable(Type* element) { return type("System.Collections.Generic.IEnumerable`1", {element}); }
};

TEST_F(Casting, GoesUpTheHierarchyOnly) {
  EXPECT_TRUE(is_assignable(type("Puppy"), type("Animal")));
  EXPECT_FALSE(is_assignable(type("Animal"), type("Puppy")));
  EXPECT_TRUE(is_assignable(type("FastRunner"), type("IRun")));
  EXPECT_TRUE(is_assignable(type("IRun"), object));
}

TEST_F(Casting, VarianceAppliesToReferencesOnly) {
  EXPECT_TRUE(is_assignable(enumerable(string), enumerable(object)));
  EXPECT_FALSE(is_assignable(enumerable(object), enumerable(string)));
  EXPECT_FALSE(is_assignable(enumerable(int32), enumerable(object)));
  EXPECT_TRUE(is_assignable(type("System.Func`2", {object, string}), type("System.Func`2", {string, object})));
}

TEST_F(Casting, AQuestionThatDependsOnItselfIsNo) {
  EXPECT_FALSE(is_assignable(type("Circular"), type("IIn`1", {type("Circular")})));
}

TEST_F(Casting, ArraysAreCovariant) {
  EXPECT_TRUE(is_assignable(string->vector_type(), object->vector_type()));
  EXPECT_TRUE(is_assignable(string->vector_type(), type("System.Collections.Generic.IList`1", {object})));
  EXPECT_FALSE(is_assignable(int32->vector_type(), object->vector_type()));
  EXPECT_FALSE(is_assignable(string->array_type(2), enumerable(string)));
}

TEST_F(Casting, ArraysOfIntegersIgnoreSignsAndEnums) {
  EXPECT_TRUE(is_assignable(int32->vector_type(), type("System.UInt32")->vector_type()));
  EXPECT_TRUE(is_assignable(type("Small")->vector_type(), enumerable(type("System.SByte"))));
  EXPECT_FALSE(is_assignable(type("System.Boolean")->vector_type(), type("System.Byte")->vector_type()));
}

TEST_F(Casting, ABoxIsAnInstanceOfItsNullable) {
  Type* nullable = type("System.Nullable`1", {int32});
  EXPECT_TRUE(is_instance_of(int32, nullable));
  EXPECT_FALSE(is_assignable(int32, nullable));
}

TEST_F(Casting, AnEnumUnboxesAsItsUnderlyingType) {
  EXPECT_TRUE(can_unbox(type("Small"), type("System.Byte")));
  EXPECT_FALSE(can_unbox(type("Small"), type("System.SByte")));
}

TEST_F(Casting, TheLookupTableKeepsEveryAnswerAsItGrows) {
  std::vector<Type*> targets{object};
  for (int i = 0; i < 100; ++i) targets.push_back(targets.back()->vector_type());
  for (Type* target : targets) is_instance_of(string, target);
  for (Type* target : targets) EXPECT_EQ(find_in_lookup_table(string, target), target == object ? 1 : 0);
  EXPECT_EQ(find_in_lookup_table(string, int32), std::nullopt);
  EXPECT_EQ(empty_lookup_table()->count, 0);
}

TEST_F(Casting, ReflectionLeavesOnlyFrequentAnswersBehind) {
  std::vector<Type*> targets{int32};
  for (int i = 0; i < 600; ++i) targets.push_back(targets.back()->vector_type());
  const uint64_t before = count_lookup_keys(object);
  for (Type* target : targets) EXPECT_FALSE(is_instance_of(object, target, Remember::IfFrequent));
  EXPECT_LE(count_lookup_keys(object), before + 3);

  for (int i = 0; i < 600; ++i) EXPECT_FALSE(is_instance_of(object, string, Remember::IfFrequent));
  EXPECT_EQ(find_in_lookup_table(object, string), 0);

  for (int round = 0; round < 300; ++round) {
    for (Type* target : targets) is_instance_of(object, target, Remember::IfFrequent);
  }
  EXPECT_LT(count_lookup_keys(object), targets.size() / 2);
}

TEST_F(Casting, ConstraintsAreCheckedOnRequest) {
  const auto violates = [&](Type* argument) {
    return find_violated_constraint(type("Constrained`1")->instantiation(), {{&argument, 1}, {}}).has_value();
  };
  EXPECT_FALSE(violates(int32));
  EXPECT_TRUE(violates(string));
  EXPECT_TRUE(violates(type("Empty")));
}

}  // namespace
}  // namespace hunch::vm
