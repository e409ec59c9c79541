#include "runtime/debugger/session.h"

#include "runtime/debugger/stopped_program.h"
#include "vm/failure.h"
#include "vm/loader/world.h"
#include "vm/managed_threads/managed_thread.h"
#include "vm/threads/suspension.h"
#include "vm/threads/thread_details.h"

namespace hunch::runtime::debugger {
namespace {

using inspection::refuse;
using Kind = BreakpointRequest::Kind;

constexpr uint32_t main_thread_id = 1;

class Session final : public Editor {
 public:
  Session(Debugger& debugger, int socket) : debugger_(debugger), channel_(socket, socket) {}

  bool serve(const std::function<void()>& once_configured) try {
    while (channel_.fill()) {
      while (const std::optional<Json> request = channel_.take()) {
        const std::string command = text_in(*request, "command");
        answer(*request, command);
        if (command == "disconnect") return true;
        if (command == "configurationDone") once_configured();
      }
    }
    return false;
  } catch (const Error&) {
    return false;  // The adapter sends only what it could read itself, so this is some other program.
  }

  // From now on the socket is left alone, though threads may still tell of what they have met.
  void close() {
    take_stop();
    channel_.close();
  }

  void stopped(const Stop& stop) override {
    {
      const std::lock_guard lock(mutex_);
      stop_ = std::make_shared<StoppedProgram>(debugger_, stop, numbering_, last_id_);
    }
    Json body = object_of({{"reason", stop.reason}, {"threadId", stop.thread_id}, {"allThreadsStopped", true}});
    if (!stop.description.empty()) body["text"] = body["description"] = stop.description;
    for (const int id : stop.breakpoint_ids) body["hitBreakpointIds"].push_back(id);
    channel_.send_event("stopped", std::move(body));
  }

  void show(std::string_view text) override {
    channel_.send_event("output", object_of({{"category", "console"}, {"output", text}}));
  }

  void breakpoint_changed(const BreakpointStatus& status) override {
    channel_.send_event("breakpoint", object_of({{"reason", "changed"}, {"breakpoint", describe(status)}}));
  }

 private:
  void answer(const Json& request, const std::string& command) {
    std::function<void()> afterwards;
    try {
      inspection::explaining_failures(
          [&] { channel_.respond(request, obey(command, object_in(request, "arguments"), afterwards)); });
    } catch (const Error& error) {
      return channel_.refuse(request, error.reason);
    } catch (const std::exception& exception) {
      return channel_.refuse(request, exception.what());
    }
    if (afterwards) afterwards();
  }

  // What may lead to a stop comes `afterwards`, so that the editor has its response first.
  Json obey(const std::string& command, const Json& arguments, std::function<void()>& afterwards) {
    if (command == "initialize") {
      numbering_ = {switch_in(arguments, "linesStartAt1", true) ? 1 : 0,
                    switch_in(arguments, "columnsStartAt1", true) ? 1 : 0};
    } else if (command == "launch") {
      if (switch_in(arguments, "stopAtEntry")) debugger_.set_breakpoints(Kind::Entry, {}, {{0, {Kind::Entry}}});
    } else if (command == "setExceptionBreakpoints") {
      set_exception_filters(arguments);
    } else if (command == "pause") {
      afterwards = [this, id = number_in(arguments, "threadId")] { debugger_.pause(id > 0 ? id : main_thread_id); };
    } else if (command != "attach" && command != "configurationDone" && command != "disconnect") {
      return ask(command, arguments, afterwards);
    }
    return {};
  }

  Json ask(const std::string& command, const Json& arguments, std::function<void()>& afterwards) {
    if (command == "setBreakpoints") return set_breakpoints(Kind::Line, arguments);
    if (command == "setFunctionBreakpoints") return set_breakpoints(Kind::Function, arguments);
    if (command == "threads") return list_threads();
    if (command == "continue") return resume(Step::None, arguments, afterwards);
    if (command == "next") return resume(Step::Over, arguments, afterwards);
    if (command == "stepIn") return resume(Step::In, arguments, afterwards);
    if (command == "stepOut") return resume(Step::Out, arguments, afterwards);
    if (command == "stackTrace") return present_stop()->stack_trace(arguments);
    if (command == "scopes") return present_stop()->scopes(arguments);
    if (command == "variables") return inspect(&StoppedProgram::variables, arguments);
    if (command == "setVariable") return inspect(&StoppedProgram::set_variable, arguments);
    if (command == "setExpression") return inspect(&StoppedProgram::set_expression, arguments);
    if (command == "evaluate") return inspect(&StoppedProgram::evaluate, arguments);
    if (command == "exceptionInfo") return inspect(&StoppedProgram::exception_info, arguments);
    refuse("Hunch's debugger does not support the request '{}'", command);
  }

  Json describe(const BreakpointStatus& status) const {
    Json described = object_of({{"id", status.id}, {"verified", status.statement.has_value()}});
    if (status.statement) numbering_.add_span(described, *status.statement);
    if (!status.problem.empty()) described["message"] = status.problem;
    return described;
  }

  // The adapter has numbered them.
  Json set_breakpoints(Kind kind, const Json& arguments) {
    const std::string path = text_in(object_in(arguments, "source"), "path");
    Breakpoints::Wanted wanted;
    for (const Json& given : array_in(arguments, "breakpoints")) {
      const int64_t line = number_in(given, "line") + 1 - numbering_.first_line;
      const int64_t column = given.contains("column") ? number_in(given, "column") + 1 - numbering_.first_column : 0;
      wanted.emplace_back(
          number_in(given, "id"),
          BreakpointRequest{kind, kind == Kind::Line ? path : text_in(given, "name"), static_cast<uint32_t>(line),
                            static_cast<uint32_t>(column), text_in(given, "condition"), text_in(given, "hitCondition"),
                            text_in(given, "logMessage")});
    }
    Json described = Json::array();
    for (const BreakpointStatus& status : debugger_.set_breakpoints(kind, path, wanted))
      described.push_back(describe(status));
    return object_of({{"breakpoints", std::move(described)}});
  }

  void set_exception_filters(const Json& arguments) {
    ExceptionFilters filters;
    const auto turn_on = [&](const Json& name) {
      filters.all |= name == "all";
      filters.user_unhandled |= name == "user-unhandled";
    };
    for (const Json& name : array_in(arguments, "filters")) turn_on(name);
    for (const Json& options : array_in(arguments, "filterOptions")) turn_on(text_in(options, "filterId"));
    debugger_.set_exception_filters(filters);
  }

  Json list_threads() const {
    Json threads = Json::array();
    debugger_.world.suspension->for_each_running_thread([&](vm::Thread& thread) {
      const bool is_main = thread.id == main_thread_id;
      if (!is_main && std::atomic_ref(thread.stack.entry).load(std::memory_order_relaxed) == nullptr) return;
      const std::string name = thread.details().identity->name();
      threads.push_back(object_of({{"id", thread.id},
                                   {"name", !name.empty() ? name
                                            : is_main     ? "Main Thread"
                                                          : "<No name>"}}));
    });
    return object_of({{"threads", std::move(threads)}});
  }

  std::shared_ptr<StoppedProgram> present_stop() {
    const std::lock_guard lock(mutex_);
    if (!stop_) refuse("the program is running");
    return stop_;
  }

  void take_stop() {
    const vm::ManagedScope frees_handles;
    const std::lock_guard lock(mutex_);
    stop_ = nullptr;
  }

  Json resume(Step step, const Json& arguments, std::function<void()>& afterwards) {
    const std::shared_ptr<StoppedProgram> stop = present_stop();
    const auto thread_id = static_cast<uint32_t>(number_in(arguments, "threadId"));
    const std::span<const inspection::Frame> frames =
        step != Step::None ? stop->stack_of(thread_id) : std::span<const inspection::Frame>();
    afterwards = [this, step, thread_id, stack = std::vector(frames.begin(), frames.end())] {
      take_stop();
      debugger_.resume(step, thread_id, stack);
    };
    return step == Step::None ? object_of({{"allThreadsContinued", true}}) : Json();
  }

  Json inspect(Json (StoppedProgram::*question)(const Json&), const Json& arguments) {
    const std::shared_ptr<StoppedProgram> stop = present_stop();
    const auto outcome = std::make_shared<std::pair<Json, std::exception_ptr>>();
    auto job = [stop, question, arguments, outcome] {
      try {
        inspection::explaining_failures([&] { outcome->first = ((*stop).*question)(arguments); });
      } catch (...) {
        outcome->second = std::current_exception();
      }
    };
    if (!debugger_.halt.run(stop->thread_for(arguments), std::move(job),
                            [&] { return debugger_.watchdog.is_any_stuck(); }))
      refuse("evaluation timed out in code that cannot be interrupted, and nothing can be shown until that returns");
    if (outcome->second) std::rethrow_exception(outcome->second);
    return std::move(outcome->first);
  }

  Debugger& debugger_;
  Channel channel_;
  Numbering numbering_;
  const std::shared_ptr<std::atomic<int>> last_id_ = std::make_shared<std::atomic<int>>(0);
  std::mutex mutex_;
  std::shared_ptr<StoppedProgram> stop_;
};

}  // namespace

bool serve_session(Debugger& debugger, int socket, const std::function<void()>& once_configured) {
  const auto session = std::make_shared<Session>(debugger, socket);
  debugger.attach(session);
  const bool has_disconnected = session->serve(once_configured);
  session->close();
  debugger.detach();
  return has_disconnected;
}

}  // namespace hunch::runtime::debugger
