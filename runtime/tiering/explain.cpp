#include "runtime/tiering/explain.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "vm/profile/method_state.h"
#include "vm/types/method.h"
#include "vm/types/type.h"

namespace hunch::runtime {
namespace {

std::vector<std::string> method_context(const jit::Guess& guess) {
  std::vector<std::string> names;
  if (!guess.target) return names;
  for (vm::Type* argument : guess.target->instantiation()) names.push_back(argument->display_name());
  return names;
}

std::string describe_await(const jit::Guess& guess) {
  if (!guess.is_awaited) return {};
  if (!guess.is_inlined) return "    awaited with no task\n";
  return fmt::format("    awaited with no task, {}, and {}\n",
                     guess.may_suspend ? "a continuation only if it waits" : "no continuation",
                     guess.saves_contexts ? "its contexts saved" : "no context save");
}

}  // namespace

const char* name_of(jit::GuessKind kind) {
  constexpr const char* names[] = {"virtual", "interface", "generic_virtual", "delegate", "function_pointer", "cast"};
  return names[static_cast<int>(kind)];
}

std::string explain_as_text(const jit::Guess& guess) {
  const std::string likelihood = fmt::format("{:.0f}% likely{}{}", 100 * guess.likelihood,
                                             guess.is_from_caller ? " by what the caller passes" : "",
                                             guess.is_hoisted ? ", tested outside the loop" : "");
  if (guess.kind == jit::GuessKind::Cast) {
    return fmt::format("  {} IL_{:04x}: cast\n    guess an object of class {}, {}\n    {}\n",
                       guess.method->display_name(), guess.il_offset, guess.receiver->display_name(), likelihood,
                       guess.reason);
  }
  std::string context;
  for (const std::string& name : method_context(guess)) context += (context.empty() ? "" : ", ") + name;
  return fmt::format(
      "  {} IL_{:04x}: {} call{}\n"
      "    guess {}{}, {}\n"
      "    class context {}, method context {}\n"
      "    {}: {}\n{}{}",
      guess.method->display_name(), guess.il_offset, name_of(guess.kind),
      guess.declaration ? " to " + guess.declaration->display_name() : "", guess.target->display_name(),
      guess.receiver ? " for a receiver of class " + guess.receiver->display_name() : "", likelihood,
      guess.target->owner()->display_name(), context.empty() ? "none" : "<" + context + ">",
      guess.is_inlined ? "inlined" : "not inlined", guess.reason, describe_await(guess),
      guess.is_assumed ? "    no guard: the loaded classes have no other target\n" : "");
}

std::string explain_as_text(const jit::ExitNote& exit) {
  std::string reason = "guards are being stressed";
  if (exit.reason == jit::ExitReason::Variable) reason = "that path would keep a variable out of registers";
  if (exit.reason == jit::ExitReason::Loop) reason = "that path would bring a call into a loop";
  if (exit.reason == jit::ExitReason::Allocation)
    reason = fmt::format("that path would keep a {} on the heap", exit.allocated->display_name());
  return fmt::format("  {} IL_{:04x}: side exit on a path never taken\n    {}\n", exit.method->display_name(),
                     exit.il_offset, reason);
}

std::string explain_as_text(const jit::LoopVerdict& loop) {
  return fmt::format("  {} IL_{:04x}: loop\n    {}\n", loop.method->display_name(), loop.il_offset,
                     loop.width != 0 ? fmt::format("vectorised, {} trips at a time", loop.width)
                                     : fmt::format("not vectorised: {}", loop.refusal));
}

std::string explain_as_json(const jit::Guess& guess, vm::Method* compiled) {
  using Json = nlohmann::ordered_json;
  const vm::MethodState* state = compiled->state.load();
  const Json line = {
      {"method", guess.method->display_name()},
      {"il_offset", guess.il_offset},
      {"compiled_method", compiled->display_name()},
      {"kind", name_of(guess.kind)},
      {"receiver", guess.receiver ? Json(guess.receiver->display_name()) : Json()},
      {"target", guess.target ? Json(guess.target->display_name()) : Json()},
      {"class_context", guess.target ? Json(guess.target->owner()->display_name()) : Json()},
      {"method_context", method_context(guess)},
      {"likelihood", guess.likelihood},
      {"from_caller", guess.is_from_caller},
      {"revision", state ? state->revision() : 0},
      {"guarded", !guess.is_assumed},
      {"hoisted", guess.is_hoisted},
      {"side_exit", guess.exits},
      {"inlined", guess.is_inlined},
      {"reason", guess.reason},
      {"await",
       guess.is_awaited ? Json{{"may_suspend", guess.may_suspend}, {"saves_contexts", guess.saves_contexts}} : Json()},
  };
  return line.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace hunch::runtime
