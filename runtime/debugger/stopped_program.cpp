#include "runtime/debugger/stopped_program.h"

#include "base/text.h"
#include "runtime/inspection/conversions.h"
#include "runtime/inspection/display.h"
#include "runtime/inspection/operators.h"
#include "vm/code/code.h"
#include "vm/loader/world.h"
#include "vm/managed_threads/managed_thread.h"
#include "vm/threads/suspension.h"
#include "vm/threads/thread_details.h"
#include "vm/types/method.h"
#include "vm/types/type.h"

namespace hunch::runtime::debugger {

using namespace inspection;

void Numbering::add_span(Json& object, const SequencePoint& statement) const {
  object["line"] = statement.line - 1 + first_line;
  object["column"] = statement.column - 1 + first_column;
  object["endLine"] = statement.end_line - 1 + first_line;
  object["endColumn"] = statement.end_column - 1 + first_column;
}

StoppedProgram::StoppedProgram(Debugger& debugger, Stop stop, Numbering numbering,
                               std::shared_ptr<std::atomic<int>> last_id)
    : debugger_(debugger),
      stop_(std::move(stop)),
      numbering_(numbering),
      last_id_(std::move(last_id)),
      workspace_(debugger.world, debugger.watchdog) {}

int StoppedProgram::add(Subject subject) {
  const std::lock_guard lock(mutex_);
  return static_cast<int>(subjects_.emplace(++*last_id_, std::move(subject)).first->first);
}

const StoppedProgram::Subject& StoppedProgram::find(int64_t id) const {
  const std::lock_guard lock(mutex_);
  const auto found = subjects_.find(id);
  if (found == subjects_.end()) refuse("{} is no frame or variable of this stop", id);
  return found->second;
}

std::span<const Frame> StoppedProgram::stack_of(uint32_t thread_id) {
  if (const auto known = stacks_.find(thread_id); known != stacks_.end()) return known->second;
  std::optional<std::vector<Frame>> stack;
  const vm::ManagedScope managed;
  vm::Suspension& suspension = *debugger_.world.suspension;
  suspension.stop_others();
  suspension.for_each_thread([&](const vm::Thread& thread) {
    if (thread.id != thread_id) return;
    // A thread that runs on will wait at its first step point, and so leave no frame from there down.
    bool is_still = debugger_.halt.is_waiting(thread_id) || thread.details().identity->is_waiting();
    stack.emplace();
    for_each_activation(thread, [&](Frame frame) {
      frame.is_still = is_still |= frame.code->has_step_points;
      stack->push_back(frame);
      return true;
    });
  });
  suspension.resume_others();
  if (!stack) refuse("there is no thread {}", thread_id);
  if (thread_id == stop_.thread_id && stop_.description == break_description)
    stack->erase(stack->begin(), std::ranges::find_if(*stack, &Frame::is_of_program));
  return stacks_[thread_id] = std::move(*stack);
}

Json StoppedProgram::stack_trace(const Json& arguments) {
  const auto thread_id = static_cast<uint32_t>(number_in(arguments, "threadId"));
  const std::span<const Frame> stack = stack_of(thread_id);
  std::span<const Frame> wanted = stack.subspan(std::min<size_t>(number_in(arguments, "startFrame"), stack.size()));
  if (const size_t levels = number_in(arguments, "levels"); levels != 0)
    wanted = wanted.first(std::min(levels, wanted.size()));
  Json frames = Json::array();
  for (const Frame& frame : wanted) {
    int& id = frame_ids_[&frame];
    if (id == 0) id = add({thread_id, &frame});
    Json described = object_of({{"id", id}, {"name", frame.name()}, {"line", 0}, {"column", 0}});
    if (const MethodSymbols* symbols = debugger_.symbols.find(frame.method)) {
      const SequencePoint& statement = *symbols->place_of(frame.il_offset);
      const PortablePdb& pdb = *debugger_.symbols.find(*frame.method->module());
      const std::string path = debugger_.breakpoints.path_of(pdb.documents()[statement.document]);
      described["source"] = object_of({{"name", path.substr(path.find_last_of("/\\") + 1)}, {"path", path}});
      numbering_.add_span(described, statement);
    } else {
      described["presentationHint"] = "subtle";
    }
    frames.push_back(std::move(described));
  }
  return object_of({{"stackFrames", std::move(frames)}, {"totalFrames", stack.size()}});
}

Json StoppedProgram::scopes(const Json& arguments) {
  const int64_t id = number_in(arguments, "frameId");
  if (find(id).view) refuse("{} is no frame", id);
  const Json locals =
      object_of({{"name", "Locals"}, {"presentationHint", "locals"}, {"variablesReference", id}, {"expensive", false}});
  return object_of({{"scopes", Json::array({locals})}});
}

// An expression with no frame is taken to be in the one where the program stopped.
StoppedProgram::Subject StoppedProgram::subject_of(const Json& arguments) {
  for (const char* key : {"variablesReference", "frameId"}) {
    if (arguments.contains(key) && !arguments[key].is_null()) return find(number_in(arguments, key));
  }
  const std::span<const Frame> stack = stack_of(stop_.thread_id);
  const auto first = std::ranges::find_if(stack, &Frame::is_of_program);
  return {stop_.thread_id, first != stack.end() ? &*first : nullptr};
}

uint32_t StoppedProgram::thread_for(const Json& arguments) { return subject_of(arguments).thread_id; }

Scope StoppedProgram::scope_of(const Subject& subject) {
  Scope scope =
      subject.frame != nullptr ? inspection::scope_of(workspace_, debugger_.symbols, *subject.frame) : Scope();
  if (stop_.exception != nullptr && subject.thread_id == stop_.thread_id)
    scope.variables.insert(scope.variables.begin(),
                           {"$exception", workspace_.reference((*stop_.exception)->type, *stop_.exception)});
  return scope;
}

std::vector<Child> StoppedProgram::children_of(const Subject& subject, const Json& arguments) {
  const std::string filter = text_in(arguments, "filter");
  if (subject.view) {
    View view = *subject.view;
    const bool is_indexed = view.kind == View::Kind::Usual && element_count(workspace_.exact(view.value));
    if (filter == (is_indexed ? "named" : "indexed")) return {};
    const auto count = static_cast<uint32_t>(is_indexed ? number_in(arguments, "count") : 0);
    if (is_indexed) view.first_element += number_in(arguments, "start");
    return inspection::children_of(workspace_, view, count != 0 ? std::optional(count) : std::nullopt);
  }
  const Scope scope = scope_of(subject);
  std::vector<Child> children;
  for (const auto& [name, value] : scope.variables) children.push_back({name, name, value});
  if (!scope.lack.empty()) children.push_back({"Not available", std::string(scope.lack)});
  return children;
}

Json StoppedProgram::describe(const Subject& parent, const Child& child) {
  Json described = object_of({{"name", child.name}, {"value", ""}, {"variablesReference", 0}});
  if (child.view) {
    described["variablesReference"] = add({parent.thread_id, parent.frame, child.view});
    return described;
  }
  if (!child.place) {
    described["value"] = child.expression;
    return described;
  }
  if (!child.expression.empty()) described["evaluateName"] = child.expression;
  try {
    explaining_failures([&] {
      const Value value = workspace_.read(*child.place, Workspace::Demand::Implicit);
      const Value real = workspace_.exact(value);
      const bool is_disguised = real.type != value.type && !value.type->is_nullable();
      described["type"] = name_of(value.type) + (is_disguised ? " {" + name_of(real.type) + '}' : "");
      described["value"] = display(workspace_, value);
      if (!has_children(real)) return;
      described["variablesReference"] = add({parent.thread_id, parent.frame, View{real, child.expression}});
      if (const std::optional<uint32_t> count = element_count(real)) described["indexedVariables"] = *count;
    });
  } catch (const Error& error) {
    described["value"] = "<error: " + error.reason + '>';
  }
  return described;
}

Json StoppedProgram::variables(const Json& arguments) {
  const Subject& subject = find(number_in(arguments, "variablesReference"));
  Json variables = Json::array();
  for (const Child& child : children_of(subject, arguments)) variables.push_back(describe(subject, child));
  return object_of({{"variables", std::move(variables)}});
}

Value StoppedProgram::compute(const Subject& subject, const std::string& expression) {
  return inspection::evaluate(workspace_, scope_of(subject), parse_expression(expression));
}

Json StoppedProgram::set_variable(const Json& arguments) {
  const Subject& subject = find(number_in(arguments, "variablesReference"));
  const std::string name = text_in(arguments, "name");
  const std::string value = text_in(arguments, "value");
  const std::vector<Child> children = children_of(subject, Json::object());
  const auto child = std::ranges::find(children, name, &Child::name);
  const bool is_known = child != children.end() && child->place;
  if (is_known && (!child->place->value || child->place->value->is_variable || child->expression.empty())) {
    assign(workspace_, *child->place, compute(subject, value));
    return describe(subject, *child);
  }
  // A list shows copies of its elements, and a long array only some.
  const bool is_element = subject.view && !subject.view->expression.empty() && name.starts_with('[');
  if (!is_known && !is_element) refuse("there is no variable '{}' here", name);
  const std::string place = is_known ? child->expression : subject.view->expression + name;
  return describe(subject, {name, place, compute(subject, place + " = " + value)});
}

Json StoppedProgram::set_expression(const Json& arguments) {
  const Subject subject = subject_of(arguments);
  const std::string place = text_in(arguments, "expression");
  return describe(subject, {place, place, compute(subject, place + " = " + text_in(arguments, "value"))});
}

Json StoppedProgram::evaluate(const Json& arguments) {
  const Subject subject = subject_of(arguments);
  const std::string source = text_in(arguments, "expression");
  const Expression expression = parse_expression(source);
  const Value value = inspection::evaluate(workspace_, scope_of(subject), expression);
  const bool binds_tightly = expression.kind < Expression::Kind::UnlessNull;
  Json described = describe(subject, {source, binds_tightly ? source : '(' + source + ')', value});
  described["result"] = described["value"];
  for (const char* key : {"name", "value", "evaluateName"}) described.erase(key);
  return described;
}

Json StoppedProgram::describe_exception(const Value& exception, int depth) {
  constexpr int most_inner_exceptions = 8;
  const Scope scope{{{"this", exception}}, exception.type};
  const auto read = [&](const char* property) {
    return inspection::evaluate(workspace_, scope, parse_expression(property));
  };
  Json details = object_of({{"typeName", exception.type->display_name()}, {"fullTypeName", name_of(exception.type)}});
  try {
    details["message"] = to_utf8(to_text(workspace_, read("this.Message"), Workspace::Demand::Implicit));
    const Value inner = workspace_.exact(read("this.InnerException"));
    if (!inner.is_null() && depth < most_inner_exceptions)
      details["innerException"] = Json::array({describe_exception(inner, depth + 1)});
    details["stackTrace"] = to_utf8(to_text(workspace_, read("this.StackTrace"), Workspace::Demand::Implicit));
  } catch (const Error& error) {
    details["stackTrace"] = "<error: " + error.reason + '>';
  }
  return details;
}

Json StoppedProgram::exception_info(const Json& arguments) {
  if (stop_.exception == nullptr || number_in(arguments, "threadId", stop_.thread_id) != stop_.thread_id)
    refuse("that thread has not stopped at an exception");
  const Value exception = workspace_.reference((*stop_.exception)->type, *stop_.exception);
  Json details = describe_exception(exception, 0);
  details["evaluateName"] = "$exception";
  return object_of({{"exceptionId", name_of(exception.type)},
                    {"description", text_in(details, "message")},
                    {"breakMode", stop_.break_mode},
                    {"details", details}});
}

}  // namespace hunch::runtime::debugger
