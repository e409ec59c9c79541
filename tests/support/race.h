#pragma once

#include <atomic>
#include <cstdlib>
#include <string>
#include <thread>
#include <vector>

namespace hunch::testing {

constexpr int racer_count = 4;

// RACE_ROUNDS, or `usual` if that is not set.
inline int race_rounds(int usual) {
  const char* setting = std::getenv("RACE_ROUNDS");
  return setting != nullptr ? std::stoi(setting) : usual;
}

// Calls `run` with its number on each of several threads, which start as nearly together as they can.
template <typename Run>
void race(const Run& run) {
  std::atomic<int> waiting = racer_count;
  std::vector<std::jthread> threads;
  threads.reserve(racer_count);
  for (int number = 0; number < racer_count; number++) {
    threads.emplace_back([&, number] {
      for (waiting--; waiting != 0;) std::this_thread::yield();
      run(number);
    });
  }
}

}  // namespace hunch::testing
