#include "tests/runtime/api/unruly_host.h"

namespace hunch::testing {
namespace {

class LibraryCaches : public LivelyHost {};

TEST_F(LibraryCaches, DoNotHoldAContext) {
  for (const char* name : {"UseJson", "UseJsonOptions", "UseWebJson", "UseTypeDescriptor"}) {
    SCOPED_TRACE(name);
    call(name);
    EXPECT_OK(hunch_unload_context(context));
    load_into();
  }
  EXPECT_EQ(log(), "");
}

TEST_F(LibraryCaches, StillServeOtherContexts) {
  HunchContext* first = context;
  EXPECT_EQ(take_text(call("Describe")), R"({"X":4})");
  load_into();
  EXPECT_EQ(take_text(call("Describe")), R"({"X":4})");
  EXPECT_OK(hunch_unload_context(first));
  EXPECT_EQ(take_text(call("Describe")), R"({"X":4})");
}

TEST_F(LibraryCaches, WhatIsNoCacheIsNamed) {
  call("WatchRefreshes");
  EXPECT_FAILS(hunch_unload_context(context), HUNCH_HELD, "the static field TypeDescriptor.Refreshed");
}

TEST_F(LibraryCaches, AHostsOwnAssemblyMayHaveAHandler) {
  HunchContext* scripts = context;
  HunchObject* entry = make("Okapi");
  load_into(default_context());
  call("Register", {hunch_object(entry), hunch_bool(true)});
  EXPECT_OK(hunch_release(entry));
  EXPECT_FAILS(hunch_unload_context(scripts), HUNCH_HELD, "the static field Registry.Entries");
  EXPECT_THAT(log(), ::testing::HasSubstr("The caches of lively could not be cleared. System.Exception: from a"));
  call("Register", {hunch_object(nullptr), hunch_bool(false)});
  EXPECT_OK(hunch_unload_context(scripts));
}

}  // namespace
}  // namespace hunch::testing
