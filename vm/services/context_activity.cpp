#include "vm/services/context_activity.h"

#include <fmt/core.h>

#include <vector>

#include "vm/execution/abort.h"
#include "vm/execution/invoke.h"
#include "vm/execution/stopped_code.h"
#include "vm/frames/frame_walker.h"
#include "vm/loader/load_context.h"
#include "vm/loader/module.h"
#include "vm/loader/world.h"
#include "vm/managed_threads/managed_thread.h"
#include "vm/managed_threads/thread_registry.h"
#include "vm/objects/object_walk.h"
#include "vm/objects/root.h"
#include "vm/objects/thread_statics.h"
#include "vm/services/containment.h"
#include "vm/threads/thread_details.h"
#include "vm/types/field.h"
#include "vm/types/method.h"
#include "vm/types/type.h"
#include "vm/unloading/unloader.h"
#include "vm/unloading/work_owner.h"

namespace hunch::vm {
namespace {

using Clock = std::chrono::steady_clock;

// An abort ends any wait at once, even a short one for a lock of the class library's, in the middle of its work. So
// threads first get this long to come back to the script's own code, where the bar stops them cleanly.
constexpr std::chrono::milliseconds grace{10};

class StoppedWorld {
 public:
  explicit StoppedWorld(World& world) : suspension_(*world.suspension) { suspension_.stop_others(); }
  StoppedWorld(const StoppedWorld&) = delete;
  StoppedWorld& operator=(const StoppedWorld&) = delete;
  ~StoppedWorld() { suspension_.resume_others(); }

 private:
  Suspension& suspension_;
};

class Bar {
 public:
  explicit Bar(const LoadContext& context) : threads_(*context.world().threads) {
    threads_.bar_from_started_threads(&context);
  }
  Bar(const Bar&) = delete;
  Bar& operator=(const Bar&) = delete;
  ~Bar() { threads_.bar_from_started_threads(nullptr); }

 private:
  ThreadRegistry& threads_;
};

bool is_threading_class(Type* type, std::string_view name) {
  while (type->enclosing_type() != nullptr) type = type->enclosing_type();
  return type->is_named("System.Threading", name);
}

// The queues differ between versions of CoreLib, but always hang off these classes' statics.
void add_statics_of(World& world, std::string_view name, std::vector<Object*>& objects) {
  world.default_context().roots().for_each_reference([&](Object** slot, const StaticRoot& root) {
    if (*slot == nullptr || root.field == nullptr || !root.field->owner()->module()->is_core_library()) return;
    if (is_threading_class(root.field->owner(), name)) objects.push_back(*slot);
  });
}

std::vector<Object*> find_timers_of(const LoadContext& context) {
  std::vector<Object*> queues;
  std::vector<Object*> timers;
  add_statics_of(context.world(), "TimerQueue", queues);
  walk_objects(queues, [&](Object* object, uint32_t distance) {
    if (object->type->is_named("System.Threading", "TimerQueueTimer")) {
      if (find_owner({&object, 1}) == &context) timers.push_back(object);
      return WalkOn::Inside;
    }
    return distance == 0 || object->type->is_named("System.Threading", "TimerQueue") ? WalkOn::Inside : WalkOn::Past;
  });
  return timers;
}

bool is_worker_between_items(const Thread& thread) {
  bool is_worker = false;
  bool is_in_library = true;
  for_each_frame(thread, [&](const FrameWalker& frame) {
    return is_in_library = frame.for_each_activation([&](const LogicalFrame& activation) {
      if (!is_in_class_library(activation.method)) return false;
      is_worker = is_worker || is_threading_class(activation.method->owner(), "ThreadPoolWorkQueue");
      return true;
    });
  });
  return is_worker && is_in_library;
}

// Work on its way to the host's main thread may be nowhere but in handles, so whose it is cannot be told.
bool is_posting(const Thread& thread) {
  bool is_found = false;
  for_each_frame(thread, [&](const FrameWalker& frame) {
    frame.for_each_activation([&](const LogicalFrame& newest) {
      is_found = newest.method->name() == "Post" && newest.method->is_internal_call() && newest.method->is_virtual();
      return false;
    });
    return false;
  });
  return is_found;
}

// An item that has left the queue is only on its worker's stack: as an object, or as a method that is being compiled.
bool has_work_in_hand(Thread& thread, const LoadContext& context) {
  if (!is_worker_between_items(thread)) return false;
  gc::RootVisitor visitor(1, UINTPTR_MAX);
  visitor.traces_annexes = true;
  visit_thread_roots(thread, visitor);
  for (const uintptr_t address : visitor.outside) {
    if (context.world().unloader->context_at(reinterpret_cast<void*>(address)) == &context) return true;
  }
  std::vector<Object*> objects;
  for (const gc::RootVisitor::Root& root : visitor.references) {
    if (thread.details().statics->field_at(root.slot) == nullptr)
      objects.push_back(reinterpret_cast<Object*>(root.value));
  }
  return involves(objects, context);
}

// One look at the stopped world, so that work cannot slip from a place not yet seen to one seen already.
struct Survey {
  Survey(const LoadContext& context, FunctionRef<void(Thread&)> meet_runner) {
    World& world = context.world();
    const StoppedWorld stopped(world);
    world.suspension->for_each_thread([&](Thread& thread) {
      if (!thread.details().is_started) return;
      Method* method = find_running_script(thread, context);
      if (method == nullptr) {
        has_queued_work = has_queued_work || has_work_in_hand(thread, context);
        has_post_under_way = has_post_under_way || is_posting(thread);
        return;
      }
      running = method;
      runner_id = thread.id;
      meet_runner(thread);
    });
    has_thread = world.threads->roster().has_thread_of(context);
    timers = find_timers_of(context);
    if (running != nullptr || has_queued_work) return;
    std::vector<Object*> pool;
    add_statics_of(world, "ThreadPool", pool);
    add_statics_of(world, "ThreadPoolWorkQueue", pool);
    has_queued_work = involves(pool, context);
  }

  std::optional<std::string> describe() const {
    if (running != nullptr) return fmt::format("thread {} is in {}", runner_id, running->display_name());
    if (has_thread) return "a thread of its own has not ended";
    if (has_queued_work) return "it has work in the thread pool's queue";
    if (!timers.empty()) return "it has a timer";
    return std::nullopt;
  }

  Method* running = nullptr;
  uint32_t runner_id = 0;
  bool has_thread = false;
  bool has_queued_work = false;
  bool has_post_under_way = false;
  std::vector<Object*> timers;  // Not rooted.
};

void close_timers(std::span<Object*> timers) {
  const RootedReferences rooted(timers);
  for (Object* const& timer : timers) {
    Method* dispose = timer->type->find_method("Dispose", 0);
    call(dispose, timer);
  }
}

}  // namespace

std::optional<std::string> describe_activity(LoadContext& context) {
  return Survey(context, [](Thread&) {}).describe();
}

std::optional<std::string> stop_activity(LoadContext& context, Clock::time_point end) {
  const Bar bar(context);
  const Clock::time_point end_of_grace = std::min(end, Clock::now() + grace);
  for (bool is_first = true;; is_first = false) {
    const Clock::time_point now = Clock::now();
    Survey survey(context, [&](Thread& thread) {
      if (now < end_of_grace) return;
      request_stop(thread, context);
      thread.details().identity->notice_abort();
    });
    if (survey.running != nullptr) context.world().containment->notice_aborts();
    close_timers(survey.timers);
    std::optional<std::string> activity = survey.describe();
    if (!activity && survey.has_post_under_way) activity = "a continuation is on its way to the main thread";
    // The first look sees what it then ends.
    if (!activity || (!is_first && now >= end)) return activity;
    ManagedThread::current().sleep(Deadline::after_milliseconds(1));
  }
}

}  // namespace hunch::vm
