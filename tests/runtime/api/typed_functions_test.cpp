#include <thread>

#include "tests/runtime/api/host.h"

namespace hunch::testing {
namespace {

struct Vector {
  float x, y;
};

struct Wide {
  int64_t a, b, c, d, e;
};

// Each test runs on code from both tiers.
class TypedFunctions : public Host, public ::testing::WithParamInterface<HunchTiering> {
 protected:
  void SetUp() override {
    HunchOptions options = default_options();
    options.tiering = GetParam();
    start(options);
  }

  template <typename Function>
  void supply(const char* name, const char* signature, Function* body) {
    EXPECT_OK(hunch_register_function(runtime, name, signature, reinterpret_cast<HunchFunction>(body), this));
  }

  static TypedFunctions& of(void* data) { return *static_cast<TypedFunctions*>(data); }
};

INSTANTIATE_TEST_SUITE_P(Api, TypedFunctions, ::testing::Values(HUNCH_TIERED, HUNCH_ALWAYS_OPTIMIZE));

TEST_P(TypedFunctions, PlainValuesCross) {
  auto* mix = function<HunchStatus(int8_t, double, Vector, bool, Wide, int64_t, float, uint16_t, int32_t, int32_t,
                                   int32_t, int32_t*, double*)>(
      method("Script", "Mix"),
      "double(sbyte, double, Vector, bool, Wide, long, float, ushort, int, int, int, ref int)");
  int32_t counter = 1000;
  double sum = 0;
  EXPECT_OK(mix(-1, 0.5, {2, 3}, true, {4, 0, 0, 0, 5}, 6, 7, 60000, 8, 9, 10, &counter, &sum));
  EXPECT_EQ(sum, 61054.5);
  EXPECT_EQ(counter, 1001);

  Wide wide{};
  EXPECT_OK(function<HunchStatus(int64_t, Wide*)>(method("Script", "Widen"), "Wide(long)")(5, &wide));
  EXPECT_EQ(wide.e, -5);
  Vector vector{1, 2};
  EXPECT_OK(function<HunchStatus(Vector*, float)>(method("Vector", "Scale"), "void(float)")(&vector, 3));
  EXPECT_EQ(vector.y, 6);
}

TEST_P(TypedFunctions, ObjectsCrossAsCheckedHandles) {
  auto* attack = function<HunchStatus(HunchObject*, int32_t, HunchObject*, int32_t*)>(method("Game.Creature", "Attack"),
                                                                                      "int(int, Creature)");
  HunchObject* wolf = make("Game.Wolf");
  int32_t left = -1;
  for (int i = 0; i < 2000; i++) ASSERT_EQ(attack(wolf, 1, wolf, &left), HUNCH_OK);
  EXPECT_EQ(left, -1990);
  EXPECT_OK(attack(wolf, 1, nullptr, nullptr));
  EXPECT_FAILS(attack(nullptr, 1, wolf, &left), HUNCH_BAD_ARGUMENT, "`this` is NULL");
  EXPECT_FAILS(attack(wolf, 1, make("Named"), &left), HUNCH_BAD_ARGUMENT, "must be a Creature");

  HunchObject* sound = nullptr;
  EXPECT_OK(
      function<HunchStatus(HunchObject*, HunchObject**)>(method("Game.INoisy", "Sound"), "string()")(wolf, &sound));
  EXPECT_EQ(take_text(hunch_object(sound)), "howl");
  EXPECT_OK(hunch_release(wolf));
  EXPECT_FAILS(attack(wolf, 1, nullptr, &left), HUNCH_STALE_HANDLE, "released");
  EXPECT_EQ(left, -1990);
}

TEST_P(TypedFunctions, ReportExceptionsOnAnyThread) {
  auto* health = function<HunchStatus(HunchObject*, int32_t*)>(method("Script", "Dereference"), "int(Creature)");
  HunchObject* wolf = make("Game.Wolf");
  std::thread([&] {
    int32_t result = 0;
    EXPECT_FAILS(health(nullptr, &result), HUNCH_THREW, "NullReferenceException");
    EXPECT_OK(health(wolf, &result));
    EXPECT_EQ(result, 10);
  }).join();
}

TEST_P(TypedFunctions, NestAndSurviveCollectionsOnEveryThread) {
  using Join = HunchStatus(HunchObject*, HunchObject*, HunchObject**);
  static Join* join;
  join = function<Join>(method("Script", "Join"), "string(string, object)");
  supply(
      "Script::HostText", "string(string, object)",
      +[](void*, HunchObject* text, HunchObject* other, HunchObject** out) { return join(text, other, out); });
  auto* by_host = function<Join>(method("Script", "HostText"), "string(string, object)");
  HunchObject* text = call("Join", {hunch_text("a"), hunch_text("b")}).as.object;
  std::vector<std::jthread> threads(3);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (int i = 0; i < 40; i++) {
        HunchObject* twice = nullptr;
        EXPECT_OK((i % 2 == 0 ? join : by_host)(text, text, &twice));
        EXPECT_EQ(take_text(hunch_object(twice)), "abab");
      }
    });
  }
}

TEST_P(TypedFunctions, CanBeAborted) {
  auto* recurse = function<HunchStatus(int32_t, int32_t*)>(method("Script", "Recurse"), "int(int)");
  auto* sum = function<HunchStatus(int32_t, int32_t*)>(method("Script", "SumByHost"), "int(int)");
  supply(
      "Script::HostAdd", "int(int, int)", +[](void* data, int32_t a, int32_t b, int32_t* out) {
        *out = a + b;
        return a == 10 ? hunch_interrupt(of(data).runtime, HUNCH_ALL_THREADS) : HUNCH_OK;
      });
  int32_t result = 0;
  EXPECT_FAILS(recurse(0, &result), HUNCH_STACK_OVERFLOW, "overflowed");
  EXPECT_FAILS(sum(INT32_MAX, &result), HUNCH_INTERRUPTED, "interrupted");
  EXPECT_OK(sum(5, &result));
  EXPECT_EQ(result, 5);
}

TEST_P(TypedFunctions, SignaturesAreChecked) {
  HunchFunction found = nullptr;
  EXPECT_FAILS(hunch_get_function(method("Script", "Add"), "int(int)", &found), HUNCH_BAD_ARGUMENT, "is int(int, int)");
  EXPECT_FAILS(hunch_get_function(method("Script", "Promote"), "Named(Named)", &found), HUNCH_UNSUPPORTED,
               "Named cannot cross");
  EXPECT_OK(hunch_get_function(method("Script", "Add"), "int(int,int)", &found));
  EXPECT_OK(hunch_release_function(found));
  EXPECT_FAILS(hunch_release_function(found), HUNCH_STALE_HANDLE, "released");
  EXPECT_FAILS(hunch_register_function(runtime, "HostAdd", "int()", found, nullptr), HUNCH_BAD_ARGUMENT, "::");
  EXPECT_FAILS(hunch_register_function(runtime, "A::B", "int", found, nullptr), HUNCH_BAD_ARGUMENT, "not a signature");
  EXPECT_FAILS(hunch_register_function(runtime, "A::B", "int()", nullptr, nullptr), HUNCH_BAD_ARGUMENT, "`function`");
}

TEST_P(TypedFunctions, ExternMethodsAreSuppliedAtAnyTime) {
  constexpr auto add = +[](void*, int32_t a, int32_t b, int32_t* out) { return *out = a + b, HUNCH_OK; };
  supply("Script::HostAdd", "int(long, long)", add);
  EXPECT_FAILS(
      try_call("SumByHost", {hunch_int(1)}), HUNCH_THREW,
      "MissingMethodException: The host has not registered Script::HostAdd as int(int, int), only as int(long,long).");
  supply("Script::HostAdd", "int(int, int)", add);
  EXPECT_EQ(call("SumByHost", {hunch_int(1000000)}).as.integer, 1000000);
  EXPECT_FAILS(hunch_register_function(runtime, "Script::HostAdd", "int(int,int)", reinterpret_cast<HunchFunction>(add),
                                       nullptr),
               HUNCH_BAD_ARGUMENT, "already");
}

TEST_P(TypedFunctions, HostFunctionsTakePlainValues) {
  supply(
      "Script::HostMix", "Wide(Vector, double, Wide, bool, ref int)",
      +[](void* data, Vector a, double b, Wide c, bool d, int32_t* e, Wide* out) {
        EXPECT_OK(hunch_collect_garbage(of(data).runtime));  // `e` points into the heap.
        *out = {.a = static_cast<int64_t>(10 * (a.x + a.y + b)), .e = c.a + c.e + (d ? 100 : 0)};
        ++*e;
        return HUNCH_OK;
      });
  EXPECT_EQ(take_text(call("MixByHost")), "35 107 6");
}

TEST_P(TypedFunctions, HostFunctionsBorrowObjectsAndCallBackIn) {
  static HunchObject* borrowed;
  supply(
      "Script::HostText", "string(string, object)",
      +[](void* data, HunchObject* text, HunchObject* other, HunchObject** out) {
        borrowed = text;
        *out = text == nullptr ? other : of(data).call("Join", {hunch_object(text), hunch_object(other)}).as.object;
        return HUNCH_OK;
      });
  EXPECT_EQ(take_text(call("HostText", {hunch_text("a"), hunch_text("b")})), "ab");
  EXPECT_FAILS(hunch_release(borrowed), HUNCH_STALE_HANDLE, "released");
  EXPECT_EQ(take_text(call("HostText", {hunch_text(nullptr), hunch_text("b")})), "b");
  EXPECT_FAILS(try_call("HostText", {hunch_text(nullptr), hunch_object(make("Named"))}), HUNCH_THREW,
               "must be a string");

  supply(
      "Game.Creature::HostHealth", "int()", +[](void* data, HunchObject* self, int32_t* out) {
        *out = static_cast<int32_t>(of(data).call("Dereference", {hunch_object(self)}).as.integer);
        return HUNCH_OK;
      });
  HunchValue health = hunch_void();
  EXPECT_OK(hunch_call(method("Game.Wolf", "HostHealth"), make("Game.Wolf", {hunch_int(6)}), nullptr, 0, &health));
  EXPECT_EQ(health.as.integer, 6);
}

TEST_P(TypedFunctions, HostFunctionsRaise) {
  supply(
      "Script::HostAct", "void(int)", +[](void* data, int32_t what) {
        switch (what) {
          case 0: return HUNCH_OK;
          case 1: return hunch_throw("System.ArgumentException", "no such enemy");
          case 2: return of(data).try_call("Fail", {hunch_text("passed on")});
          case 3: return of(data).try_call("Add");
          case 4: return hunch_throw_object(of(data).make("System.FormatException", {hunch_text("made")}));
          case 5: return hunch_throw("System.String", "");
          case 6: return hunch_destroy_runtime(of(data).runtime);
          default: return HUNCH_UNSUPPORTED;
        }
      });
  const auto caught = [&](int what) { return take_text(call("Catch", {hunch_int(what)})); };
  EXPECT_EQ(caught(0), "nothing");
  EXPECT_EQ(caught(1), "ArgumentException: no such enemy");
  EXPECT_EQ(caught(2), "InvalidOperationException: passed on");
  EXPECT_EQ(caught(3), "InvalidOperationException: Script.Add is int(int, int), and cannot take 0 arguments");
  EXPECT_EQ(caught(4), "FormatException: made");
  EXPECT_THAT(caught(5), ::testing::HasSubstr("no exception class System.String"));
  EXPECT_THAT(caught(6), ::testing::HasSubstr("cannot destroy"));
  EXPECT_EQ(caught(7), "InvalidOperationException: A host function returned HUNCH_UNSUPPORTED.");
  EXPECT_FAILS(try_call("PassSpan"), HUNCH_THREW, "Span<int> cannot cross");
}

}  // namespace
}  // namespace hunch::testing
