#include "vm/managed_threads/managed_thread.h"

#include <fmt/core.h>
#include <pthread.h>

#include <cstring>
#include <thread>
#include <utility>

#include "base/os_limits.h"
#include "base/os_memory.h"
#include "base/os_stack.h"
#include "gc/heap.h"
#include "vm/exceptions/exceptions.h"
#include "vm/exceptions/guarded.h"
#include "vm/execution/abort.h"
#include "vm/execution/invoke.h"
#include "vm/loader/debugger.h"
#include "vm/loader/library_version.h"
#include "vm/loader/world.h"
#include "vm/managed_threads/thread_registry.h"
#include "vm/managed_threads/wait_notice.h"
#include "vm/managed_threads/waitable.h"
#include "vm/objects/allocation.h"
#include "vm/objects/fields.h"
#include "vm/program_settings.h"
#include "vm/threads/signal_stack.h"
#include "vm/threads/thread_details.h"
#include "vm/unloading/work_owner.h"

namespace hunch::vm {
namespace {

constexpr uint32_t main_thread_id = 1;
constexpr size_t longest_native_name = 15;

// The bits of System.Threading.ThreadState.
constexpr int32_t state_background = 4;
constexpr int32_t state_unstarted = 8;
constexpr int32_t state_stopped = 16;
constexpr int32_t state_waiting = 32;

size_t native_stack_size(size_t requested) { return os::stack_headroom_factor * requested + (size_t{512} << 10); }

// .NET follows ulimit -s. Under ulimit -v or -d a stack costs all of its size, and few programs fill the usual one.
size_t default_stack_size() {
  constexpr size_t usual_size = size_t{8} << 20;
  const size_t size = std::max(os::stack_limit().value_or(0), usual_size);
  return size == usual_size && os::mapping_limit() != SIZE_MAX ? size : native_stack_size(size);
}

// A frame of C++ does not probe its pages, and could step over the usual single one.
constexpr size_t guard_size = 64 << 10;

ManagedThread*& record_field(Object* thread_object) {
  return field<ManagedThread*>(thread_object, "_DONT_USE_InternalThread");
}

}  // namespace

ManagedThread::ManagedThread(World& world)
    : world_(world), id_(world.threads->roster().take_id()), exit_event_(Waitable::event(Reset::Manual, false)) {}

ManagedThread& ManagedThread::current() { return *Thread::current().details().identity; }

ManagedThread& ManagedThread::of(Object* thread_object) {
  ManagedThread* record = record_field(thread_object);
  if (record == nullptr) fail(FailureKind::ThreadState, "The thread has been finalized.");
  return *record;
}

void ManagedThread::bind(Object* thread_object) {
  const std::lock_guard lock(mutex_);
  const gc::HandleKind kind = phase_ == Phase::Running ? gc::HandleKind::Strong : gc::HandleKind::WeakTracking;
  object_ = world_.heap->new_handle(kind, thread_object);
  world_.threads->roster().keep(shared_from_this());
  record_field(thread_object) = this;
  field<uint32_t>(thread_object, "_managedThreadId") = id_;
  field<int32_t>(thread_object, "_priority") = initial_priority;
}

void ManagedThread::unbind(Object* thread_object) {
  ManagedThread* record = std::exchange(record_field(thread_object), nullptr);
  if (record == nullptr) return;  // Its constructor threw.
  if (record->object_ != nullptr) record->world_.heap->free_handle(record->object_);
  record->world_.threads->roster().return_id(record->id_);
  record->world_.threads->roster().drop(record->shared_from_this());
}

Object* ManagedThread::object() {
  if (object_ == nullptr) bind(new_object(world_.core_type(CoreType::Thread)));
  return static_cast<Object*>(object_->target);
}

void ManagedThread::change(Phase phase, bool is_background) {
  const bool was_foreground = phase_ == Phase::Running && !is_background_;
  const bool is_foreground = phase == Phase::Running && !is_background;
  phase_ = phase;
  is_background_ = is_background;
  if (is_foreground != was_foreground) world_.threads->roster().count_foreground_threads(is_foreground ? 1 : -1);
}

int32_t ManagedThread::state() const {
  const std::lock_guard lock(mutex_);
  if (phase_ == Phase::Ended) return state_stopped;
  return (is_background_ ? state_background : 0) | (phase_ == Phase::Unstarted ? state_unstarted : 0) |
         (is_waiting_ ? state_waiting : 0);
}

bool ManagedThread::has_ended() const { return state() == state_stopped; }

bool ManagedThread::is_background() const {
  const std::lock_guard lock(mutex_);
  return is_background_;
}

void ManagedThread::set_background(bool is_background) {
  const std::lock_guard lock(mutex_);
  change(phase_, is_background);
}

bool ManagedThread::is_waiting() const { return (state() & state_waiting) != 0; }

std::string ManagedThread::name() const {
  const std::lock_guard lock(mutex_);
  return name_;
}

void ManagedThread::set_name(std::string name) {
  const std::lock_guard lock(mutex_);
  name_ = std::move(name);
  apply_name();
}

void ManagedThread::apply_name() const {
  // The main thread's name is the process's.
  if (!has_native_thread_ || id_ == main_thread_id || name_.empty()) return;
  pthread_setname_np(native_thread_, name_.substr(0, longest_native_name).c_str());
}

void ManagedThread::adopt_calling_thread() {
  const std::lock_guard lock(mutex_);
  native_thread_ = pthread_self();
  has_native_thread_ = true;
  change(Phase::Running, id_ != main_thread_id);
}

void ManagedThread::start(size_t stack_size_in_bytes, std::string name) {
  // To throw would keep a handle open: a socket queues the cancellation of its operations before it closes.
  if (abort_reason() == AbortReason::Shutdown) return;
  const std::lock_guard lock(mutex_);
  if (phase_ != Phase::Unstarted) fail(FailureKind::ThreadState, "Thread is running or terminated; it cannot restart.");

  Object* const started[] = {object()};
  if (world_.containment != nullptr) owner_ = find_owner(started);
  if (owner_ != nullptr) throw_if_barred(*owner_);  // Each of a script's threads may do nothing but start the next.
  world_.threads->roster().add_thread_of(owner_);

  if (stack_size_in_bytes == 0) stack_size_in_bytes = world_.settings->default_stack_in_bytes;
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
  pthread_attr_setguardsize(&attributes, guard_size);
  pthread_attr_setstacksize(&attributes,
                            stack_size_in_bytes != 0 ? native_stack_size(stack_size_in_bytes) : default_stack_size());
  const int error = pthread_create(&native_thread_, &attributes, run, this);
  pthread_attr_destroy(&attributes);
  if (error != 0) {
    world_.threads->roster().remove_thread_of(owner_);
    fail(FailureKind::OutOfMemory, fmt::format("Failed to create a thread: {}.", std::strerror(error)));
  }

  // No collection can have run since: this thread is in managed mode.
  object_->kind = gc::HandleKind::Strong;
  world_.threads->roster().count_own_threads(1);
  has_native_thread_ = true;
  name_ = std::move(name);
  apply_name();
  change(Phase::Running, is_background_);
}

void* ManagedThread::run(void* identity) {
  auto& self = *static_cast<ManagedThread*>(identity);
  {
    const std::lock_guard wait_for_start_to_return(self.mutex_);
  }
  ThreadRegistry& registry = *self.world_.threads;
  const LoadContext* const owner = self.owner_;
  unblock_runtime_signals();
  registry.attach_own(self.shared_from_this()).enter_managed_mode();
  try {
    Method* start_callback = self.world_.core_type(CoreType::Thread)->find_method("StartCallback");
    Root<> object(self.object());
    treat_next_call_as_outermost();
    if (dialect_of(self.world_).has_unmanaged_entry_points) {
      call(start_callback, object.address());
    } else {
      call(start_callback, object.get());
    }
  } catch (...) {
    set_pending_from_caught_exception();
    give_up_on_pending_exception();
  }
  registry.detach();
  registry.roster().remove_thread_of(owner);
  registry.roster().count_own_threads(-1);
  return nullptr;
}

void ManagedThread::let_go_of_object() {
  // An id outlives its thread only while an object shows it.
  if (object_ == nullptr) return world_.threads->roster().return_id(id_);
  field<bool>(object(), "_isDead") = true;
  world_.heap->free_handle(std::exchange(object_, nullptr));
}

void ManagedThread::announce_exit() {
  abandon_mutexes(*this);
  {
    const std::lock_guard lock(mutex_);
    has_native_thread_ = false;
    change(Phase::Ended, is_background_);
  }
  exit_event_->signal();
}

bool ManagedThread::join(Deadline deadline) {
  const int32_t current_state = state();
  if (current_state & state_unstarted) fail(FailureKind::ThreadState, "Thread has not been started.");
  if (current_state == state_stopped) return true;
  if (wants_notice_of_waits()) return wait_with_notice(exit_event_, deadline);
  return wait_for_exit(deadline, Interruptible::Yes);
}

bool ManagedThread::wait_for_exit(Deadline deadline, Interruptible interruptible) {
  return wait_for_objects({&exit_event_, 1}, {.deadline = deadline, .interruptible = interruptible}).has_value();
}

void ManagedThread::interrupt() {
  const std::lock_guard lock(mutex_);
  is_interrupted_ = true;
  woken_.notify_one();
}

void ManagedThread::notice_abort() {
  const std::lock_guard lock(mutex_);
  woken_.notify_one();
}

void abort_thread(Thread& thread, AbortReason reason) {
  request_abort(thread, reason);
  thread.details().identity->notice_abort();
}

void ManagedThread::throw_if_interrupted() {
  throw_if_aborting();
  if (is_interrupted_ && is_interrupted_.exchange(false)) fail(FailureKind::ThreadInterrupted);
}

void ManagedThread::sleep(Deadline deadline) {
  throw_if_interrupted();
  if (deadline.has_passed()) {
    const NativeScope blocking;
    return std::this_thread::yield();
  }
  const std::atomic<bool> never_set = false;
  if (block(never_set, deadline, Interruptible::Yes) == WaitEnd::Interrupted) throw_if_interrupted();
}

WaitEnd ManagedThread::block(const std::atomic<bool>& signal, Deadline deadline, Interruptible interruptible) {
  const WaitEnd end = wait_for(signal, deadline, interruptible);
  if (Debugger* debugger = world_.debugger) debugger->wait_while_stopped();
  return end;
}

WaitEnd ManagedThread::wait_for(const std::atomic<bool>& signal, Deadline deadline, Interruptible interruptible) {
  const NativeScope blocking;
  std::unique_lock lock(mutex_);
  const auto is_interrupted = [&] {
    return (interruptible == Interruptible::Yes && is_interrupted_) || abort_reason() != AbortReason::None;
  };
  const auto is_over = [&] { return signal || is_interrupted(); };
  is_waiting_ = true;
  if (deadline.time) {
    woken_.wait_until(lock, *deadline.time, is_over);
  } else {
    woken_.wait(lock, is_over);
  }
  is_waiting_ = false;
  if (signal) return WaitEnd::Signalled;
  return is_interrupted() ? WaitEnd::Interrupted : WaitEnd::TimedOut;
}

void ManagedThread::wake(std::atomic<bool>& signal) {
  const std::lock_guard lock(mutex_);
  signal = true;
  woken_.notify_one();
}

}  // namespace hunch::vm
