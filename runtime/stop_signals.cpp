#include "runtime/stop_signals.h"

#include <semaphore.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <thread>

namespace hunch::runtime {
namespace {

sem_t arrived;
std::atomic<int> arrived_signal;

void note_signal(int number) {
  arrived_signal = number;
  sem_post(&arrived);
}

void await_signal(void (*last_words)()) {
  while (sem_wait(&arrived) != 0) continue;
  last_words();
  std::signal(arrived_signal, SIG_DFL);
  kill(getpid(), arrived_signal);
}

}  // namespace

// The class library replaces these handlers. If the program does not cancel a signal, it puts ours back and raises the
// signal again.
void before_stop_signal(void (*last_words)()) {
  sem_init(&arrived, 0, 0);
  std::thread(await_signal, last_words).detach();
  for (const int number : {SIGINT, SIGTERM}) {
    struct sigaction action = {};
    if (sigaction(number, nullptr, &action) != 0 || action.sa_handler != SIG_DFL) continue;
    action.sa_handler = note_signal;
    action.sa_flags = SA_RESTART | SA_ONSTACK | SA_RESETHAND;  // A second signal does not wait.
    sigaction(number, &action, nullptr);
  }
}

}  // namespace hunch::runtime
