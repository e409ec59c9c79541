#pragma once

#include <cstddef>
#include <cstdint>

namespace hunch::vm {

// Memory that is mapped twice, once to write and once to run. Offsets and sizes are whole pages.
class CodeViews {
 public:
  // Fails with OutOfMemory.
  explicit CodeViews(size_t size_in_bytes);
  CodeViews(const CodeViews&) = delete;
  CodeViews& operator=(const CodeViews&) = delete;
  ~CodeViews();

  uint8_t* writable() const { return writable_; }
  uint8_t* executable() const { return executable_; }

  // The rest of the memory is left out of a core dump, which would otherwise hold all of it, twice.
  void include_in_dumps(size_t offset, size_t size_in_bytes) const;

  // A page counts as resident once for each view, so the writable one lets go of those that are finished.
  void finish_writing(size_t offset, size_t size_in_bytes) const;

  // Turns finished pages into huge ones. A large program's hot code lies on far more pages than a processor can map.
  void join_pages(size_t offset, size_t size_in_bytes) const;

  // Has an emulator forget what it has translated of the page that holds this byte. Threads may be running there.
  void show_change_to_emulator(size_t offset) const;

  // Gives the pages back to the system.
  void release(size_t offset, size_t size_in_bytes) const;

 private:
  void unmap() const;

  size_t size_;
  int file_ = -1;  // Only under an emulator.
  uint8_t* writable_ = nullptr;
  uint8_t* executable_ = nullptr;
};

}  // namespace hunch::vm
