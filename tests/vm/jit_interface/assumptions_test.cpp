#include "vm/jit_interface/assumptions.h"

#include <gmock/gmock.h>

#include "tests/vm/loader_fixture.h"

namespace hunch::vm {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using enum Assumption::Kind;

class AssumptionsTest : public LoaderTest {
 protected:
  std::vector<Assumption> settled() { return assumptions.settle(object->find_method("ToString")); }

  Assumptions assumptions;
  Type* stopwatch = type("System.Diagnostics.Stopwatch");
  Field* frequency = stopwatch->find_field("Frequency");
};

TEST_F(AssumptionsTest, ARefusalAssumesNothing) {
  EXPECT_TRUE(needs_initialization(assumptions, stopwatch));
  EXPECT_FALSE(read_readonly_static(assumptions, frequency, {0, Scalar::I64}));
  EXPECT_THAT(settled(), IsEmpty());
}

TEST_F(AssumptionsTest, AClassWithNoConstructorNeedsNoAssumption) {
  EXPECT_FALSE(needs_initialization(assumptions, object));
  EXPECT_THAT(settled(), IsEmpty());
}

TEST_F(AssumptionsTest, EachAnswerIsListedOnce) {
  stopwatch->initialization_state = 1;
  *static_cast<int64_t*>(frequency->static_address()) = 1234;
  for (int i = 0; i < 3; i++)
    EXPECT_EQ(read_readonly_static(assumptions, frequency, {0, Scalar::I64}).value_or(StaticValue{}).bits, 1234);
  const Method* inlined = object->find_method("GetHashCode");
  assume_inlined(assumptions, inlined);
  EXPECT_THAT(settled(), ElementsAre(Assumption{MethodIsInlined, inlined}, Assumption{ClassIsInitialized, stopwatch},
                                     Assumption{StaticKeepsValue, frequency}));
}

TEST_F(AssumptionsTest, PortableCodeLearnsNothingOfStatics) {
  stopwatch->initialization_state = 1;
  assumptions.forgo_statics();
  EXPECT_TRUE(needs_initialization(assumptions, stopwatch));
  EXPECT_FALSE(read_readonly_static(assumptions, frequency, {0, Scalar::I64}));
  EXPECT_THAT(settled(), IsEmpty());
}

TEST_F(AssumptionsTest, AStaticThatMayChangeIsNeverRead) {
  Field* shared = type("Derived")->find_field("Shared");
  shared->owner()->initialization_state = 1;
  EXPECT_FALSE(read_readonly_static(assumptions, shared, {0, Scalar::Ref}));
}

}  // namespace
}  // namespace hunch::vm
