#include "tests/vm/loader_fixture.h"

namespace hunch::vm {
namespace {

using Numbers = std::vector<uint32_t>;

class Layout : public LoaderTest {
 protected:
  // The offset of each field, and then the size.
  static Numbers shape(Type* type) {
    Numbers numbers;
    for (Field* field : type->instance_fields()) numbers.push_back(field->offset());
    numbers.push_back(type->field_bytes());
    return numbers;
  }

  static Numbers references(Type* type) {
    type->ensure_loaded();
    return {type->gc_map().references.begin(), type->gc_map().references.end()};
  }
};

TEST_F(Layout, AnEmptyStructTakesOneByte) { EXPECT_EQ(shape(type("Empty")), (Numbers{1})); }
TEST_F(Layout, SequentialFieldsKeepTheirOrder) { EXPECT_EQ(shape(type("Padded")), (Numbers{0, 8, 16, 24})); }
TEST_F(Layout, PackingLimitsAlignment) { EXPECT_EQ(shape(type("Packed")), (Numbers{0, 2, 10, 12})); }
TEST_F(Layout, AutomaticLayoutSortsBySize) { EXPECT_EQ(shape(type("Sorted")), (Numbers{10, 0, 8, 16})); }
TEST_F(Layout, ADeclaredSizeIsKept) { EXPECT_EQ(shape(type("Sized")), (Numbers{0, 13})); }
TEST_F(Layout, Int128IsAlignedToSixteen) { EXPECT_EQ(shape(type("Wide")), (Numbers{0, 16, 32})); }

TEST_F(Layout, ALargeAutomaticStructIsAWholeNumberOfWords) {
  EXPECT_EQ(type("System.ValueTuple`3", {int32, int32, int32})->value_size(), 16);
  EXPECT_EQ(type("System.ValueTuple`2", {string, type("System.Int128")})->alignment(), 8);
}

TEST_F(Layout, ExplicitFieldsMayOverlap) {
  EXPECT_EQ(shape(type("Union")), (Numbers{0, 2, 8, 16}));
  EXPECT_EQ(references(type("Union")), (Numbers{8}));
}

TEST_F(Layout, AReferenceMayNotOverlapANumber) {
  EXPECT_EQ(failure_of([&] { type("Forged")->ensure_loaded(); }).kind, FailureKind::TypeLoad);
}

TEST_F(Layout, TheMapReachesIntoNestedStructs) {
  EXPECT_EQ(shape(type("WithReferences")), (Numbers{8, 0, 16, 32}));
  EXPECT_EQ(references(type("WithReferences")), (Numbers{0, 16}));
}

TEST_F(Layout, AnInlineArrayRepeatsItsMap) {
  EXPECT_EQ(references(type("Three`1", {string})), (Numbers{0, 8, 16}));
  EXPECT_EQ(type("Three`1", {int32})->value_size(), 12);
}

TEST_F(Layout, ByrefsHaveAMapOfTheirOwn) {
  EXPECT_EQ(references(type("Cursor")), (Numbers{0}));
  ASSERT_EQ(type("Cursor")->gc_map().byrefs.size(), 1);
  EXPECT_EQ(type("Cursor")->gc_map().byrefs[0], 8);
  EXPECT_EQ(failure_of([&] { type("Cursor")->vector_type(); }).kind, FailureKind::TypeLoad);
}

TEST_F(Layout, SmallFieldsFillTheParentsLastWord) {
  EXPECT_EQ(shape(type("Derived")), (Numbers{8, 1, 16}));
  EXPECT_EQ(type("Derived")->base_size, 32);
}

TEST_F(Layout, MirrorsWhatCoreLibReads) {
  Type* nullable = type("System.Nullable`1", {world.core_type(CoreType::Int64)});
  for (Type* loaded : {string, nullable, int32->vector_type(), int32->array_type(2)}) loaded->ensure_loaded();
  EXPECT_EQ(string->base_size, 22);
  EXPECT_EQ(shape(string), (Numbers{0, 4, 6}));
  EXPECT_EQ(int32->vector_type()->component_size(), 4);
  EXPECT_EQ(int32->array_type(2)->base_size, 40);
  EXPECT_EQ(nullable->nullable_value_offset, 8);
  EXPECT_EQ(**nullable->nullable_argument, nullable->instantiation()[0]);
  EXPECT_EQ(type("System.Delegate")->find_field("_target")->offset(), 0);
}

TEST_F(Layout, AFinalizerIsInherited) {
  EXPECT_TRUE(type("StillFinalizable")->has_finalizer());
  EXPECT_FALSE(type("Derived")->has_finalizer());
  EXPECT_FALSE(object->has_finalizer());
}

}  // namespace
}  // namespace hunch::vm
