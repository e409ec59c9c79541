#include <malloc.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <csetjmp>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <thread>

#include "tests/runtime/api/unruly_host.h"
#include "tests/runtime/diagnostics/messages.h"
#include "tests/support/paths.h"

namespace hunch::testing {
namespace {

using ::testing::HasSubstr;
using namespace std::chrono_literals;

ptrdiff_t count_entries(const char* folder) { return std::distance(std::filesystem::directory_iterator(folder), {}); }

// libSystem.Native opens /dev/urandom once, for the rest of the process.
ptrdiff_t count_descriptors() {
  ptrdiff_t count = 0;
  std::error_code ignored;
  for (const auto& link : std::filesystem::directory_iterator("/proc/self/fd"))
    count += std::filesystem::read_symlink(link, ignored) != "/dev/urandom" ? 1 : 0;
  return count;
}

// A thread stays listed for a moment after its last instruction.
ptrdiff_t count_threads(ptrdiff_t expected = 0) {
  for (int turn = 0; turn < (expected == 0 ? 20 : 2000) && count_entries("/proc/self/task") > expected; turn++)
    std::this_thread::sleep_for(1ms);
  return count_entries("/proc/self/task");
}

size_t resident_bytes() {
  malloc_trim(0);
  size_t total_pages = 0;
  size_t resident_pages = 0;
  std::ifstream("/proc/self/statm") >> total_pages >> resident_pages;
  return resident_pages * getpagesize();
}

class Destroy : public UnrulyHost {};

TEST_F(Destroy, CyclesLeaveNothingBehind) {
  const auto cycle = [&](int count) {
    for (int turn = 0; turn < count; turn++) {
      EXPECT_EQ(call("UsePool").as.integer, 42);
      restart();
    }
  };
  cycle(10);
  const ptrdiff_t threads = count_threads();
  const ptrdiff_t descriptors = count_descriptors();
  const size_t allocated = mallinfo2().uordblks;
  const size_t resident = resident_bytes();
  cycle(90);
  EXPECT_EQ(count_threads(threads), threads);
  EXPECT_EQ(count_descriptors(), descriptors);
  EXPECT_LT(mallinfo2().uordblks, allocated + (256 << 10));
  EXPECT_LT(resident_bytes(), resident + (2 << 20));
  EXPECT_EQ(log(), "");
}

TEST_F(Destroy, EndsItsTracesAndRemovesItsSocket) {
  const TemporaryDirectory folder;
  const std::string usual_folder = std::filesystem::temp_directory_path();
  setenv("TMPDIR", folder.path().c_str(), 1);
  restart();
  setenv("TMPDIR", usual_folder.c_str(), 1);
  ASSERT_EQ(count_entries(folder.path().c_str()), 1);
  sockaddr_un address{.sun_family = AF_UNIX};
  std::filesystem::directory_iterator(folder.path())
      ->path()
      .string()
      .copy(address.sun_path, sizeof address.sun_path - 1);
  const int client = socket(AF_UNIX, SOCK_STREAM, 0);
  ASSERT_EQ(connect(client, reinterpret_cast<sockaddr*>(&address), sizeof address), 0);
  const std::string request = hunch::runtime::trace_request(u"Microsoft-DotNETCore-SampleProfiler");
  ASSERT_EQ(write(client, request.data(), request.size()), std::ssize(request));
  call("StartThread", {hunch_text("Sleep")});
  under_way.acquire();
  std::string trace(1 << 20, '\0');
  ASSERT_EQ(recv(client, trace.data(), 28, MSG_WAITALL), 28);

  restart();
  EXPECT_EQ(log(), "");
  EXPECT_EQ(count_entries(folder.path().c_str()), 0);
  trace.resize(recv(client, trace.data(), trace.size(), MSG_WAITALL));
  close(client);
  EXPECT_THAT(trace, ::testing::StartsWith("Nettrace"));
  EXPECT_THAT(trace, HasSubstr(hunch::runtime::counted_text(u"Sleep").substr(sizeof(uint32_t))));  // From the rundown.
}

TEST_F(Destroy, EndsThreadsAndClosesDescriptors) {
  const ptrdiff_t threads = count_threads();
  const ptrdiff_t descriptors = count_descriptors();
  for (const char* name :
       {"Sleep", "WaitForPulse", "WaitForEvent", "WaitForTask", "ReadPipe", "Accept", "DozeInC", "Breed"}) {
    call("StartThread", {hunch_text(name)});
    under_way.acquire();
  }
  call("OpenThings");
  call("SpinInFinalizer");
  call("SpinInPool");
  call("StartThread", {hunch_text("CatchAll")});
  call("StartThread", {hunch_text("SpinInFinally")});
  for (int count = 0; count < 4; count++) under_way.acquire();
  restart();
  EXPECT_EQ(log(), "");
  EXPECT_EQ(count_threads(threads), threads);
  EXPECT_EQ(count_descriptors(), descriptors);
}

TEST_F(Destroy, ThreadStuckInTheHostEndsWhenItReturns) {
  const ptrdiff_t threads = count_threads();
  std::binary_semaphore released(0);
  action = [&] {
    under_way.release();
    released.acquire();
    EXPECT_NE(hunch_collect_garbage(runtime), HUNCH_OK);
    return HUNCH_OK;
  };
  call("StartThread", {hunch_text("Act")});
  under_way.acquire();
  restart();
  EXPECT_THAT(log(), HasSubstr("stuck in native code"));
  released.release();
  EXPECT_EQ(count_threads(threads), threads);
}

TEST_F(Destroy, HostThreadsServeRuntimesInTurn) {
  std::binary_semaphore restarted(0);
  std::jthread worker([&] {
    for (int turn = 0; turn < 3; turn++) {
      EXPECT_EQ(take_text(call("SwapVariable")), "");
      EXPECT_FAILS(try_call("ReadNull"), HUNCH_THREW, "NullReference");
      under_way.release();
      restarted.acquire();
    }
  });
  for (int turn = 0; turn < 3; turn++) {
    under_way.acquire();
    std::jthread([&] { restart(); }).join();
    restarted.release();
  }
}

TEST_F(Destroy, SignalThreadCallsOnlyTheLivingRuntime) {
  for (int turn = 0; turn < 2; turn++) {
    call("HandleSignal");
    raise(SIGWINCH);
    under_way.acquire();
    restart();
    raise(SIGWINCH);
    EXPECT_FALSE(under_way.try_acquire_for(30ms));
  }
}

sigjmp_buf after_fault;
struct sigaction replaced_action;

void recover(int) { siglongjmp(after_fault, 1); }
void pass_on(int signal, siginfo_t* info, void* context) { replaced_action.sa_sigaction(signal, info, context); }

bool survives_fault() {
  void* page = mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  const bool has_faulted = sigsetjmp(after_fault, 1) != 0;
  if (!has_faulted) *static_cast<volatile char*>(page) = 1;
  munmap(page, 1);
  return has_faulted;
}

TEST_F(Destroy, HostKeepsItsHandlerAndAlternateStack) {
  EXPECT_OK(hunch_destroy_runtime(runtime));
  std::vector<char> memory(64 << 10);
  stack_t stack{.ss_sp = memory.data(), .ss_flags = 0, .ss_size = memory.size()};
  sigaltstack(&stack, nullptr);
  const auto original = signal(SIGSEGV, recover);
  start(default_options());
  action = [] { return survives_fault() ? HUNCH_OK : HUNCH_THREW; };
  EXPECT_OK(try_call("Act"));
  EXPECT_TRUE(survives_fault());
  EXPECT_FAILS(try_call("ReadNull"), HUNCH_THREW, "NullReference");

  // One that is installed later may pass faults on to ours, even between runtimes.
  struct sigaction later = {};
  later.sa_sigaction = pass_on;
  later.sa_flags = SA_SIGINFO;
  sigaction(SIGSEGV, &later, &replaced_action);
  EXPECT_FAILS(try_call("ReadNull"), HUNCH_THREW, "NullReference");
  EXPECT_OK(hunch_destroy_runtime(runtime));
  EXPECT_TRUE(survives_fault());
  start(default_options());
  EXPECT_TRUE(survives_fault());
  EXPECT_OK(hunch_destroy_runtime(runtime));
  sigaction(SIGSEGV, &replaced_action, &later);
  EXPECT_EQ(later.sa_sigaction, pass_on);

  start(default_options());
  EXPECT_OK(hunch_destroy_runtime(runtime));
  EXPECT_EQ(signal(SIGSEGV, original), recover);
  const stack_t none{.ss_flags = SS_DISABLE};
  sigaltstack(&none, &stack);
  EXPECT_EQ(stack.ss_sp, memory.data());
  start(default_options());
}

}  // namespace
}  // namespace hunch::testing
