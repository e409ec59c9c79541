#include "base/crash.h"

#include <poll.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdlib>

namespace hunch {
namespace {

constinit std::atomic<pid_t> reporting_thread = 0;
constinit std::atomic<void (*)()> whereabouts_printer = nullptr;
constinit std::atomic<void (*)(int, const void*)> crash_finisher = nullptr;
constinit std::atomic<bool> is_reported = false;
constinit std::atomic<bool> is_explained = false;

}  // namespace

void print_raw(std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = write(STDERR_FILENO, text.data(), text.size());
    if (written < 0 && errno != EINTR) return;
    if (written > 0) text.remove_prefix(written);
  }
}

// The other thread may be stuck, so the wait for it has an end.
CrashReport::CrashReport() : is_nested_(reporting_thread == gettid()) {
  constexpr int most_turns = 500;
  for (int turn = 0; !is_nested_ && turn < most_turns; turn++) {
    if (pid_t nobody = 0; reporting_thread.compare_exchange_strong(nobody, gettid())) return;
    poll(nullptr, 0, 10);
  }
}

CrashReport::~CrashReport() {
  if (pid_t self = gettid(); !is_nested_) reporting_thread.compare_exchange_strong(self, 0);
}

void print_how_to_report(Suspect suspect) {
  print_raw(suspect == Suspect::Hunch ? "This is a bug in Hunch, unless unsafe or native code has damaged memory.\n"
                                      : "If the same code runs well on dotnet, this may be a bug in Hunch.\n");
  print_raw(
      "To report it, give this output, the versions of Hunch and .NET, the processor, and the program if you can.\n"
      "See \"Reporting a bug\" in Hunch's docs/failures.md.\n");
  is_reported = true;
}

bool has_reported_crash() { return is_reported; }

void set_whereabouts_printer(void (*print)()) { whereabouts_printer = print; }

void print_whereabouts() {
  if (const auto print = whereabouts_printer.load()) print();
}

void set_crash_finisher(void (*finish)(int signal, const void* context)) { crash_finisher = finish; }

void finish_crash(int signal, const void* context) {
  if (const auto finish = crash_finisher.load()) finish(signal, context);
}

void note_abort_explained() { is_explained = true; }
bool is_abort_explained() { return is_explained; }

void abort_as_explained() {
  note_abort_explained();
  std::abort();
}

}  // namespace hunch
