// FrameWalker starts from an exit record and insists on a safepoint at every step. A thread that has crashed may have
// neither, so this walk checks each frame pointer and makes do with what it finds.

#include "vm/frames/crash_stack.h"

#include <algorithm>
#include <span>

#include "base/architecture.h"
#include "base/crash.h"
#include "base/os_memory.h"
#include "base/os_stack.h"
#include "vm/code/code_services.h"
#include "vm/loader/module.h"
#include "vm/loader/world.h"
#include "vm/threads/thread_details.h"
#include "vm/types/method.h"
#include "vm/types/type.h"

namespace hunch::vm {
namespace {

using Methods = std::span<const Method* const>;

// An instruction, and the frame pointer that it runs with.
struct Place {
  uintptr_t address;
  uintptr_t frame_pointer;
};

Place place_of(const ExitFrame& exit) {
  return {exit.frame_pointer != 0 ? exit.return_address : 0, exit.frame_pointer};
}

// The address is 0 if the frame pointer does not lie in [low, high).
Place caller_of(Place place, uintptr_t low, uintptr_t high) {
  if (place.frame_pointer < low || place.frame_pointer >= high || place.frame_pointer % sizeof(uintptr_t) != 0)
    return {};
  const auto* frame = reinterpret_cast<const uintptr_t*>(place.frame_pointer);
  return {frame[1], frame[0]};
}

// A thread's activations, newest first.
class Activations {
 public:
  Activations(const Thread& thread, const void* context) : thread_(thread), space_(thread.world().code->space) {
    if (methods_ == nullptr) return;
    Place place = find_newest_frame(context);
    for (const EntryFrame* entry = thread.stack.entry; entry != nullptr; entry = entry->previous) {
      add_frames(place, reinterpret_cast<uintptr_t>(entry));
      place = place_of(entry->previous_exit);
    }
  }
  Activations(const Activations&) = delete;
  Activations& operator=(const Activations&) = delete;
  ~Activations() { os::unmap(static_cast<void*>(methods_), size_in_bytes); }

  Methods methods() const { return {methods_, count_}; }

 private:
  static constexpr size_t capacity = 16 << 20;
  static constexpr size_t size_in_bytes = capacity * sizeof(void*);

  Place find_newest_frame(const void* context) {
    const Place exit = place_of(thread_.stack.exit);
    uintptr_t low = context ? os::interrupted_stack_pointer(context) : os::stack_position();
    Place place{context ? os::interrupted_address(context) : 0, context ? os::interrupted_frame_pointer(context) : low};
    if (const Code* code = space_.find(place.address)) {
      if (place.address != reinterpret_cast<uintptr_t>(code->start)) return {place.address + 1, place.frame_pointer};
      add(code->methods[0].method);  // It has no frame yet.
      return {os::interrupted_return_address(context), place.frame_pointer};
    }

    // A leaf function is called without an exit record, so in managed mode that may be an old one.
    while (thread_.is_in_managed_mode() && place.frame_pointer != exit.frame_pointer) {
      const Place caller = caller_of(place, low, reinterpret_cast<uintptr_t>(thread_.stack.entry));
      if (caller.address == 0) break;
      if (space_.find(caller.address)) return caller;
      low = place.frame_pointer + 1;
      place = caller;
    }
    return exit;
  }

  void add_frames(Place place, uintptr_t high) {
    bool is_replaced = false;
    for (uintptr_t low = 1; const Code* code = space_.find(place.address);) {
      if (!is_replaced && code->entry_kind != EntryKind::Relay) {
        const std::optional<Safepoint> safepoint = code->find_safepoint(place.address);
        for (uint16_t index = safepoint ? safepoint->method : 0; index != no_index; index = code->methods[index].caller)
          add(code->methods[index].method);
      }
      is_replaced = code->entry_kind == EntryKind::Osr || code->entry_kind == EntryKind::Continuation;
      place = caller_of(place, std::exchange(low, place.frame_pointer + 1), high);
    }
  }

  void add(Method* method) {
    if (const Method* shown = method->shown_as(); shown != nullptr && count_ < capacity) methods_[count_++] = shown;
  }

  const Thread& thread_;
  const CodeSpace& space_;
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

}  // namespace

void print_crash_stack(const void* context) {
  const Thread* thread = Thread::current_or_null();
  if (thread == nullptr) return;
  if (const Method* method = thread->details().compiling) print_method("   while compiling ", method);
  if (thread->stack.entry != nullptr) print_folded(Activations(*thread, context).methods());
}

}  // namespace hunch::vm
