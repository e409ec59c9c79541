#include "runtime/corerun/debug_adapter.h"

#include <fmt/core.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <map>

#include "base/result.h"
#include "runtime/corerun/debuggee.h"

namespace hunch::runtime {
namespace {

using namespace debugger;

constexpr size_t longest_kept_complaint = 4096;
constexpr int most_reads_in_a_row = 64;  // Enough for all that a pipe holds.

Json capabilities() {
  Json offered = Json::object();
  for (const char* name :
       {"supportsConfigurationDoneRequest", "supportsFunctionBreakpoints", "supportsConditionalBreakpoints",
        "supportsHitConditionalBreakpoints", "supportsLogPoints", "supportsEvaluateForHovers", "supportsSetVariable",
        "supportsSetExpression", "supportsExceptionInfoRequest", "supportsDelayedStackTraceLoading",
        "supportTerminateDebuggee"})
    offered[name] = true;
  offered["exceptionBreakpointFilters"] =
      Json::array({object_of({{"filter", "all"}, {"label", "All Exceptions"}}),
                   object_of({{"filter", "user-unhandled"}, {"label", "User-Unhandled Exceptions"}})});
  return offered;
}

// Leaves out a character of which only the first bytes have come.
size_t length_of_whole_characters(std::string_view text) {
  for (size_t back = 1; back < 4 && back <= text.size(); back++) {
    const int length = std::countl_one(static_cast<uint8_t>(text[text.size() - back]));
    if (length != 1) return text.size() - (static_cast<size_t>(length) > back ? back : 0);
  }
  return text.size();
}

class Adapter {
 public:
  Adapter() = default;
  Adapter(const Adapter&) = delete;
  Adapter& operator=(const Adapter&) = delete;
  ~Adapter() {
    if (runtime_ && debuggee_.is_launched && !has_let_go_) kill(debuggee_.id, SIGKILL);
  }

  void run() {
    while (!is_over_) {
      std::array<pollfd, 4> watched{{{STDIN_FILENO, POLLIN},
                                     {debuggee_.socket.number(), POLLIN},
                                     {debuggee_.outputs[0].number(), POLLIN},
                                     {debuggee_.outputs[1].number(), POLLIN}}};
      if (poll(watched.data(), watched.size(), -1) < 0) continue;
      const bool has_ended = watched[1].revents != 0 && runtime_ && !runtime_->fill();
      relay_output();  // What the program wrote comes before the news that it has stopped.
      while (const std::optional<Json> message = runtime_ ? runtime_->take() : std::nullopt) relay_to_editor(*message);
      if (has_ended) report_end();
      if (watched[0].revents != 0 && !editor_.fill()) return;
      while (std::optional<Json> request = is_over_ ? std::nullopt : editor_.take()) take_request(*request);
    }
  }

 private:
  struct Pending {
    Json request;
    bool is_answered;  // By the adapter, before there was a runtime to ask.
  };

  void take_request(Json& request) try {
    if (text_in(request, "type") != "request") return;
    const std::string command = text_in(request, "command");
    if (command == "launch" || command == "attach") return start(command, request);
    if (command == "disconnect" || command == "terminate") return stop(command, request);
    const bool sets_breakpoints = command == "setBreakpoints" || command == "setFunctionBreakpoints";
    const Json unbound = sets_breakpoints ? number_breakpoints(request) : Json();
    if (runtime_) return forward(request, false);

    // An editor may configure before it launches.
    const bool configures = sets_breakpoints || command == "setExceptionBreakpoints" || command == "configurationDone";
    if (command != "initialize" && command != "threads" && !configures) throw Error{"no program is being debugged"};
    editor_.respond(request, command == "initialize" ? capabilities()
                             : command == "threads"  ? object_of({{"threads", Json::array()}})
                             : sets_breakpoints      ? object_of({{"breakpoints", unbound}})
                                                     : Json());
    early_.push_back(request);
    if (command == "initialize") editor_.send_event("initialized");
  } catch (const Error& error) {
    editor_.refuse(request, error.reason);
  } catch (const std::exception& exception) {
    editor_.refuse(request, exception.what());
  }

  // Returns what to say of them if there is no program.
  Json number_breakpoints(Json& request) {
    Json unbound = Json::array();
    if (array_in(object_in(request, "arguments"), "breakpoints").empty()) return unbound;
    for (Json& breakpoint : request["arguments"]["breakpoints"]) {
      breakpoint["id"] = ++breakpoint_count_;
      unbound.push_back(
          object_of({{"id", breakpoint_count_}, {"verified", false}, {"message", "The program is not running."}}));
    }
    return unbound;
  }

  void start(const std::string& command, Json& request) {
    if (debuggee_.id != 0) throw Error{"this adapter has had its program"};
    const Json& arguments = object_in(request, "arguments");
    only_runs_ = switch_in(arguments, "noDebug");
    debuggee_ = command == "launch" ? Debuggee::launch(arguments) : Debuggee::attach(arguments);
    runtime_.emplace(debuggee_.socket.number(), debuggee_.socket.number());
    editor_.send_event("process", object_of({{"name", text_in(arguments, "program", "corerun")},
                                             {"systemProcessId", debuggee_.id},
                                             {"startMethod", command}}));
    forward(request, false);
    for (const Json& earlier : early_) forward(earlier, true);
  }

  void stop(const std::string& command, const Json& request) {
    const bool kills = command == "terminate" ||
                       switch_in(object_in(request, "arguments"), "terminateDebuggee", debuggee_.is_launched);
    if (runtime_ && !kills) {
      has_let_go_ = true;
      return forward(request, false);
    }
    if (runtime_) {
      kill(debuggee_.id, SIGKILL);
      report_end();
    }
    editor_.respond(request, {});
    is_over_ = command == "disconnect";
  }

  // The debugger's channel numbers them in the same way.
  void forward(const Json& request, bool is_answered) {
    pending_[++forwarded_count_] = {request, is_answered};
    if (runtime_) runtime_->send(request);
  }

  void relay_to_editor(Json message) {
    const auto found = pending_.find(number_in(message, "request_seq"));
    if (found == pending_.end()) {
      if (!only_runs_ || text_in(message, "event") != "stopped") return editor_.send(std::move(message));
      return forward(object_of({{"command", "continue"}}), true);
    }
    const auto [request, is_answered] = std::move(pending_.extract(found).mapped());
    if (!is_answered) {
      message["request_seq"] = number_in(request, "seq");
      editor_.send(std::move(message));
      is_over_ = text_in(request, "command") == "disconnect";
      return;
    }
    for (const Json& breakpoint : array_in(object_in(message, "body"), "breakpoints"))
      editor_.send_event("breakpoint", object_of({{"reason", "changed"}, {"breakpoint", breakpoint}}));
  }

  void relay_output() {
    for (size_t stream = 0; stream < unsent_.size(); stream++) {
      Descriptor& pipe = debuggee_.outputs[stream];
      std::string& text = unsent_[stream];
      for (int reads = 0; pipe && reads < most_reads_in_a_row; reads++) {
        std::array<char, 16384> buffer;
        const ssize_t count = read(pipe.number(), buffer.data(), buffer.size());
        if (count < 0) break;
        if (count == 0) pipe = {};
        text.append(buffer.data(), count);
      }
      const size_t length = pipe ? length_of_whole_characters(text) : text.size();
      if (length == 0) continue;
      if (stream == 1 && complaint_.size() < longest_kept_complaint)
        complaint_ += text.substr(0, longest_kept_complaint);
      editor_.send_event(
          "output", object_of({{"category", stream == 0 ? "stdout" : "stderr"}, {"output", text.substr(0, length)}}));
      text.erase(0, length);
    }
  }

  void report_end() {
    runtime_.reset();
    debuggee_.socket = {};
    // It may still be writing its last words.
    int status = 0;
    while (debuggee_.is_launched && !has_let_go_ && waitpid(debuggee_.id, &status, WNOHANG) == 0) {
      relay_output();
      usleep(1000);
    }
    relay_output();
    debuggee_.outputs = {};
    for (const auto& [number, pending] : std::exchange(pending_, {})) {
      const std::string command = text_in(pending.request, "command");
      if (pending.is_answered) continue;
      is_over_ |= command == "disconnect";
      if (command == "disconnect") {
        editor_.respond(pending.request, {});
      } else {
        const bool has_reason = command == "launch" && !complaint_.empty();
        editor_.refuse(pending.request,
                       has_reason ? complaint_.substr(0, complaint_.find('\n')) : "the program has ended");
      }
    }
    const int exit_code = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    if (debuggee_.is_launched && !has_let_go_) editor_.send_event("exited", object_of({{"exitCode", exit_code}}));
    editor_.send_event("terminated");
  }

  Channel editor_{STDIN_FILENO, STDOUT_FILENO};
  Debuggee debuggee_;
  std::optional<Channel> runtime_;
  std::vector<Json> early_;
  std::map<int64_t, Pending> pending_;
  int64_t forwarded_count_ = 0;
  int breakpoint_count_ = 0;
  std::array<std::string, 2> unsent_;
  std::string complaint_;  // The start of its stderr, which says why it could not start.
  bool only_runs_ = false;
  bool has_let_go_ = false;
  bool is_over_ = false;
};

}  // namespace

int run_debug_adapter() try {
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGCHLD, SIG_DFL);  // If it were ignored, there would be no exit code to wait for.
  Adapter().run();
  return EXIT_SUCCESS;
} catch (const Error& error) {
  fmt::print(stderr, "corerun: --debug-adapter is for an editor to speak to, and {}\n", error.reason);
  return EXIT_FAILURE;
}

}  // namespace hunch::runtime
