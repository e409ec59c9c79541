#include <filesystem>
#include <thread>

#include "tests/support/paths.h"
#include "tests/vm/loader_fixture.h"
#include "vm/dispatch/virtual_dispatch.h"
#include "vm/loader/class_library.h"
#include "vm/types/casting.h"
#include "vm/validation/override_rules.h"

namespace hunch::vm {
namespace {

using Loader = LoaderTest;

TEST_F(Loader, FollowsTypeForwarders) {
  EXPECT_EQ(world.default_context().bind("netstandard")->module()->find_type({"System", "String"}), string);
}

TEST_F(Loader, KnowsTheClassLibraryByItsFolderAndNotByItsNames) {
  Assembly* installed = world.default_context().bind("System.Linq");
  EXPECT_TRUE(is_of_class_library(*installed->module()));
  EXPECT_FALSE(is_of_class_library(*sample->module()));

  const testing::TemporaryDirectory folder;
  const std::string copy = folder.path() + "/System.Linq.dll";
  std::filesystem::copy_file(installed->path(), copy);
  EXPECT_FALSE(is_of_class_library(*world.create_context().load_file(copy)->module()));
}

TEST_F(Loader, BindsNamesWithoutRegardToCase) {
  EXPECT_EQ(world.default_context().bind("system.linq"), world.default_context().bind("System.Linq"));
}

TEST_F(Loader, RefusesAnAssemblyOlderThanAskedFor) {
  const Failure failure =
      failure_of([&] { world.default_context().bind({.name = "System.Linq", .version = {99, 0, 0, 0}}); });
  EXPECT_EQ(failure.kind, FailureKind::FileNotFound);
  EXPECT_EQ(failure.subject, "System.Linq, Version=99.0.0.0, Culture=neutral, PublicKeyToken=null");
}

TEST_F(Loader, LoadsNoAssemblyUntilATypeNeedsIt) {
  type("Derived");
  EXPECT_EQ(world.loaded_assemblies().size(), 2);
  type("Derived")->ensure_loaded();
  EXPECT_EQ(world.loaded_assemblies().back()->name(), "System.Runtime");
}

TEST_F(Loader, GivesEachContextItsOwnTypes) {
  LoadContext& second = world.create_context();
  Type* other = second.load_file(sample_assembly_path())->module()->find_type({"", "Base"});
  EXPECT_NE(other, type("Base"));
  EXPECT_EQ(other->parent(), object);
  EXPECT_EQ(&type("System.Collections.Generic.List`1", {other})->context(), &second);
}

TEST_F(Loader, ReadsABodyWithItsClauses) {
  const MethodBody* body = sample->entry_point()->body();
  ASSERT_EQ(body->clauses.size(), 1);
  EXPECT_EQ(body->clauses[0].kind, ExceptionClause::Kind::Finally);
  EXPECT_EQ(body->clauses[0].try_end, body->clauses[0].handler_start);
  EXPECT_EQ(type("IRun")->find_method("Run")->body(), nullptr);
}

TEST_F(Loader, InternsInstantiations) {
  EXPECT_EQ(type("Cell`1", {int32}), type("Cell`1", {int32}));
  EXPECT_NE(type("Cell`1", {string}), type("Cell`1", {object}));
  EXPECT_EQ(type("Cell`1")->instantiate(type("Cell`1")->instantiation()), type("Cell`1"));
  Method* echo = type("Animal")->find_method("Echo");
  EXPECT_EQ(echo->instantiate(string), echo->instantiate(string));
  EXPECT_EQ(echo->instantiate(string)->signature().return_type, string);
}

TEST_F(Loader, LoadsRecursiveGenerics) {
  Type* tree = type("Tree`1", {int32});
  EXPECT_NE(tree->find_field("Root")->static_address(), nullptr);
  EXPECT_EQ(tree->find_field("Root")->type()->value_size(), 4);
  EXPECT_EQ(type("Order`1", {int32})->parent(), type("Entity`1", {type("Order`1", {int32})}));
  EXPECT_EQ(type("Expanding`1", {int32})->field_bytes(), 0);

  Type* deep = int32;
  for (int i = 0; i < 200; ++i) deep = type("Cell`1", {deep});
  EXPECT_EQ(deep->value_size(), 4);
}

TEST_F(Loader, NamesTypesBothWays) {
  Type* inner = type("System.Collections.Generic.Dictionary`2+Enumerator", {int32, string->vector_type()});
  EXPECT_EQ(inner->display_name(), "Dictionary<int, string[]>.Enumerator");
  EXPECT_EQ(inner->full_name(), "System.Collections.Generic.Dictionary`2+Enumerator[System.Int32,System.String[]]");
  EXPECT_EQ(int32->array_type(2)->byref_type()->full_name(), "System.Int32[,]&");
  EXPECT_EQ(type("Animal")->find_method("Echo")->instantiate(string)->display_name(), "Animal.Echo<string>");
}

TEST_F(Loader, MakesRootsOfStaticReferences) {
  void* address = type("Derived")->find_field("Shared")->static_address();
  std::vector<void*> roots;
  world.default_context().roots().for_each_reference([&](Object** slot, const StaticRoot&) { roots.push_back(slot); });
  EXPECT_EQ(roots, std::vector{address});
  EXPECT_TRUE(type("Derived")->find_field("Own")->is_thread_static());
}

TEST_F(Loader, GivesRacingThreadsTheSameRecords) {
  const auto load = [&](std::vector<const void*>& records) {
    Type* argument = int32;
    for (int i = 0; i < 100; ++i) {
      argument = type("System.Collections.Generic.List`1", {argument});
      records.push_back(argument);
      records.push_back(argument->find_field("s_emptyArray")->static_address());
      records.push_back(resolve_virtual(argument, type("System.Collections.IList")->find_method("Add")));
    }
  };
  std::vector<const void*> records[4];
  {
    std::vector<std::jthread> threads;
    for (auto& own : records) threads.emplace_back(load, std::ref(own));
  }
  for (const auto& own : records) EXPECT_EQ(own, records[0]);
}

void load_whole_type(Type* type) {
  type->ensure_loaded();
  check_overrides(type);
  for (Field& field : type->fields()) field.type();
  for (uint32_t i = 0; i < type->method_count(); ++i) {
    Method* method = type->method_at(i);
    method->signature();
    // An accessor's body can need managed code, to look a type up by name.
    if (!method->has_attribute("System.Runtime.CompilerServices", "UnsafeAccessorAttribute")) method->body();
  }
}

class WholeAssembly : public LoaderTest, public ::testing::WithParamInterface<const char*> {};

TEST_P(WholeAssembly, LoadsEveryTypeAndResolvesEveryReference) {
  Module* module = world.default_context().bind(GetParam())->module();
  const std::vector<Type*> arguments(32, string);
  const GenericContext generics{arguments, arguments};
  for (const Table table : {Table::TypeDef, Table::TypeRef, Table::TypeSpec, Table::MemberRef, Table::MethodSpec}) {
    for (const Token token : module->metadata().rows(table)) {
      try {
        if (table == Table::TypeDef) {
          load_whole_type(module->resolve_type(token));
        } else if (table == Table::TypeRef || table == Table::TypeSpec) {
          module->resolve_type(token, generics)->ensure_loaded();
        } else if (module->is_field(token)) {
          module->resolve_field(token, generics)->type();
        } else {
          module->resolve_method(token, generics)->signature();
        }
      } catch (const Failure& failure) {
        ADD_FAILURE() << std::hex << token << ": " << failure.message;
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Framework, WholeAssembly,
                         ::testing::Values("System.Private.CoreLib", "System.Linq", "System.Text.Json"));

}  // namespace
}  // namespace hunch::vm
