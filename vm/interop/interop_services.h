#pragma once

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "vm/interop/delegate_thunks.h"
#include "vm/interop/native_library.h"
#include "vm/interop/trail_bytes.h"

namespace hunch::vm {

// A world's dealings with native code.
struct InteropServices {
  InteropServices(World& world, std::vector<std::string> search_directories)
      : libraries(std::move(search_directories)), thunks(world), trail_bytes(world) {}

  NativeLibraries libraries;
  DelegateThunks thunks;
  TrailBytes trail_bytes;

  // Finds the library of a P/Invoke, with the program's resolvers. The thread is in managed mode.
  void* (*load_library_of)(Method* pinvoke) = nullptr;

  // The root of each ICustomMarshaler, by the [MarshalAs] blob and by its class or an assembly that names it.
  std::mutex marshalers_mutex;
  std::map<std::pair<const void*, std::string>, Object**> custom_marshalers;
};

}  // namespace hunch::vm
