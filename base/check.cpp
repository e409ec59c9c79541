#include "base/check.h"

#include "base/crash.h"

namespace hunch {

void fatal(std::string_view message, const char* file, int line) {
  const CrashReport report;
  print_formatted("hunch: internal error at {}:{}: ", file, line);
  print_raw(message);
  print_raw("\n");
  if (!report.is_nested()) print_whereabouts();
  print_how_to_report(Suspect::Hunch);
  abort_as_explained();
}

}  // namespace hunch
