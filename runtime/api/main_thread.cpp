#include "runtime/api/main_thread.h"

#include <algorithm>
#include <utility>

#include "runtime/api/boundary.h"
#include "runtime/api/main_thread_class.h"
#include "vm/dispatch/delegates.h"
#include "vm/exceptions/exceptions.h"
#include "vm/execution/abort.h"
#include "vm/execution/invoke.h"
#include "vm/managed_threads/managed_thread.h"
#include "vm/objects/allocation.h"
#include "vm/objects/fields.h"
#include "vm/unloading/work_owner.h"

namespace hunch::runtime::api {
namespace {

vm::Object* resolve_callback(const Call& call, HunchObject* callback) {
  if (callback == nullptr) vm::throw_exception(vm::create_exception({vm::FailureKind::ArgumentNull, {}, "d"}));
  return call.resolve(callback, "d");
}

void invoke(const vm::Root<>& callback, const vm::Root<>& state) {
  vm::Method* method = vm::delegate_invoke_method(callback->type);
  vm::call(method, callback.get(), state.get());
}

// An abort skips the code in which an async method puts its thread's contexts back.
class SavedContexts {
 public:
  explicit SavedContexts(vm::Object* synchronization) : synchronization_(synchronization) { restore(); }
  SavedContexts(const SavedContexts&) = delete;
  SavedContexts& operator=(const SavedContexts&) = delete;
  ~SavedContexts() { restore(); }

 private:
  void restore() {
    vm::set_field(thread_, "_synchronizationContext", synchronization_);
    vm::set_field(thread_, "_executionContext", execution_);
  }

  const vm::Root<> synchronization_;
  const vm::Root<> thread_{vm::ManagedThread::current().object()};
  const vm::Root<> execution_{vm::field<vm::Object*>(thread_, "_executionContext")};
};

}  // namespace

void MainThread::make_context() {
  {
    const std::lock_guard lock(embedding_.mutex);
    const auto offer = [&](const char* name, const char* signature, auto* body) {
      embedding_.host_functions[name][signature] = {reinterpret_cast<const void*>(body), this};
    };
    offer("Hunch.MainThreadContext::Post", "void(SendOrPostCallback,object)", post);
    offer("Hunch.MainThreadContext::Send", "void(SendOrPostCallback,object)", send);
    offer("Hunch.MainThreadContext::CreateCopy", "SynchronizationContext()", copy);
  }
  vm::Object* context = vm::new_object(define_main_thread_class(embedding_.world));
  context_ = embedding_.handles.add(HandleKind::Object, {context}, gc::HandleKind::Strong);
}

void MainThread::adopt_calling_thread() {
  vm::ManagedThread& caller = vm::ManagedThread::current();
  {
    const std::lock_guard lock(mutex_);
    if (thread_ && thread_.get() != &caller && !thread_->has_ended())
      refuse(HUNCH_BUSY, "thread {} is the main thread already", thread_->id());
    thread_ = caller.shared_from_this();
  }
  if (context_ == 0) make_context();
  vm::Object* thread = caller.object();
  vm::set_field(thread, "_synchronizationContext", object_of(context_));
}

bool MainThread::is_calling_thread() {
  const std::lock_guard lock(mutex_);
  return thread_.get() == &vm::ManagedThread::current();
}

vm::Object* MainThread::object_of(Handle handle) const {
  HandleTable::Entry entry;
  return embedding_.handles.find(handle, entry) ? entry.object : nullptr;
}

void MainThread::add(vm::Object* callback, vm::Object* state, std::shared_ptr<Reply> reply) {
  const Handle kept_callback = embedding_.handles.add(HandleKind::Object, {callback}, gc::HandleKind::Strong);
  const Handle kept_state = embedding_.handles.add(HandleKind::Object, {state}, gc::HandleKind::Strong);
  const std::lock_guard lock(mutex_);
  queue_.push_back({next_number_++, kept_callback, kept_state, std::move(reply)});
}

HunchStatus MainThread::post(MainThread* self, HunchObject*, HunchObject* callback, HunchObject* state) {
  return serve(self->embedding_, [&](Call& call) {
    vm::Object* delegate = resolve_callback(call, callback);
    self->add(delegate, call.resolve_or_null(state, "state"), nullptr);
  });
}

HunchStatus MainThread::send(MainThread* self, HunchObject*, HunchObject* callback, HunchObject* state) {
  return serve(self->embedding_, [&](Call& call) {
    const vm::Root<> delegate(resolve_callback(call, callback));
    const vm::Root<> argument(call.resolve_or_null(state, "state"));
    if (self->is_calling_thread()) return invoke(delegate, argument);
    const auto reply = std::make_shared<Reply>();
    self->add(delegate, argument, reply);
    self->wait_for(*reply);
  });
}

HunchStatus MainThread::copy(MainThread* self, HunchObject* context, HunchObject** out) {
  return serve(self->embedding_, [&](Call& call) { *out = call.new_handle(call.resolve(context, "this")); });
}

void MainThread::wait_for(Reply& reply) {
  {
    const vm::NativeScope blocking;
    std::unique_lock lock(mutex_);
    vm::wait_unless_aborted(replied_, lock, [&] { return reply.is_ready; });
    reply.is_awaited = false;
  }
  vm::Object* exception = object_of(reply.exception);
  embedding_.handles.remove(reply.exception);
  vm::throw_if_aborting();
  if (exception != nullptr) vm::throw_exception(exception);
  if (!reply.has_run) refuse(HUNCH_INTERRUPTED, "The main thread has abandoned the callback.");
}

std::optional<MainThread::Work> MainThread::take_older_than(uint64_t number) {
  const std::lock_guard lock(mutex_);
  if (queue_.empty() || queue_.front().number >= number) return std::nullopt;
  Work work = std::move(queue_.front());
  queue_.pop_front();
  return work;
}

void MainThread::finish(const Work& work, bool has_run, vm::Object* exception) {
  embedding_.handles.remove(work.callback);
  embedding_.handles.remove(work.state);
  if (!work.reply) return;
  const std::lock_guard lock(mutex_);
  if (!work.reply->is_awaited) return;
  work.reply->is_ready = true;
  work.reply->has_run = has_run;
  replied_.notify_all();
  if (exception != nullptr)
    work.reply->exception = embedding_.handles.add(HandleKind::Object, {exception}, gc::HandleKind::Strong);
}

// The exception of a callback that was sent is its sender's.
void MainThread::perform(const Work& work) {
  try {
    const SavedContexts contexts(object_of(context_));
    invoke(vm::Root<>(object_of(work.callback)), vm::Root<>(object_of(work.state)));
  } catch (...) {
    const bool is_for_sender = work.reply && vm::Thread::current().pending_exception != nullptr && !vm::is_aborting();
    finish(work, is_for_sender, is_for_sender ? vm::take_pending_exception() : nullptr);
    if (is_for_sender) return;
    throw;
  }
  finish(work, true, nullptr);
}

size_t MainThread::run(std::chrono::steady_clock::time_point end) {
  if (!is_calling_thread()) refuse_argument("this is not the main thread: see hunch_set_main_thread");
  std::unique_lock lock(mutex_);
  const uint64_t first_of_next_frame = next_number_;
  lock.unlock();
  do {
    vm::throw_if_aborting();
    const std::optional<Work> work = take_older_than(first_of_next_frame);
    if (!work) break;
    perform(*work);
  } while (std::chrono::steady_clock::now() < end);
  lock.lock();
  return queue_.size();
}

void MainThread::drop_work_of(const vm::LoadContext& context) {
  std::unique_lock lock(mutex_);
  std::deque<Work> dropped;
  for (const Work& work : std::exchange(queue_, {})) {
    vm::Object* const parts[] = {object_of(work.callback), object_of(work.state)};
    (vm::find_owner(parts) == &context ? dropped : queue_).push_back(work);
  }
  lock.unlock();
  for (const Work& work : dropped) finish(work, false, nullptr);
}

bool MainThread::has_work_involving(const vm::LoadContext& context) {
  const std::lock_guard lock(mutex_);
  return std::ranges::any_of(queue_, [&](const Work& work) {
    vm::Object* const parts[] = {object_of(work.callback), object_of(work.state)};
    return vm::involves(parts, context);
  });
}

extern "C" {

HunchStatus hunch_set_main_thread(HunchRuntime* runtime) {
  return enter([&](Call& call) {
    call.check(runtime);
    call.embedding.main_thread.adopt_calling_thread();
  });
}

HunchStatus hunch_run_continuations(HunchRuntime* runtime, int64_t microseconds, size_t* waiting) {
  return enter([&](Call& call) {
    call.check(runtime);
    const size_t left = call.embedding.main_thread.run(time_after(microseconds));
    if (waiting != nullptr) *waiting = left;
  });
}

}  // extern "C"
}  // namespace hunch::runtime::api
