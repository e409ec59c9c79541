#include "runtime/events/sampler.h"

#include <pthread.h>

#include <algorithm>
#include <optional>
#include <unordered_map>

#include "base/os_signal_claim.h"
#include "runtime/events/frame_table.h"
#include "vm/frames/loose_walk.h"
#include "vm/loader/managed_code_ban.h"
#include "vm/loader/world.h"
#include "vm/managed_threads/thread_registry.h"
#include "vm/threads/thread_details.h"
#include "vm/unloading/unloader.h"

namespace hunch::runtime {
namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::nanoseconds;

// A thread that has not been given a processor by then is left out of a patient round.
constexpr std::chrono::milliseconds longest_wait_for_answers{500};

struct Stack {
  size_t depth;
  std::array<uintptr_t, FrameTable::deepest_stack> addresses;

  bool add(uintptr_t address) {
    addresses[depth++] = address;
    return depth < addresses.size();
  }
};

// A request that one thread should take its own stack.
struct Question {
  std::atomic<const vm::Thread*> asked;  // Null once that thread or the sampler has taken it.
  std::atomic<bool> is_answered;
  uint32_t thread_id;
  Stack stack;
};

// A signal may arrive long after its sampler has gone, so what its handler reads belongs to the process.
constinit std::mutex questions_mutex;  // For a whole round, in case the process has two runtimes.
constinit std::array<Question, 128> questions{};
constinit std::atomic<size_t> question_count = 0;

bool answer(const siginfo_t& info, void* context, bool /*is_last_handler*/) {
  if (info.si_code != SI_QUEUE || info.si_value.sival_ptr != &questions) return false;
  const vm::Thread* self = vm::Thread::current_or_null();
  if (self == nullptr) return true;
  for (Question& question : std::span(questions).first(question_count)) {
    if (const vm::Thread* asked = self; !question.asked.compare_exchange_strong(asked, nullptr)) continue;
    vm::walk_from_context(*self, context, vm::Reach::OwnStack,
                          [&](const vm::Code&, uintptr_t address) { return question.stack.add(address); });
    question.is_answered = true;
  }
  return true;
}

nanoseconds processor_time_of(const vm::Thread& thread) {
  clockid_t clock{};
  timespec time{};
  if (pthread_getcpuclockid(thread.details().native_thread, &clock) == 0) clock_gettime(clock, &time);
  return std::chrono::seconds(time.tv_sec) + nanoseconds(time.tv_nsec);
}

// One stack of each thread. The code on them is not freed while this lives.
class Round {
 public:
  using ProcessorTimes = std::unordered_map<uint32_t, nanoseconds>;

  // `times` is null, or else is brought up to date.
  Round(vm::World& world, ProcessorTimes* times) : postponement_(*world.unloader) {
    ProcessorTimes now;
    world.suspension->for_each_running_thread([&](const vm::Thread& thread) {
      if (thread.stack.entry == nullptr) return;
      bool is_busy = false;
      if (times != nullptr) {
        const nanoseconds time = now[thread.details().native_id] = processor_time_of(thread);
        const auto before = times->find(thread.details().native_id);
        is_busy = before != times->end() && time - before->second >= nanoseconds(Sampler::period) / 2;
      }
      if (thread.is_in_managed_mode() || !read_from_outside(thread, is_busy)) ask(thread);
    });
    if (times != nullptr) *times = std::move(now);
  }

  Round(const Round&) = delete;
  Round& operator=(const Round&) = delete;
  ~Round() {
    withdraw_questions();
    question_count = 0;
  }

  bool has_all_answers() const { return std::ranges::all_of(asked(), &Question::is_answered); }

  void report(FunctionRef<void(const Sampler::Sample&)> take) {
    withdraw_questions();
    for (const Question& question : asked()) {
      if (question.stack.depth != 0)
        take({question.thread_id, true, true, std::span(question.stack.addresses).first(question.stack.depth)});
    }
    for (const Outside& read : outside_) take({read.thread_id, false, read.is_busy, read.addresses});
  }

 private:
  struct Outside {
    uint32_t thread_id;
    bool is_busy;
    std::vector<uintptr_t> addresses;
  };

  static std::span<Question> asked() { return std::span(questions).first(question_count); }

  static void ask(const vm::Thread& thread) {
    if (question_count == questions.size()) return;
    Question& question = questions[question_count];
    question.is_answered = false;
    question.thread_id = thread.details().native_id;
    question.stack.depth = 0;
    question.asked = &thread;
    question_count++;
    pthread_sigqueue(thread.details().native_thread, SIGPROF, {.sival_ptr = &questions});
  }

  static void withdraw_questions() {
    for (Question& question : asked()) {
      if (question.asked.exchange(nullptr) != nullptr) question.is_answered = true;
      while (!question.is_answered) std::this_thread::yield();
    }
  }

  // Returns false if the thread has gone back to managed code.
  bool read_from_outside(const vm::Thread& thread, bool is_busy) {
    Stack stack;
    stack.depth = 0;
    const vm::ExitFrame before = thread.stack.exit;
    std::atomic_thread_fence(std::memory_order_acquire);
    vm::walk_from_exit(thread, vm::Reach::OwnStack,
                       [&](const vm::Code&, uintptr_t address) { return stack.add(address); });
    std::atomic_thread_fence(std::memory_order_acquire);
    if (thread.is_in_managed_mode()) return false;
    const vm::ExitFrame& after = thread.stack.exit;
    if (stack.depth != 0 && after.frame_pointer == before.frame_pointer &&
        after.return_address == before.return_address) {
      const auto first = stack.addresses.begin();
      outside_.push_back({static_cast<uint32_t>(thread.details().native_id), is_busy, {first, first + stack.depth}});
    }
    return true;
  }

  const std::lock_guard<std::mutex> lock_{questions_mutex};
  const vm::Unloader::Postponement postponement_;
  std::vector<Outside> outside_;
};

}  // namespace

void Sampler::run() {
  world_.threads->attach_own();
  const vm::ManagedCodeBan ban;
  Round::ProcessorTimes times;
  Clock::time_point next = Clock::now();
  for (std::unique_lock lock(mutex_); !sinks_.empty();) {
    const uint64_t patient_rounds = patient_rounds_wanted_;
    const bool is_patient = patient_rounds != patient_rounds_done_;
    const bool asks_who_is_busy = std::ranges::any_of(sinks_, &Sink::asks_who_is_busy);
    lock.unlock();
    next = std::max(next + period, Clock::now() + std::chrono::microseconds(period) / 2);
    try {
      Round round(world_, asks_who_is_busy ? &times : nullptr);
      std::this_thread::sleep_until(next);
      while (is_patient && !round.has_all_answers() && Clock::now() < next + longest_wait_for_answers)
        std::this_thread::sleep_for(period);
      const std::lock_guard keeps_the_sinks(mutex_);
      round.report([&](const Sample& sample) {
        for (auto sink = sinks_.begin(); sink != sinks_.end(); ++sink) {
          if (std::find(sinks_.begin(), sink, *sink) == sink) (*sink)->take(sample);
        }
      });
    } catch (...) {
      std::this_thread::sleep_until(next);  // For lack of memory. The next round may have some.
    }
    lock.lock();
    patient_rounds_done_ = patient_rounds;
    if (is_patient) changed_.notify_all();
  }
  world_.threads->detach();
}

void Sampler::wait_for_patient_round(std::unique_lock<std::mutex>& lock) {
  const uint64_t round = ++patient_rounds_wanted_;
  changed_.wait(lock, [&] { return patient_rounds_done_ == round; });
}

void Sampler::add(Sink& sink) {
  // Never given up: its default would end the process if one of ours were still on its way.
  [[maybe_unused]] static const auto* const claim = new os::SignalClaim(SIGPROF, answer, SA_RESTART);
  const std::lock_guard control(control_mutex_);
  if (is_stopped_) return;
  std::unique_lock lock(mutex_);
  sinks_.reserve(sinks_.size() + 1);
  if (sinks_.empty()) thread_ = std::thread([this] { run(); });
  sinks_.push_back(&sink);
  wait_for_patient_round(lock);
}

void Sampler::remove(Sink& sink) {
  const std::lock_guard control(control_mutex_);
  std::unique_lock lock(mutex_);
  const auto place = std::ranges::find(sinks_, &sink);
  if (place == sinks_.end()) return;
  wait_for_patient_round(lock);
  sinks_.erase(place);
  if (!sinks_.empty()) return;
  lock.unlock();
  thread_.join();
}

void Sampler::stop() {
  const std::lock_guard control(control_mutex_);
  is_stopped_ = true;
  {
    const std::lock_guard lock(mutex_);
    sinks_.clear();
  }
  if (thread_.joinable()) thread_.join();
}

}  // namespace hunch::runtime
