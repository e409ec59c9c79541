#include "pack/trim/hazards.h"

#include <charconv>

#include "vm/types/method.h"

namespace hunch::pack {
namespace {

constexpr size_t first_number = 2000;

WarningNumbers numbered(size_t number) { return WarningNumbers().set(number - first_number); }

}  // namespace

// There is a run of five for each place that the type may have come from.
WarningNumbers numbers_of_unknown_type(Sink sink) {
  WarningNumbers numbers;
  for (size_t run = 2062; run <= 2087; run += 5) numbers |= numbered(run + static_cast<size_t>(sink));
  return numbers;
}

// It follows the arguments of these methods, and so has other things to say of them.
WarningNumbers numbers_of_unsafe_call(vm::Method* callee) {
  constexpr std::pair<std::string_view, size_t> special[] = {
      {"GetType", 2057},        {"GetType", 2096},        {"MakeGenericType", 2055},     {"MakeGenericMethod", 2060},
      {"Call", 2060},           {"Property", 2103},       {"RunClassConstructor", 2059}, {"CreateInstance", 2032},
      {"CreateInstance", 2058}, {"CreateInstance", 2061},
  };
  WarningNumbers numbers = numbered(2026);
  for (const auto& [name, number] : special) {
    if (callee->name() == name) numbers |= numbered(number);
  }
  if (callee->name().starts_with("MakeGeneric"))
    numbers |= numbers_of_unknown_type(Sink::Receiver) | numbers_of_unknown_type(Sink::TypeParameter);
  return numbers;
}

WarningNumbers numbers_of_annotated_delegate() { return numbered(2111); }

WarningNumbers numbers_in(std::string_view check) {
  size_t number = 0;
  if (check.starts_with("IL")) std::from_chars(check.data() + 2, check.data() + check.size(), number);
  return number - first_number < WarningNumbers().size() ? numbered(number) : WarningNumbers();
}

}  // namespace hunch::pack
