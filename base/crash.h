#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <string_view>

// The last words of a process. Everything here is safe in a signal handler, and allocates nothing.
namespace hunch {

// Writes to stderr.
void print_raw(std::string_view text);

// Cuts the text short at 500 bytes.
template <typename... Args>
void print_formatted(fmt::format_string<Args...> format, Args&&... arguments) {
  char text[500];
  const size_t size = fmt::format_to_n(text, sizeof text, format, std::forward<Args>(arguments)...).size;
  print_raw({text, std::min(size, sizeof text)});
}

// Keeps the reports of two threads apart, while it lives.
class CrashReport {
 public:
  CrashReport();
  CrashReport(const CrashReport&) = delete;
  CrashReport& operator=(const CrashReport&) = delete;
  ~CrashReport();

  // Whether the thread failed while it was making another report, and so had better say little.
  bool is_nested() const { return is_nested_; }

 private:
  bool is_nested_;
};

enum class Suspect : bool { Program, Hunch };

// Ends a report.
void print_how_to_report(Suspect suspect);
bool has_reported_crash();

// Sets what `fatal` calls to say where the calling thread is.
void set_whereabouts_printer(void (*print)());
void print_whereabouts();

// Sets what is done last, in the handler of a fault or an abort that is about to end the process.
void set_crash_finisher(void (*finish)(int signal, const void* context));
void finish_crash(int signal, const void* context);

// An abort whose reason has been given is not reported as a fault.
void note_abort_explained();
bool is_abort_explained();
[[noreturn]] void abort_as_explained();

}  // namespace hunch
