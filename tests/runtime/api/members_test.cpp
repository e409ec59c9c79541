#include "tests/runtime/api/host.h"

namespace hunch::testing {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;

class Members : public Host {
 protected:
  template <typename Owner, typename Item, typename Info>
  static std::vector<std::string> names(Owner* owner, HunchStatus (*list)(Owner*, Item**, size_t, size_t*),
                                        HunchStatus (*describe)(Item*, const Info**)) {
    size_t count = 0;
    EXPECT_OK(list(owner, nullptr, 0, &count));
    std::vector<Item*> items(count);
    EXPECT_OK(list(owner, items.data(), items.size(), &count));
    std::vector<std::string> found;
    found.reserve(count);
    for (Item* item : items) found.emplace_back(info(item, describe).name);
    return found;
  }

  template <typename Item, typename Info>
  static Info info(Item* item, HunchStatus (*describe)(Item*, const Info**)) {
    const Info* found = nullptr;
    EXPECT_OK(describe(item, &found));
    return found != nullptr ? *found : Info{};
  }

  std::string tag_of(const void* member) const {
    HunchObject* attributes = nullptr;
    HunchValue value = hunch_void();
    EXPECT_OK(hunch_get_attributes(member, type("Game.TagAttribute"), &attributes));
    EXPECT_OK(hunch_get_element(attributes, 0, &value));
    EXPECT_OK(hunch_get_field(field("Game.TagAttribute", "Name"), value.as.object, &value));
    return take_text(value);
  }
};

TEST_F(Members, AreListedInOrder) {
  HunchType* creature = type("Game.Creature");
  EXPECT_THAT(names(assembly, hunch_list_types, hunch_describe_type), Contains("Wolf.Pup"));
  EXPECT_THAT(names(creature, hunch_list_properties, hunch_describe_property), ElementsAre("Title", "Twice"));
  EXPECT_THAT(names(type("Vector"), hunch_list_fields, hunch_describe_field), ElementsAre("X", "Y"));
  EXPECT_THAT(names(type("Vector"), hunch_list_methods, hunch_describe_method), ElementsAre(".ctor", "Scale"));

  HunchField* fields[2] = {};
  size_t count = 0;
  EXPECT_OK(hunch_list_fields(creature, fields, 1, &count));
  EXPECT_EQ(count, 4U);
  EXPECT_THAT(fields, ElementsAre(field("Game.Wolf", "Health"), nullptr));
  EXPECT_FAILS(hunch_list_fields(creature, nullptr, 1, &count), HUNCH_BAD_ARGUMENT, "`out`");
}

// Open generics, ref structs, pointers and arrays are all among them.
TEST_F(Members, EveryOneOfTheseCanBeDescribed) {
  for (const char* name : {"System.Span`1", "System.String", "System.Array", "System.Nullable`1", "Script"}) {
    size_t count = 0;
    std::vector<HunchMethod*> methods(1000);
    EXPECT_OK(hunch_list_methods(type(name), methods.data(), methods.size(), &count));
    for (size_t i = 0; i < count; i++) {
      const HunchMethodInfo found = info(methods[i], hunch_describe_method);
      for (size_t j = 0; j < found.parameter_count; j++) {
        HunchType* parameter = found.parameter_types[j];
        EXPECT_STRNE(info(parameter, hunch_describe_type).name, "");
        names(parameter, hunch_list_methods, hunch_describe_method);
        names(parameter, hunch_list_fields, hunch_describe_field);
        names(parameter, hunch_list_properties, hunch_describe_property);
      }
    }
  }
}

TEST_F(Members, AreDescribed) {
  const HunchAssemblyInfo script = info(assembly, hunch_describe_assembly);
  EXPECT_STREQ(script.name, "script");
  EXPECT_THAT(script.path, ::testing::EndsWith("/script.dll"));
  EXPECT_EQ(script.entry_point, method("Script", "Main"));

  const HunchTypeInfo wolf = info(type("Game.Wolf"), hunch_describe_type);
  EXPECT_STREQ(wolf.full_name, "Game.Wolf");
  EXPECT_EQ(wolf.base, type("Game.Creature"));
  EXPECT_EQ(wolf.assembly, assembly);
  EXPECT_EQ(wolf.flags, HUNCH_IS_PUBLIC);
  const HunchTypeInfo mood = info(type("Mood"), hunch_describe_type);
  EXPECT_EQ(mood.flags, HUNCH_IS_PUBLIC | HUNCH_IS_VALUE_TYPE | HUNCH_IS_ENUM | HUNCH_IS_PLAIN);
  EXPECT_EQ(mood.element, type("System.Byte"));
  EXPECT_EQ(info(type("Wide"), hunch_describe_type).size_in_bytes, 40U);
  EXPECT_EQ(info(type("Named"), hunch_describe_type).size_in_bytes, 0U);

  const HunchMethodInfo attack = info(method("Game.Creature", "Attack"), hunch_describe_method);
  EXPECT_STREQ(attack.signature, "int(int, Creature)");
  EXPECT_EQ(attack.flags, HUNCH_IS_PUBLIC | HUNCH_IS_ABSTRACT | HUNCH_IS_VIRTUAL);
  ASSERT_EQ(attack.parameter_count, 2U);
  EXPECT_STREQ(attack.parameter_names[1], "victim");
  EXPECT_EQ(attack.parameter_types[1], type("Game.Creature"));

  EXPECT_EQ(info(field("Script", "Big"), hunch_describe_field).flags,
            HUNCH_IS_PUBLIC | HUNCH_IS_STATIC | HUNCH_IS_READ_ONLY);
  const HunchPropertyInfo twice = info(property("Game.Wolf", "Twice"), hunch_describe_property);
  EXPECT_EQ(twice.flags, HUNCH_IS_PUBLIC | HUNCH_IS_READ_ONLY);
  EXPECT_EQ(twice.type, type("System.Int32"));
  EXPECT_EQ(twice.getter, method("Game.Wolf", "get_Twice"));
}

TEST_F(Members, OverloadsNeedASignature) {
  HunchMethod* found = nullptr;
  EXPECT_FAILS(hunch_find_method(type("Script"), "Pick", nullptr, &found), HUNCH_BAD_ARGUMENT,
               "int(int) or int(string)");
  EXPECT_FAILS(hunch_find_method(type("Script"), "Pick", "int(long)", &found), HUNCH_NOT_FOUND, "and not int(long)");
  EXPECT_NE(method("Script", "Pick", "int(int)"), method("Script", "Pick", "int ( string )"));
  EXPECT_NE(method("Game.Wolf", "Sound"), method("Game.Creature", "Sound"));
}

TEST_F(Members, MissingOnesAreNamed) {
  HunchType* no_type = nullptr;
  HunchMethod* no_method = nullptr;
  HunchField* no_field = nullptr;
  HunchProperty* no_property = nullptr;
  HunchAssembly* no_assembly = nullptr;
  for (const char* name : {"Game.Fox", "Game.Wolf+Cub", "", "+", "."})
    EXPECT_FAILS(hunch_find_type(assembly, name, &no_type), HUNCH_NOT_FOUND, name);
  EXPECT_FAILS(hunch_find_method(type("Game.Wolf+Pup"), "Fly", nullptr, &no_method), HUNCH_NOT_FOUND, "Fly");
  EXPECT_FAILS(hunch_find_field(type("Script"), "Fly", &no_field), HUNCH_NOT_FOUND, "Fly");
  EXPECT_FAILS(hunch_find_property(type("Script"), "Fly", &no_property), HUNCH_NOT_FOUND, "Fly");
  EXPECT_FAILS(hunch_find_assembly(context, "Fly", &no_assembly), HUNCH_NOT_FOUND, "Fly");
}

TEST_F(Members, GenericsAreInstantiated) {
  HunchType* const wolf = type("Game.Wolf");
  HunchType* const number = type("System.Int32");
  HunchAssembly* collections = nullptr;
  HunchType* stack = nullptr;
  EXPECT_OK(hunch_find_assembly(context, "System.Collections", &collections));
  EXPECT_OK(hunch_find_type(collections, "System.Collections.Generic.Stack`1", &stack));
  HunchObject* object = nullptr;
  EXPECT_FAILS(hunch_new_object(stack, nullptr, 0, &object), HUNCH_BAD_ARGUMENT, "needs type arguments");
  EXPECT_FAILS(hunch_instantiate_type(stack, &wolf, 2, &stack), HUNCH_BAD_ARGUMENT, "2 type arguments");
  EXPECT_OK(hunch_instantiate_type(stack, &wolf, 1, &stack));
  EXPECT_STREQ(info(stack, hunch_describe_type).name, "Stack<Wolf>");
  EXPECT_OK(hunch_new_object(stack, nullptr, 0, &object));
  EXPECT_FAILS(hunch_instantiate_type(stack, &wolf, 1, &stack), HUNCH_BAD_ARGUMENT, "not a generic definition");
  EXPECT_FAILS(hunch_instantiate_type(type("Game.Pen`1"), &number, 1, &stack), HUNCH_BAD_ARGUMENT, "constraint");

  HunchMethod* name_of = method("Script", "NameOf");
  HunchValue value = hunch_int(5);
  EXPECT_FAILS(hunch_call(name_of, nullptr, &value, 1, &value), HUNCH_BAD_ARGUMENT, "needs type arguments");
  EXPECT_FAILS(hunch_instantiate_method(name_of, &wolf, 1, &name_of), HUNCH_BAD_ARGUMENT, "constraint");
  EXPECT_OK(hunch_instantiate_method(name_of, &number, 1, &name_of));
  EXPECT_OK(hunch_call(name_of, nullptr, &value, 1, &value));
  EXPECT_EQ(take_text(value), "Int325");
}

TEST_F(Members, TypesRelate) {
  HunchType* wolves = nullptr;
  bool is = false;
  EXPECT_OK(hunch_get_array_type(type("Game.Wolf"), &wolves));
  EXPECT_STREQ(info(wolves, hunch_describe_type).name, "Wolf[]");
  EXPECT_OK(hunch_is_assignable(type("Game.Wolf"), type("Game.INoisy"), &is));
  EXPECT_TRUE(is);
  EXPECT_OK(hunch_is_assignable(wolves, type("Game.INoisy"), &is));
  EXPECT_FALSE(is);
  HunchType* found = nullptr;
  EXPECT_OK(hunch_unreflect_type(call("WolfType").as.object, &found));
  EXPECT_EQ(found, type("Game.Wolf"));
}

TEST_F(Members, HaveAttributes) {
  const std::pair<const void*, const char*> tagged[] = {{assembly, "whole"},
                                                        {type("Game.Creature"), "base"},
                                                        {method("Game.Creature", "Attack"), "method"},
                                                        {field("Game.Creature", "Health"), "field"},
                                                        {property("Game.Creature", "Title"), "property"}};
  bool has = false;
  for (const auto& [member, tag] : tagged) {
    EXPECT_OK(hunch_has_attribute(member, "Game.TagAttribute", &has));
    EXPECT_TRUE(has) << tag;
    EXPECT_EQ(tag_of(member), tag);
  }
  EXPECT_OK(hunch_has_attribute(type("Game.Wolf"), "Game.TagAttribute", &has));
  EXPECT_FALSE(has);
  EXPECT_EQ(tag_of(type("Game.Wolf")), "base");
  EXPECT_FAILS(hunch_has_attribute(context, "Game.TagAttribute", &has), HUNCH_BAD_ARGUMENT, "is a context");

  HunchObject* reflected = nullptr;
  HunchValue name = hunch_void();
  EXPECT_OK(hunch_reflect(field("Script", "Big"), &reflected));
  EXPECT_OK(hunch_get_property(property("System.Reflection.MemberInfo", "Name"), reflected, &name));
  EXPECT_EQ(take_text(name), "Big");
}

}  // namespace
}  // namespace hunch::testing
