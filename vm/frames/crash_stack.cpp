#include "vm/frames/crash_stack.h"

#include <algorithm>
#include <span>

#include "base/crash.h"
#include "base/os_memory.h"
#include "vm/code/code.h"
#include "vm/frames/loose_walk.h"
#include "vm/loader/module.h"
#include "vm/threads/thread_details.h"
#include "vm/types/method.h"
#include "vm/types/type.h"

namespace hunch::vm {
namespace {

using Methods = std::span<const Method* const>;

// A thread's activations, newest first.
class Activations {
 public:
  Activations(const Thread& thread, const void* context, Reach reach) {
    if (methods_ == nullptr) return;
    walk_from_context(thread, context, reach, [&](const Code& code, uintptr_t address) {
      const std::optional<Safepoint> safepoint = code.find_safepoint(address);
      for (uint16_t index = safepoint ? safepoint->method : 0; index != no_index; index = code.methods[index].caller)
        add(code.methods[index].method);
      return true;
    });
  }
  Activations(const Activations&) = delete;
  Activations& operator=(const Activations&) = delete;
  ~Activations() { os::unmap(static_cast<void*>(methods_), size_in_bytes); }

  Methods methods() const { return {methods_, count_}; }

 private:
  static constexpr size_t capacity = 16 << 20;
  static constexpr size_t size_in_bytes = capacity * sizeof(void*);

  void add(Method* method) {
    if (const Method* shown = method->shown_as(); shown != nullptr && count_ < capacity) methods_[count_++] = shown;
  }

  const Method** methods_ = static_cast<const Method**>(os::map(size_in_bytes));
  size_t count_ = 0;
};

// Type::display_name would allocate, and may load.
constexpr int deepest_name = 6;

void print_definition(const Metadata& metadata, Token definition, int depth) {
  const QualifiedName name = metadata.type_name(definition);
  if (const Token outer = metadata.enclosing_type(definition); outer != 0 && depth < deepest_name) {
    print_definition(metadata, outer, depth + 1);
    print_raw(".");
  }
  print_formatted("{}{}{}", name.namespace_name, name.namespace_name.empty() ? "" : ".",
                  name.name.substr(0, name.name.rfind('`')));
}

void print_type(const Type* type, int depth);

void print_arguments(TypeList arguments, int depth) {
  for (size_t i = 0; i < arguments.size(); i++) {
    print_raw(i == 0 ? "<" : ", ");
    print_type(arguments[i], depth + 1);
  }
  if (!arguments.empty()) print_raw(">");
}

void print_type(const Type* type, int depth) {
  if (depth >= deepest_name) return print_raw("...");
  if (type->element() != nullptr) {
    print_type(type->element(), depth + 1);
    return print_raw(type->is_array() ? "[]" : "*");
  }
  if (type->shared() == nullptr) return print_raw(type->name());
  print_definition(type->module()->metadata(), type->token(), 0);
  print_arguments(type->instantiation(), depth);
}

void print_method(std::string_view prefix, const Method* method) {
  print_raw(prefix);
  if (method->kind() != MethodKind::Dynamic) {
    print_type(method->owner(), 0);
    print_raw(".");
  }
  print_raw(method->name());
  print_arguments(method->instantiation(), 0);
  print_raw("\n");
}

// `count` copies of the first `period` frames.
struct Repeat {
  size_t period;
  size_t count;

  size_t size() const { return period * count; }
};

// The repeat that covers the most of `methods` from its start, or just its first frame.
Repeat find_repeat(Methods methods) {
  constexpr size_t longest_period = 64;
  constexpr size_t least_count = 3;
  Repeat best{1, 1};
  for (size_t period = 1; period <= std::min(longest_period, methods.size() / least_count); period++) {
    if (best.count > 1 && best.size() >= 2 * longest_period) break;  // No other period fits so long a run.
    const auto end =
        std::mismatch(methods.begin() + static_cast<ptrdiff_t>(period), methods.end(), methods.begin()).first;
    const Repeat repeat{period, (end - methods.begin()) / period};
    if (repeat.count >= least_count && repeat.size() > best.size()) best = repeat;
  }
  return best;
}

void print_folded(Methods methods) {
  constexpr size_t most_lines = 200;
  constexpr size_t oldest_shown = 20;
  constexpr std::string_view rule = "--------------------------------\n";
  for (size_t lines = 0; !methods.empty();) {
    if (lines >= most_lines && methods.size() > 2 * oldest_shown) {
      print_formatted("   ... {} more frames\n", methods.size() - oldest_shown);
      methods = methods.last(oldest_shown);
    }
    const Repeat repeat = find_repeat(methods);
    if (repeat.count > 1) print_formatted("Repeated {} times:\n{}", repeat.count, rule);
    for (const Method* method : methods.first(repeat.period)) print_method("   at ", method);
    if (repeat.count > 1) print_raw(rule);
    lines += repeat.period;
    methods = methods.subspan(repeat.size());
  }
}

void print_stack(const Thread& thread, const void* context, Reach reach) {
  if (const Method* method = thread.details().compiling) print_method("   while compiling ", method);
  if (thread.stack.entry != nullptr) print_folded(Activations(thread, context, reach).methods());
}

}  // namespace

void print_crash_stack(const void* context) {
  if (const Thread* thread = Thread::current_or_null()) print_stack(*thread, context, Reach::AnyStack);
}

void print_frozen_stack(const Thread& thread, const void* context) { print_stack(thread, context, Reach::OwnStack); }

}  // namespace hunch::vm
