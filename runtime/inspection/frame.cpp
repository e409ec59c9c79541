#include "runtime/inspection/frame.h"

#include <algorithm>
#include <charconv>

#include "runtime/inspection/members.h"
#include "runtime/symbols/symbol_store.h"
#include "vm/code/value_layout.h"
#include "vm/execution/abort.h"
#include "vm/frames/frame_walker.h"
#include "vm/loader/world.h"
#include "vm/types/field.h"
#include "vm/types/method.h"
#include "vm/types/type.h"
#include "vm/types/type_names.h"

namespace hunch::runtime::inspection {
namespace {

// A closure or a state machine.
bool is_generated(const vm::Type* type) {
  const std::string_view name = type->name();
  return name.starts_with("<>c") || (name.starts_with('<') && name.find(">d") != std::string_view::npos);
}

// Empty if the frame has them.
std::string_view why_no_variables(const Frame& frame) {
  const vm::MethodBody* body = frame.method->body();
  if (frame.is_optimized()) return "this call runs optimised code";
  if (frame.code->entry_kind == vm::EntryKind::Filter)
    return "a filter's variables are in its method's own frame, below";
  if (body == nullptr || frame.code->variable_offsets.size() < vm::argument_count(frame.method) + body->locals.size())
    return "this call began before the debugger could keep its variables";
  return frame.is_still ? "" : "this thread has not stopped";
}

class ScopeBuilder {
 public:
  ScopeBuilder(Workspace& workspace, const PortablePdb* pdb, const Frame& frame)
      : workspace_(workspace), pdb_(pdb), frame_(frame) {}

  Scope build() {
    vm::Method* method = frame_.method;
    scope_.owner = programmers_type(method->owner());
    scope_.lack = why_no_variables(frame_);
    if (!scope_.lack.empty()) return std::move(scope_);
    uint32_t index = 0;
    if (!method->is_static()) add("this", variable_of(frame_, index++));
    for (const char* name : vm::parameter_names(method)) add(name, variable_of(frame_, index++));
    if (pdb_ != nullptr) {
      for (const LocalName& local : pdb_->locals_at(method->token(), frame_.il_offset))
        add(local.name, local.constant.empty() ? variable_of(frame_, index + local.slot) : constant(local.constant));
    }
    std::ranges::stable_partition(scope_.variables, [](const NamedValue& named) { return named.name == "this"; });
    return std::move(scope_);
  }

 private:
  static vm::Type* programmers_type(vm::Type* generated) {
    vm::Type* type = generated;
    while (is_generated(type) && type->enclosing_type() != nullptr) type = type->enclosing_type();
    const size_t count = type->instantiation().size();
    if (!type->is_generic_definition() || count > generated->instantiation().size()) return type;
    return type->instantiate(generated->instantiation().first(count));
  }

  // An enum's is shown as its number.
  std::optional<Value> constant(vm::Bytes signature) {
    const auto element = static_cast<vm::ElementType>(signature[0]);
    const bool is_null_string = element == vm::ElementType::String && signature.size() % 2 == 0;
    if (is_null_string) return Value();
    if (!vm::is_primitive(element) && element != vm::ElementType::String) return std::nullopt;
    return workspace_.from_bytes(workspace_.world.primitive_type(element), signature.subspan(1));
  }

  void add(std::string_view name, const std::optional<Value>& value) {
    if (!value) return;
    if (value->type != nullptr && is_generated(value->type)) return open(*value);
    if (name.empty() || name.starts_with("CS$") || name.starts_with('<')) return;
    const auto known = std::ranges::find(scope_.variables, name, &NamedValue::name);
    if (known == scope_.variables.end()) {
      scope_.variables.push_back({std::string(name), *value});
    } else {
      known->value = *value;  // A parameter that a lambda captures lives on in the closure.
    }
  }

  // Roslyn names a field <>4__this, <total>5__2 if it is a state machine's local, or as the variable that it captures.
  void open(const Value& holder) {
    if (holder.is_null() || std::ranges::count(opened_, holder.type) != 0) return;
    opened_.push_back(holder.type);
    std::vector<Value> closures;
    for (vm::Field* field : holder.type->instance_fields()) {
      const std::string_view name = field->name();
      const Value value = workspace_.field(holder, field);
      const size_t mark = name.find(">5__");
      if (name.starts_with("<>8__") || name.starts_with("CS$<>8__")) {
        if (name.starts_with("CS$") || is_in_scope(name)) closures.push_back(value);
      } else if (name == "<>4__this") {
        add("this", value);
      } else if (mark != std::string_view::npos) {
        if (is_in_scope(name)) add(name.substr(1, mark - 1), value);
      } else if (!name.starts_with('<')) {
        add(name, value);
      }
    }
    for (const Value& closure : closures) open(closure);
  }

  bool is_in_scope(std::string_view field_name) const {
    uint32_t number = 0;
    std::from_chars(field_name.begin() + field_name.rfind('_') + 1, field_name.end(), number);
    return pdb_ == nullptr || pdb_->is_hoisted_local_in_scope(frame_.method->token(), number, frame_.il_offset);
  }

  Workspace& workspace_;
  const PortablePdb* pdb_;
  const Frame& frame_;
  Scope scope_;
  std::vector<vm::Type*> opened_;
};

}  // namespace

bool Frame::is_optimized() const { return code->tier == vm::Tier::Optimized; }

bool Frame::is_of_program() const { return !vm::is_in_class_library(method); }

std::string Frame::name() const {
  const bool is_mangled = is_generated(method->owner()) || method->name().starts_with('<');
  if (method->kind() == vm::MethodKind::Defined && is_mangled)
    return source_name(*method->module(), method->token()) + "()";
  if (method->kind() == vm::MethodKind::Dynamic) return method->display_name() + "()";
  return name_of(method->owner()) + method->display_name().substr(method->owner()->display_name().size()) + "()";
}

void for_each_activation(const vm::Thread& thread, FunctionRef<bool(const Frame&)> visit) {
  vm::for_each_frame(thread, [&](const vm::FrameWalker& walker) {
    vm::FrameWalker first = walker;
    while (first.code().entry_kind == vm::EntryKind::Osr || first.code().entry_kind == vm::EntryKind::Continuation)
      first.advance();
    return walker.for_each_activation([&](const vm::LogicalFrame& activation) {
      return visit(
          {activation.method, activation.il_offset, &walker.code(), walker.frame_pointer(), first.frame_pointer()});
    });
  });
}

std::optional<Value> variable_of(const Frame& frame, uint32_t index) {
  if (!why_no_variables(frame).empty()) return std::nullopt;
  vm::Method* method = frame.method;
  const uint32_t argument_count = vm::argument_count(method);
  const vm::TypeList parameters = method->signature().parameters;
  const std::span<const vm::LocalVariable> locals = method->body()->locals;
  if (index >= argument_count + locals.size()) return std::nullopt;
  const uint32_t parameter = index - (argument_count - parameters.size());
  vm::Type* owner = method->owner();
  vm::Type* type = index >= argument_count         ? locals[index - argument_count].type
                   : parameter < parameters.size() ? parameters[parameter]
                   : owner->is_value_type()        ? owner->byref_type()
                                                   : owner;
  return Value::variable_at(type, reinterpret_cast<char*>(frame.position) + frame.code->variable_offsets[index]);
}

Scope scope_of(Workspace& workspace, SymbolStore& symbols, const Frame& frame) {
  const bool is_defined = frame.method->kind() == vm::MethodKind::Defined;
  Scope scope;
  explaining_failures([&] {
    scope = ScopeBuilder(workspace, is_defined ? symbols.find(*frame.method->module()) : nullptr, frame).build();
  });
  return scope;
}

}  // namespace hunch::runtime::inspection
