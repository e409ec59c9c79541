#include "runtime/tiering/explain.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "vm/types/method.h"
#include "vm/types/type.h"

namespace hunch::runtime {
namespace {

const char* name_of(jit::GuessKind kind) {
  constexpr const char* names[] = {"virtual", "interface", "generic_virtual", "delegate", "function_pointer"};
  return names[static_cast<int>(kind)];
}

std::vector<std::string> method_context(const jit::Guess& guess) {
  std::vector<std::string> names;
  for (vm::Type* argument : guess.target->instantiation()) names.push_back(argument->display_name());
  return names;
}

}  // namespace

std::string explain_as_text(const jit::Guess& guess) {
  std::string context;
  for (const std::string& name : method_context(guess)) context += (context.empty() ? "" : ", ") + name;
  return fmt::format(
      "  {} IL_{:04x}: {} call{}\n"
      "    guess {}{}, {:.0f}% likely\n"
      "    class context {}, method context {}\n"
      "    {}: {}\n",
      guess.method->display_name(), guess.il_offset, name_of(guess.kind),
      guess.declaration ? " to " + guess.declaration->display_name() : "", guess.target->display_name(),
      guess.receiver ? " for a receiver of class " + guess.receiver->display_name() : "", 100 * guess.likelihood,
      guess.target->owner()->display_name(), context.empty() ? "none" : "<" + context + ">",
      guess.is_inlined ? "inlined" : "not inlined", guess.reason);
}

std::string explain_as_json(const jit::Guess& guess, vm::Method* compiled) {
  using Json = nlohmann::ordered_json;
  const Json line = {
      {"method", guess.method->display_name()},
      {"il_offset", guess.il_offset},
      {"compiled_method", compiled->display_name()},
      {"kind", name_of(guess.kind)},
      {"receiver", guess.receiver ? Json(guess.receiver->display_name()) : Json()},
      {"target", guess.target->display_name()},
      {"class_context", guess.target->owner()->display_name()},
      {"method_context", method_context(guess)},
      {"likelihood", guess.likelihood},
      {"inlined", guess.is_inlined},
      {"reason", guess.reason},
  };
  return line.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace hunch::runtime
