#include "runtime/diagnostics/crash_aftermath.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <csignal>
#include <cstring>
#include <ctime>

#include "base/crash.h"
#include "base/os_own_file.h"
#include "gc/heap.h"
#include "runtime/diagnostics/core_file.h"
#include "runtime/diagnostics/line_reader.h"
#include "runtime/diagnostics/socket_file.h"
#include "vm/frames/crash_stack.h"

namespace hunch::runtime {
namespace {

// A frozen thread may hold the dynamic linker's lock, which naming a function takes.
constexpr unsigned longest_report_in_seconds = 10;

using Path = std::array<char, PATH_MAX>;

constinit Path dump_pattern{};  // Empty for no dump.
constinit DumpKind dump_kind{};
constinit std::array<AddressRange, 2> managed_heap{};
constinit std::atomic<pid_t> dying_thread = 0;

void expand(std::string_view pattern, Path& path) {
  char* next = path.data();
  const auto add = [&](const auto& part) { next = fmt::format_to_n(next, &path.back() - next, "{}", part).out; };
  for (size_t index = 0; index < pattern.size(); index++) {
    utsname system{};
    switch (pattern[index] == '%' && index + 1 < pattern.size() ? pattern[++index] : '%') {
      case 'p':
      case 'd': add(getpid()); break;
      case 'e': add(std::string_view(program_invocation_short_name)); break;
      case 'h': add(std::string_view(uname(&system) == 0 ? system.nodename : "")); break;
      case 't': add(std::time(nullptr)); break;
      default: add(pattern[index]);
    }
  }
  *next = '\0';
}

void write_dump(std::span<const FrozenThread> threads, int signal) {
  static constinit Path path{};
  expand(dump_pattern.data(), path);
  // It holds the process's secrets, so it must be a new file that nobody else has open.
  if (struct stat old{}; lstat(path.data(), &old) == 0 && S_ISREG(old.st_mode)) unlink(path.data());
  const int file = open(path.data(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
  std::signal(SIGXFSZ, SIG_IGN);
  const bool has_heap = dump_kind == DumpKind::WithHeap || dump_kind == DumpKind::Full;
  const CoreContents contents{dump_kind == DumpKind::Full, has_heap ? std::span<AddressRange>() : managed_heap};
  if (file >= 0 && write_core_file(file, threads, signal, contents)) {
    print_formatted("Wrote a core file to {}\n", path.data());
  } else {
    print_formatted("Cannot write a core file to {}: {}\n", path.data(), strerrordesc_np(errno));
  }
}

void print_thread(const FrozenThread& thread, bool has_crashed) {
  char path[64] = {};
  fmt::format_to_n(path, sizeof path - 1, "/proc/self/task/{}/comm", thread.id);
  print_formatted("\nThread {} \"{}\"{}\n", thread.id, LineReader(path).next().value_or(""),
                  has_crashed                 ? ", whose managed frames are above"
                  : thread.context == nullptr ? " did not stop"
                                              : "");
  for (const uintptr_t address : std::span(thread.native_stack).first(thread.native_depth)) {
    const os::ImageOffset place = os::find_image(address);
    if (place.file == "?") break;
    print_formatted("   in {}+{:#x}{}{}\n", place.file, place.offset, place.symbol.empty() ? "" : " ", place.symbol);
  }
  if (!has_crashed && thread.attached != nullptr) vm::print_frozen_stack(*thread.attached, thread.context);
}

void unblock(int signal) {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, signal);
  pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
}

// If the report hangs or faults, the process still ends by the signal that it got first.
void limit_the_report(int first_signal) {
  static constinit int fatal_signal = 0;
  fatal_signal = first_signal;
  struct sigaction action = {};
  action.sa_flags = SA_ONSTACK;
  action.sa_handler = [](int /*signal*/) {
    std::signal(fatal_signal, SIG_DFL);
    unblock(fatal_signal);
    raise(fatal_signal);
  };
  for (const int signal : {SIGALRM, SIGSEGV, SIGBUS}) {
    sigaction(signal, &action, nullptr);
    unblock(signal);
  }
  alarm(longest_report_in_seconds);
}

// What is most wanted and least likely to fault comes first.
void see_to_the_end(int signal, const void* context) {
  remove_socket_files();
  const bool writes_dump = dump_pattern[0] != '\0';
  if (!writes_dump && !has_reported_crash()) return;
  if (pid_t first = 0; !dying_thread.compare_exchange_strong(first, gettid())) {
    while (first != gettid()) pause();
    return;
  }
  const std::span<FrozenThread> threads = freeze_threads(context);
  if (threads.empty()) return;
  if (writes_dump) write_dump(threads, signal);
  if (!has_reported_crash()) return;

  limit_the_report(signal);
  for (const FrozenThread& thread : threads.subspan(1)) print_thread(thread, false);
  threads[0].unwind_natively();
  print_thread(threads[0], true);
}

}  // namespace

void prepare_for_crash(const std::optional<DumpSettings>& dump, const gc::Heap& heap) {
  set_crash_finisher(see_to_the_end);
  if (!dump) {
    if (dump_pattern[0] != '\0') dump_pattern[0] = '\0';  // Most runs never write to its page.
    return;
  }
  dump_pattern[dump->path_pattern.copy(dump_pattern.data(), dump_pattern.size() - 1)] = '\0';
  dump_kind = dump->kind;
  const gc::Barrier& barrier = heap.barrier();
  managed_heap = {{{barrier.old_start, barrier.old_start + barrier.old_size},
                   {barrier.young_start, barrier.young_start + barrier.young_size}}};
}

}  // namespace hunch::runtime
