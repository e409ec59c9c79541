#pragma once

#include "runtime/debugger/channel.h"
#include "runtime/debugger/debugger.h"
#include "runtime/inspection/children.h"

namespace hunch::runtime::debugger {

// How the editor counts.
struct Numbering {
  int first_line = 1;
  int first_column = 1;

  void add_span(Json& object, const SequencePoint& statement) const;
};

// Answers the editor's questions about one stop, and keeps what it has handed out ids for. Each public function takes a
// request's arguments and returns its response's body, or throws an Error. Destroy it in managed mode.
class StoppedProgram {
 public:
  // Ids count on from `last_id`, so that none of an earlier stop means anything.
  StoppedProgram(Debugger& debugger, Stop stop, Numbering numbering, std::shared_ptr<std::atomic<int>> last_id);

  // For the thread that serves the editor.
  std::span<const inspection::Frame> stack_of(uint32_t thread_id);
  Json stack_trace(const Json& arguments);
  Json scopes(const Json& arguments);
  uint32_t thread_for(const Json& arguments);  // That should run one of those below.

  // For a job.
  Json variables(const Json& arguments);
  Json set_variable(const Json& arguments);
  Json set_expression(const Json& arguments);
  Json evaluate(const Json& arguments);
  Json exception_info(const Json& arguments);

 private:
  // What an id stands for: a frame and its variables, or a view that was reached from it.
  struct Subject {
    uint32_t thread_id;
    const inspection::Frame* frame;  // Null if the thread has none.
    std::optional<inspection::View> view;
  };

  int add(Subject subject);
  const Subject& find(int64_t id) const;
  Subject subject_of(const Json& arguments);
  inspection::Scope scope_of(const Subject& subject);
  inspection::Value compute(const Subject& subject, const std::string& expression);
  std::vector<inspection::Child> children_of(const Subject& subject, const Json& arguments);
  Json describe(const Subject& parent, const inspection::Child& child);
  Json describe_exception(const inspection::Value& exception, int depth);

  Debugger& debugger_;
  const Stop stop_;
  const Numbering numbering_;
  const std::shared_ptr<std::atomic<int>> last_id_;
  inspection::Workspace workspace_;
  std::map<uint32_t, std::vector<inspection::Frame>> stacks_;
  std::map<const inspection::Frame*, int> frame_ids_;
  mutable std::mutex mutex_;  // A job that was given up on may still add subjects.
  std::map<int64_t, Subject> subjects_;
};

}  // namespace hunch::runtime::debugger
