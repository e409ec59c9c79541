#pragma once

#include <cstdint>
#include <mutex>
#include <string_view>
#include <vector>

namespace hunch::vm {

// libSystem.Native expects one runtime, which lasts as long as the process. A contained world calls some of its
// functions through wrappers that make up for that:
//
// - Its signal thread keeps callbacks for ever. It is given relays, which belong to the process.
// - Its blocking calls cannot be ended. A thread in one is marked, so that Containment may cancel the system call.
// - The event ports of sockets have no SafeHandle. They are freed with this object.
class SystemShim {
 public:
  SystemShim() = default;
  SystemShim(const SystemShim&) = delete;
  SystemShim& operator=(const SystemShim&) = delete;
  ~SystemShim();

  // What managed code should call for the library's export `name`: a wrapper, or `function` itself.
  static const void* wrap(std::string_view name, const void* function);

  // The relays start no more calls into managed code. Some may still be running.
  static void disconnect_callbacks();
  static bool is_calling_back();

 private:
  struct Wrappers;

  std::mutex mutex_;
  std::vector<intptr_t> event_ports_;
  std::vector<void*> event_buffers_;
};

}  // namespace hunch::vm
