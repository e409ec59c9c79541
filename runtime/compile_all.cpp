#include "runtime/compile_all.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <vector>

#include "base/function_ref.h"
#include "jit/compiler.h"
#include "vm/failure.h"
#include "vm/helpers/helpers.h"
#include "vm/loader/assembly.h"
#include "vm/loader/unsafe_accessor.h"
#include "vm/types/async_methods.h"
#include "vm/types/field.h"
#include "vm/types/method.h"
#include "vm/types/type.h"

namespace hunch::runtime {
namespace {

// A signal handler takes no argument, so this is the one way to tell it.
std::string attempted;

// Our own bugs abort, and their messages do not know the method.
void name_the_attempt(int) {
  for (const std::string_view text : {std::string_view(attempted), std::string_view(": the runtime crashed\n")}) {
    if (write(STDOUT_FILENO, text.data(), text.size()) < 0) return;
  }
}

// Natives are left out, since their table has its own test. So is an accessor, whose target may be meant to be absent.
bool has_code_to_compile(vm::Method* method) {
  if (method->contains_generic_parameters() || vm::is_unsafe_accessor(method)) return false;
  return method->is_pinvoke() ? !method->is_qcall() : method->body() != nullptr;
}

// The method, and the forms in which it is awaited and resumed.
std::vector<vm::Method*> forms_of(vm::Method* method) {
  const vm::AsyncRole role = method->async_role();
  std::vector<vm::Method*> forms;
  if (role != vm::AsyncRole::Primitive) forms.push_back(method);
  if (role != vm::AsyncRole::None || (vm::has_runtime_async(method->world()) && vm::is_declared_to_return_task(method)))
    forms.push_back(method->stub(vm::StubKind::Awaited));
  if (role != vm::AsyncRole::None) forms.push_back(forms.back()->stub(vm::StubKind::Resumed));
  return forms;
}

// Some code is meant to throw, such as a processor's instruction where IsSupported is false.
bool is_meant_to_throw(vm::FailureKind kind) {
  return kind == vm::FailureKind::PlatformNotSupported || kind == vm::FailureKind::Argument;
}

// An instruction that cannot be imported does not stop the compiler: it becomes code that throws.
void check_every_instruction(vm::Method* method) {
  jit::Graph graph;
  jit::import_unit(graph, {method, vm::Tier::Baseline});
  for (const jit::Block* block : graph.blocks) {
    for (const jit::Instruction* call : *block) {
      if (!call->is(jit::Opcode::CallRuntime) || call->immediate != static_cast<int>(vm::Helper::ThrowFailure))
        continue;
      const auto& failure = *static_cast<const vm::StoredFailure*>(call->operand(0)->payload);
      if (is_meant_to_throw(failure.kind)) continue;
      vm::fail(failure.kind, fmt::format("IL_{:04x}: {}", call->origin.il_offset, failure.message));
    }
  }
}

class Survey {
 public:
  void visit_type(vm::Module& module, vm::Token token) {
    vm::Type* type = nullptr;
    if (!attempt(fmt::format("type {:#010x}", token), [&] { type = module.resolve_type(token); })) return;
    const std::string name = type->full_name();
    const bool is_loaded = attempt(name, [&] {
      type->interfaces();
      for (vm::Field& field : type->fields()) field.type();
      if (!type->contains_generic_parameters()) type->ensure_loaded();
    });
    if (!is_loaded) return;
    types++;
    for (uint32_t index = 0; index < type->method_count(); index++) visit_method(name, type, index);
  }

  size_t types = 0;
  size_t methods = 0;
  size_t failures = 0;

 private:
  void visit_method(const std::string& type_name, vm::Type* type, uint32_t index) {
    vm::Method* method = nullptr;
    if (!attempt(type_name, [&] { method = type->method_at(index); })) return;
    const std::string name = fmt::format("{}::{} ({:#010x})", type_name, method->name(), method->token());
    bool has_code = false;
    if (!attempt(name, [&] { has_code = has_code_to_compile(method); }) || !has_code) return;
    const auto compiles = [&](vm::Method* form) {
      return attempt(name, [&] { check_every_instruction(form); }) &&
             attempt(name + ", tier 0", [&] { jit::compile({form, vm::Tier::Baseline}, {}); }) &&
             attempt(name + ", tier 1", [&] { jit::compile({form, vm::Tier::Optimized}, {}); });
    };
    if (std::ranges::all_of(forms_of(method), compiles)) methods++;
  }

  bool attempt(std::string what, FunctionRef<void()> action) {
    attempted = std::move(what);
    try {
      action();
      return true;
    } catch (const vm::Failure& failure) {
      if (failure.kind != vm::FailureKind::PlatformNotSupported) report(failure.message);
    }
    return false;
  }

  void report(std::string_view message) {
    fmt::print("{}: {}\n", attempted, message.substr(0, message.find('\n')));
    std::fflush(stdout);
    failures++;
  }
};

}  // namespace

size_t compile_all(vm::Assembly& assembly) {
  const auto previous_handler = std::signal(SIGABRT, name_the_attempt);
  vm::Module& module = *assembly.module();
  Survey survey;
  for (uint32_t row = 1; row <= module.metadata().row_count(vm::Table::TypeDef); row++) {
    survey.visit_type(module, vm::make_token(vm::Table::TypeDef, row));
  }
  std::signal(SIGABRT, previous_handler);
  fmt::print("{}: {} types, {} methods, {} failures\n", assembly.name(), survey.types, survey.methods, survey.failures);
  return survey.failures;
}

}  // namespace hunch::runtime
