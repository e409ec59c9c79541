#include "runtime/diagnostics/frozen_threads.h"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>
#include <unwind.h>

#include <algorithm>
#include <charconv>
#include <csignal>

#include "base/architecture.h"
#include "base/os_memory.h"
#include "runtime/diagnostics/line_reader.h"
#include "vm/threads/thread.h"

namespace hunch::runtime {
namespace {

// Hosts seldom block it, and debuggers pass it on silently.
constexpr int freezing_signal = SIGURG;
constexpr size_t most_threads = 4096;
constexpr int longest_wait_in_milliseconds = 3000;

constinit std::span<FrozenThread> threads;

void describe_self(FrozenThread& self) {
  self.attached = vm::Thread::current_or_null();
  self.thread_pointer = reinterpret_cast<uintptr_t>(__builtin_thread_pointer());
}

constinit std::atomic<size_t> frozen_count = 0;

void freeze(int /*signal*/, siginfo_t* /*info*/, void* context) {
  const auto self = std::ranges::find(threads, gettid(), &FrozenThread::id);
  if (self == threads.begin() || self == threads.end()) return;
  describe_self(*self);
  self->context = context;
  self->unwind_natively();
  frozen_count++;
  for (;;) pause();
}

bool takes_freezing_signal(pid_t thread) {
  char path[64] = {};
  fmt::format_to_n(path, sizeof path - 1, "/proc/self/task/{}/status", thread);
  LineReader status(path);
  while (const std::optional<std::string_view> line = status.next()) {
    if (line->starts_with("State:\tZ")) return false;
    if (line->starts_with("SigBlk:\t")) return (hexadecimal(line->substr(8)) >> (freezing_signal - 1) & 1) == 0;
  }
  return false;
}

// Returns how many there are, the caller included.
size_t list_other_threads(std::span<FrozenThread> room) {
  size_t count = 1;
  const int folder = open("/proc/self/task", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  alignas(dirent64) char entries[2048];
  for (ssize_t size = 0; (size = getdents64(folder, entries, sizeof entries)) > 0;) {
    for (ssize_t offset = 0; offset < size && count < room.size();) {
      const auto* entry = reinterpret_cast<const dirent64*>(entries + offset);
      const std::string_view name = entry->d_name;
      pid_t id = 0;
      std::from_chars(name.data(), name.data() + name.size(), id);
      if (id != 0 && id != room[0].id) room[count++].id = id;
      offset += entry->d_reclen;
    }
  }
  close(folder);
  return count;
}

}  // namespace

void FrozenThread::unwind_natively() {
  const auto add = [](_Unwind_Context* frame, void* data) {
    auto& self = *static_cast<FrozenThread*>(data);
    const uintptr_t address = _Unwind_GetIP(frame);
    // The frames of the signal's handler come first.
    if (address != 0 && (self.native_depth != 0 || address == os::interrupted_address(self.context)))
      self.native_stack[self.native_depth++] = address;
    return self.native_depth < self.native_stack.size() ? _URC_NO_REASON : _URC_END_OF_STACK;
  };
  _Unwind_Backtrace(add, this);
}

std::span<FrozenThread> freeze_threads(const void* context) {
  auto* room = static_cast<FrozenThread*>(os::map(most_threads * sizeof(FrozenThread)));
  if (room == nullptr) return {};
  room->id = gettid();
  room->context = context;
  describe_self(*room);
  threads = {room, list_other_threads({room, most_threads})};

  struct sigaction action = {};
  action.sa_sigaction = freeze;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  sigfillset(&action.sa_mask);
  sigdelset(&action.sa_mask, SIGSEGV);  // A stack may be too damaged to unwind.
  sigaction(freezing_signal, &action, nullptr);
  size_t asked_count = 0;
  for (const FrozenThread& thread : threads.subspan(1))
    asked_count += takes_freezing_signal(thread.id) && tgkill(getpid(), thread.id, freezing_signal) == 0 ? 1 : 0;
  for (int waited = 0; frozen_count < asked_count && waited < longest_wait_in_milliseconds; waited++)
    poll(nullptr, 0, 1);
  return threads;
}

}  // namespace hunch::runtime
