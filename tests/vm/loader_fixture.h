#pragma once

#include <gtest/gtest.h>

#include <string>

#include "base/function_ref.h"
#include "vm/failure.h"
#include "vm/loader/assembly.h"
#include "vm/loader/load_context.h"
#include "vm/loader/world.h"
#include "vm/types/field.h"
#include "vm/types/method.h"
#include "vm/types/type.h"

namespace hunch::vm {

// The compiled form of sample_types.cs.
const std::string& sample_assembly_path();

// The failure that `action` throws. The test fails if it throws none.
Failure failure_of(FunctionRef<void()> action);

// A World with the class library and sample_types.cs, and with no heap or compiler.
class LoaderTest : public ::testing::Test {
 protected:
  LoaderTest();

  // A type of the sample or of CoreLib, by its full name, instantiated if there are `arguments`.
  Type* type(std::string_view name, std::initializer_list<Type*> arguments = {});

  World world;
  Assembly* sample;
  Type* int32;
  Type* string;
  Type* object;
};

}  // namespace hunch::vm
