#include <malloc.h>

#include <cstdlib>
#include <thread>

#include "tests/runtime/api/host.h"

namespace hunch::testing {
namespace {

using ::testing::HasSubstr;

struct Vector {
  float x, y;
};

class Calls : public Host {};
class Objects : public Host {};

TEST_F(Calls, NumbersCross) {
  int pointed = 9;
  EXPECT_EQ(take_text(call("Show", {hunch_bool(true), hunch_int('x'), hunch_int(-128), hunch_uint(65535),
                                    hunch_int(4294967295), hunch_int(INT64_MIN), hunch_uint(UINT64_MAX), hunch_int(2),
                                    hunch_float(0.25), hunch_int(200), hunch_int(7), hunch_pointer(&pointed)})),
            "True x -128 65535 4294967295 -9223372036854775808 18446744073709551615 2 0.25 Angry 7 9");
  EXPECT_EQ(call("Add", {hunch_int(-5), hunch_int(2)}).as.integer, -3);
  EXPECT_EQ(call("Largest").kind, HUNCH_UINT);
  EXPECT_EQ(call("Half", {hunch_int(9)}).as.integer, 4);
  EXPECT_EQ(call("Half", {hunch_object(nullptr)}).kind, HUNCH_OBJECT);
  EXPECT_EQ(call("Cell").as.integer, 41);
}

TEST_F(Calls, StructsAndRefsCross) {
  Vector vector{1, 2};
  EXPECT_OK(hunch_unbox(call("Flip", {hunch_struct(&vector, sizeof vector)}).as.object, &vector, sizeof vector));
  EXPECT_EQ(vector.x, 2);

  HunchValue number = hunch_int(1);
  HunchValue text = hunch_void();
  HunchValue scaled = hunch_struct(&vector, sizeof vector);
  call("Outputs", {hunch_ref(&number), hunch_ref(&text), hunch_ref(&scaled)});
  EXPECT_EQ(number.as.integer, 2);
  EXPECT_EQ(take_text(text), "out");
  EXPECT_OK(hunch_call(method("Vector", "Scale"), scaled.as.object, &number, 1, nullptr));
  EXPECT_OK(hunch_unbox(scaled.as.object, &vector, sizeof vector));
  EXPECT_EQ(vector.x, 8);

  HunchObject* named = make("Named");
  EXPECT_OK(hunch_set_field(field("Named", "Name"), named, hunch_text("Ann")));
  HunchObject* promoted = call("Promote", {hunch_object(named)}).as.object;
  EXPECT_OK(hunch_call(method("System.Object", "ToString"), promoted, nullptr, 0, &text));
  EXPECT_EQ(take_text(text), "Ann!1");
}

TEST_F(Calls, WrongArgumentsAreRefused) {
  const Vector vector{};
  EXPECT_FAILS(try_call("Add", {hunch_int(1)}), HUNCH_BAD_ARGUMENT,
               "Script.Add is int(int, int), and cannot take 1 argument");
  EXPECT_FAILS(try_call("Add", {hunch_int(1), hunch_text("2")}), HUNCH_BAD_ARGUMENT,
               "parameter 2 of Script.Add has the type int");
  for (const HunchValue bad :
       {hunch_int(1LL << 31), hunch_int(-(1LL << 31) - 1), hunch_uint(UINT64_MAX), hunch_float(1), hunch_bool(true),
        hunch_void(), hunch_object(nullptr), hunch_ref(nullptr), hunch_pointer(nullptr),
        hunch_object(make("Game.Wolf")), HunchValue{HunchKind(15)}})
    EXPECT_FAILS(try_call("Add", {bad, hunch_int(1)}), HUNCH_BAD_ARGUMENT, "parameter 1");
  EXPECT_FAILS(try_call("Flip", {hunch_struct(&vector, 4)}), HUNCH_BAD_ARGUMENT, "a struct of 4 bytes");
  EXPECT_FAILS(try_call("Flip", {hunch_struct(nullptr, 8)}), HUNCH_BAD_ARGUMENT, "NULL");
  EXPECT_FAILS(try_call("Promote", {hunch_struct(&vector, 16)}), HUNCH_BAD_ARGUMENT, "Named");
  EXPECT_FAILS(try_call("Dereference", {hunch_text("wolf")}), HUNCH_BAD_ARGUMENT, "Creature");
  EXPECT_FAILS(try_call("Length", {hunch_text("span")}), HUNCH_UNSUPPORTED, "ReadOnlySpan<char>");

  HunchMethod* sound = method("Game.Wolf", "Sound");
  EXPECT_FAILS(hunch_call(nullptr, nullptr, nullptr, 0, nullptr), HUNCH_BAD_ARGUMENT, "`method` is NULL");
  EXPECT_FAILS(hunch_call(sound, nullptr, nullptr, 0, nullptr), HUNCH_BAD_ARGUMENT, "`self` is NULL");
  EXPECT_FAILS(hunch_call(sound, make("Named"), nullptr, 0, nullptr), HUNCH_BAD_ARGUMENT, "must be a Wolf");
  EXPECT_FAILS(hunch_call(method("Script", "Add"), nullptr, nullptr, 2, nullptr), HUNCH_BAD_ARGUMENT, "`args` is NULL");
  EXPECT_FAILS(hunch_call(reinterpret_cast<HunchMethod*>(type("Script")), nullptr, nullptr, 0, nullptr),
               HUNCH_BAD_ARGUMENT, "is a type, and must be a method");
  EXPECT_FAILS(hunch_release(reinterpret_cast<HunchObject*>(this)), HUNCH_BAD_ARGUMENT, "no handle");
}

TEST_F(Calls, AreVirtualUnlessExact) {
  HunchObject* wolf = make("Game.Wolf");
  HunchValue sound = hunch_void();
  for (const char* declarer : {"Game.INoisy", "Game.Creature"}) {
    EXPECT_OK(hunch_call(method(declarer, "Sound"), wolf, nullptr, 0, &sound));
    EXPECT_EQ(take_text(sound), "howl");
  }
  EXPECT_OK(hunch_call_exact(method("Game.Creature", "Sound"), wolf, nullptr, 0, &sound));
  EXPECT_EQ(take_text(sound), "...");
  EXPECT_FAILS(hunch_call_exact(method("Game.INoisy", "Sound"), wolf, nullptr, 0, &sound), HUNCH_BAD_ARGUMENT,
               "abstract");
}

TEST_F(Calls, DelegatesAreCalledAndMade) {
  HunchValue value = hunch_int(2);
  EXPECT_OK(hunch_call_delegate(call("Adder", {hunch_int(40)}).as.object, &value, 1, &value));
  EXPECT_EQ(value.as.integer, 42);
  EXPECT_FAILS(hunch_call_delegate(make("Named"), nullptr, 0, nullptr), HUNCH_BAD_ARGUMENT, "not a delegate");

  HunchType* const numbers[] = {type("System.Int32"), type("System.Int32"), type("System.Int32")};
  HunchType* binary = nullptr;
  HunchObject* delegate = nullptr;
  EXPECT_OK(hunch_instantiate_type(type("System.Func`3"), numbers, 3, &binary));
  EXPECT_OK(hunch_new_delegate(binary, method("Script", "Add"), nullptr, &delegate));
  EXPECT_EQ(call("Apply", {hunch_object(delegate)}).as.integer, 42);
  EXPECT_FAILS(hunch_new_delegate(binary, method("Script", "Count"), nullptr, &delegate), HUNCH_BAD_ARGUMENT,
               "does not suit");
  EXPECT_FAILS(hunch_new_object(binary, nullptr, 0, &delegate), HUNCH_BAD_ARGUMENT, "hunch_new_delegate");

  HunchType* const text = type("System.String");
  HunchType* supplier = nullptr;
  EXPECT_OK(hunch_instantiate_type(type("System.Func`1"), &text, 1, &supplier));
  EXPECT_OK(hunch_new_delegate(supplier, method("Game.Creature", "Sound"), make("Game.Wolf"), &delegate));
  EXPECT_OK(hunch_call_delegate(delegate, nullptr, 0, &value));
  EXPECT_EQ(take_text(value), "howl");
}

TEST_F(Calls, ExceptionsComeBackAsValues) {
  EXPECT_FAILS(try_call("Fail", {hunch_text("oops")}), HUNCH_THREW, "System.InvalidOperationException: oops");
  HunchObject* exception = nullptr;
  const HunchExceptionInfo* info = nullptr;
  EXPECT_OK(hunch_take_exception(&exception));
  ASSERT_EQ(hunch_describe_exception(exception, &info), HUNCH_OK);
  EXPECT_EQ(info->type, type("System.InvalidOperationException"));
  EXPECT_STREQ(info->message, "oops");
  EXPECT_STREQ(info->stack_trace, "   at Script.Fail(String message)");
  EXPECT_THAT(info->text, HasSubstr("System.FormatException: inner"));
  EXPECT_FAILS(hunch_take_exception(&exception), HUNCH_NOT_FOUND, "no exception");

  HunchValue value = hunch_void();
  EXPECT_FAILS(try_call("Dereference", {hunch_object(nullptr)}), HUNCH_THREW, "NullReferenceException");
  EXPECT_FAILS(hunch_get_field(field("Game.Broken", "Value"), nullptr, &value), HUNCH_THREW,
               "TypeInitializationException");
  EXPECT_FAILS(hunch_describe_exception(make("Named"), &info), HUNCH_BAD_ARGUMENT, "not an exception");
}

TEST_F(Calls, ComeFromAnyThread) {
  HunchObject* shared = make("Game.Wolf", {hunch_int(77)});
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      uint32_t id = 0;
      EXPECT_OK(hunch_get_thread_id(runtime, &id));
      EXPECT_EQ(call("ThreadId").as.integer, id);
      EXPECT_OK(hunch_set_field(field("Script", "PerThread"), nullptr, hunch_int(id)));
      for (int i = 0; i < 10; i++) {
        EXPECT_EQ(take_text(call("Join", {hunch_text("a"), hunch_text("b")})), "ab");
        EXPECT_EQ(call("Dereference", {hunch_object(shared)}).as.integer, 77);
      }
      HunchValue value = hunch_void();
      EXPECT_OK(hunch_get_field(field("Script", "PerThread"), nullptr, &value));
      EXPECT_EQ(value.as.integer, id);
      EXPECT_FAILS(try_call("Fail", {hunch_text("left behind")}), HUNCH_THREW, "left behind");
    });
  }
}

TEST_F(Calls, NativeMemoryIsTheHosts) {
  for (const bool by_marshal : {false, true}) {
    void* block = call("Allocate", {hunch_bool(by_marshal)}).as.pointer;
    EXPECT_GE(malloc_usable_size(block), 100U);
    std::free(block);
    call("Free", {hunch_pointer(std::malloc(100)), hunch_bool(by_marshal)});
  }
}

TEST_F(Objects, ConstructorsAreChosenByTheirArguments) {
  HunchValue value = hunch_void();
  EXPECT_OK(hunch_get_property(property("Game.Wolf", "Twice"), make("Game.Wolf", {hunch_int(4)}), &value));
  EXPECT_EQ(value.as.integer, 8);
  EXPECT_OK(hunch_get_property(property("Game.Wolf", "Title"), make("Game.Wolf", {hunch_text("alpha")}), &value));
  EXPECT_EQ(take_text(value), "alpha");
  EXPECT_EQ(take_text(hunch_object(make("System.String", {hunch_int('z'), hunch_int(3)}))), "zzz");

  const HunchValue two[] = {hunch_int(1), hunch_int(2)};
  HunchObject* made = nullptr;
  EXPECT_FAILS(hunch_new_object(type("Game.Wolf"), two, 2, &made), HUNCH_BAD_ARGUMENT, "both");
  EXPECT_OK(hunch_construct(method("Game.Wolf", ".ctor", "void(int, short)"), two, 2, &made));
  EXPECT_EQ(call("Dereference", {hunch_object(made)}).as.integer, -1);
  EXPECT_FAILS(hunch_new_object(type("Game.Creature"), nullptr, 0, &made), HUNCH_BAD_ARGUMENT, "abstract");
  EXPECT_FAILS(hunch_new_object(type("System.Void"), nullptr, 0, &made), HUNCH_BAD_ARGUMENT, "no values");
}

TEST_F(Objects, HandlesSurviveCollectionsButNotRelease) {
  HunchObject* wolf = make("Game.Wolf");
  HunchObject* copy = nullptr;
  EXPECT_OK(hunch_retain(wolf, &copy));
  EXPECT_OK(hunch_collect_garbage(runtime));
  bool is_same = false;
  EXPECT_OK(hunch_is_same_object(wolf, copy, &is_same));
  EXPECT_TRUE(is_same);
  EXPECT_OK(hunch_release(wolf));
  make("Named");  // Takes the slot.
  EXPECT_FAILS(hunch_release(wolf), HUNCH_STALE_HANDLE, "released");
  EXPECT_FAILS(try_call("Dereference", {hunch_object(wolf)}), HUNCH_STALE_HANDLE, "released");
  HunchType* found = nullptr;
  EXPECT_OK(hunch_get_type(copy, &found));
  EXPECT_EQ(found, type("Game.Wolf"));
}

TEST_F(Objects, FieldsAndPropertiesAreReadAndWritten) {
  HunchObject* wolf = make("Game.Wolf");
  HunchValue value = hunch_void();
  const auto get = [&](const char* owner, const char* name, HunchObject* self = nullptr) {
    EXPECT_OK(hunch_get_field(field(owner, name), self, &value));
    return value;
  };
  // An old object that points at a young one needs the write barrier.
  for (int i = 0; i < 3; i++) EXPECT_OK(hunch_collect_garbage(runtime));
  EXPECT_OK(hunch_set_field(field("Game.Wolf", "Target"), wolf, hunch_text("deer")));
  call("Churn", {hunch_int(50000)});
  EXPECT_EQ(take_text(get("Game.Wolf", "Target", wolf)), "deer");

  EXPECT_OK(hunch_set_field(field("Script", "Counter"), nullptr, hunch_int(9)));
  EXPECT_EQ(call("Count").as.integer, 10);
  EXPECT_OK(hunch_set_field(field("Script", "Maybe"), nullptr, hunch_int(3)));
  EXPECT_EQ(get("Script", "Maybe").as.integer, 3);
  EXPECT_EQ(get("Script", "Fixed").as.integer, 7);
  EXPECT_EQ(get("Script", "Big").as.integer, -5'000'000'000);
  EXPECT_EQ(get("Mood", "Angry").as.integer, 200);
  EXPECT_EQ(take_text(get("Script", "Greeting")), "héllo");
  EXPECT_FAILS(hunch_set_field(field("Script", "Fixed"), nullptr, hunch_int(1)), HUNCH_BAD_ARGUMENT, "read-only");
  EXPECT_FAILS(hunch_set_field(field("Game.Wolf", "Health"), wolf, hunch_text("")), HUNCH_BAD_ARGUMENT,
               "Creature.Health");
  EXPECT_FAILS(hunch_get_field(field("Script", "Counter"), wolf, &value), HUNCH_BAD_ARGUMENT, "must be NULL");

  EXPECT_OK(hunch_set_property(property("Game.Wolf", "Title"), wolf, hunch_text("beta")));
  EXPECT_OK(hunch_get_property(property("Game.Wolf", "Title"), wolf, &value));
  EXPECT_EQ(take_text(value), "beta");
  EXPECT_FAILS(hunch_set_property(property("Game.Wolf", "Twice"), wolf, hunch_int(1)), HUNCH_BAD_ARGUMENT, "no setter");
}

TEST_F(Objects, StringsAndBoxesAreMade) {
  HunchObject* string = nullptr;
  HunchObject* box = nullptr;
  EXPECT_OK(hunch_new_string(runtime, "a\0\xF0\x9F\x90\xBA\xFFunread", 7, &string));
  EXPECT_OK(hunch_box(type("Mood"), hunch_int(200), &box));
  EXPECT_EQ(take_text(call("Join", {hunch_object(string), hunch_object(box)})),
            std::string("a\0", 2) + "🐺\uFFFDAngry");
  const char* text = nullptr;
  EXPECT_FAILS(hunch_get_text(box, &text, nullptr), HUNCH_BAD_ARGUMENT, "not a string");
  EXPECT_FAILS(hunch_unbox(box, &text, 8), HUNCH_BAD_ARGUMENT, "1 bytes");
  EXPECT_FAILS(hunch_unbox(string, &text, 8), HUNCH_BAD_ARGUMENT, "not a plain value");
}

TEST_F(Objects, APinnedArrayStaysPut) {
  HunchObject* array = nullptr;
  HunchPin* pin = nullptr;
  void* data = nullptr;
  size_t length = 0;
  EXPECT_OK(hunch_new_array(type("System.Int32"), 3, &array));
  EXPECT_FAILS(hunch_pin(array, 8, &data, &length, &pin), HUNCH_BAD_ARGUMENT, "4 bytes");
  ASSERT_EQ(hunch_pin(array, sizeof(int32_t), &data, &length, &pin), HUNCH_OK);
  EXPECT_EQ(length, 3U);
  EXPECT_OK(hunch_collect_garbage(runtime));
  static_cast<int32_t*>(data)[2] = 40;
  EXPECT_OK(hunch_set_element(array, 0, hunch_int(2)));
  EXPECT_EQ(call("Sum", {hunch_object(array)}).as.integer, 42);
  EXPECT_OK(hunch_unpin(pin));
  EXPECT_FAILS(hunch_unpin(pin), HUNCH_STALE_HANDLE, "released");
  EXPECT_FAILS(hunch_set_element(array, 3, hunch_int(2)), HUNCH_BAD_ARGUMENT, "outside an array of 3");

  EXPECT_OK(hunch_new_array(type("Game.Wolf"), 1, &array));
  EXPECT_FAILS(hunch_pin(array, 8, &data, &length, &pin), HUNCH_BAD_ARGUMENT, "plain");
  EXPECT_FAILS(hunch_set_element(array, 0, hunch_text("")), HUNCH_BAD_ARGUMENT, "Wolf");
  EXPECT_OK(hunch_get_length(array, &length));
  EXPECT_EQ(length, 1U);

  EXPECT_OK(hunch_new_string(runtime, "hé", 3, &array));
  ASSERT_EQ(hunch_pin(array, sizeof(char16_t), &data, &length, &pin), HUNCH_OK);
  EXPECT_EQ(std::u16string_view(static_cast<char16_t*>(data), length), u"hé");
}

}  // namespace
}  // namespace hunch::testing
