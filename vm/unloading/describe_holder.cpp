#include "vm/unloading/describe_holder.h"

#include <fmt/core.h>

#include <algorithm>

#include "gc/heap.h"
#include "vm/code/code.h"
#include "vm/frames/frame_walker.h"
#include "vm/loader/assembly.h"
#include "vm/loader/load_context.h"
#include "vm/loader/world.h"
#include "vm/objects/object.h"
#include "vm/objects/thread_statics.h"
#include "vm/threads/suspension.h"
#include "vm/threads/thread_details.h"
#include "vm/types/field.h"
#include "vm/types/method.h"
#include "vm/types/type.h"

namespace hunch::vm {
namespace {

using Step = gc::Path::Step;

std::string name_of(const Field* field) { return fmt::format("{}.{}", field->owner()->display_name(), field->name()); }

std::string name_of(const LoadContext& context) {
  if (context.lifetime() == Lifetime::OfDynamicMethod) return "a dynamic method";
  const std::vector<Assembly*> assemblies = context.assemblies();
  return assemblies.empty() ? "an empty context" : fmt::format("the context of {}", assemblies[0]->name());
}

std::optional<std::string> describe_static(const StaticRoots& roots, const void* slot) {
  std::optional<std::string> found;
  roots.for_each_reference([&](Object** candidate, const StaticRoot& root) {
    if (candidate == slot) found = root.field ? "the static field " + name_of(root.field) : "a root of the runtime";
  });
  return found;
}

bool reports(FunctionRef<void(gc::RootVisitor&)> visit, const Step& step) {
  gc::RootVisitor visitor(1, UINTPTR_MAX);
  visitor.traces_annexes = true;
  visit(visitor);
  if (step.slot == nullptr) return std::ranges::count(visitor.outside, reinterpret_cast<uintptr_t>(step.address)) != 0;
  return std::ranges::any_of(std::array{&visitor.references, &visitor.interiors, &visitor.pins}, [&](const auto* list) {
    return std::ranges::count(*list, step.slot, &gc::RootVisitor::Root::slot) != 0;
  });
}

std::optional<std::string> describe_thread_root(Thread& thread, const Step& step) {
  if (const Field* field = thread.details().statics->field_at(step.slot))
    return fmt::format("the thread-static field {} of thread {}", name_of(field), thread.id);
  if (!reports([&](gc::RootVisitor& visitor) { visit_thread_roots(thread, visitor); }, step)) return std::nullopt;
  Method* method = nullptr;
  for_each_frame(thread, [&](const FrameWalker& frame) {
    if (reports([&](gc::RootVisitor& visitor) { visit_frame(frame, visitor); }, step))
      method = frame.code().methods[0].method;
    return method == nullptr;
  });
  if (method == nullptr) return fmt::format("a call into the runtime on thread {}", thread.id);
  return fmt::format("a frame of {} on thread {}", method->display_name(), thread.id);
}

std::string describe_origin(World& world, const gc::Path& path) {
  const Step& first = path.steps.front();
  switch (path.origin) {
    case gc::Path::Origin::Handle: return "a GC handle";
    case gc::Path::Origin::Finalization: return "the queue of objects to finalize";
    case gc::Path::Origin::Hold: {
      const auto* held = dynamic_cast<const LoadContext*>(first.annex);
      return held != nullptr && held->is_kept_for_good() ? "a context that is not collectible"
                                                         : "its owner, who has not asked to unload it";
    }
    case gc::Path::Origin::Mutator: break;
  }
  std::optional<std::string> found = describe_static(world.default_context().roots(), first.slot);
  world.suspension->for_each_thread([&](Thread& thread) {
    if (!found) found = describe_thread_root(thread, first);
  });
  return found.value_or("a root of the runtime");
}

// How `from` leads to `slot`.
std::string describe_link(const Step& from, const void* slot) {
  if (const auto* context = dynamic_cast<const LoadContext*>(from.annex))
    return describe_static(context->roots(), slot).value_or(slot == nullptr ? "a dependency" : "a dependent handle");
  if (from.annex != nullptr) return "a dependent handle";
  auto* object = static_cast<Object*>(from.address);
  Type* type = object->type;
  const size_t offset = static_cast<const char*>(slot) - static_cast<const char*>(from.address);
  if (offset == 0) return "its type";
  if (type->is_array()) {
    const size_t index = (offset - (type->base_size - gc::header_size)) / type->component_size();
    if (index < static_cast<Array*>(object)->length) return fmt::format("element {}", index);
  } else if (offset < type->base_size - gc::header_size) {
    Field* nearest = nullptr;
    for (Type* level = type; level != nullptr; level = level->parent()) {
      for (Field* field : level->instance_fields()) {
        if (Object::data_offset + field->offset() > offset) continue;
        if (nearest == nullptr || field->offset() > nearest->offset()) nearest = field;
      }
    }
    if (nearest != nullptr) return fmt::format("field {}", nearest->name());
  }
  return "a dependent handle";
}

std::string describe_path(World& world, const gc::Path& path) {
  std::string text = describe_origin(world, path);
  const Step* previous = nullptr;
  for (const Step& step : path.steps) {
    const auto* context = dynamic_cast<const LoadContext*>(step.annex);
    text += " -> ";
    if (previous != nullptr) text += describe_link(*previous, step.slot) + (context != nullptr ? ", in " : ": ");
    if (context != nullptr) text += name_of(*context);
    if (context == nullptr)
      text += step.annex != nullptr ? "string" : static_cast<Object*>(step.address)->type->display_name();
    previous = &step;
  }
  return text;
}

}  // namespace

std::optional<std::string> describe_holder(LoadContext& context) {
  World& world = context.world();
  std::optional<std::string> description;
  world.heap->explain(context, [&](const gc::Path& path) {
    if (!path.steps.empty()) description = describe_path(world, path);
  });
  return description;
}

}  // namespace hunch::vm
