#include "vm/code/code_views.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "base/bits.h"
#include "base/check.h"
#include "base/os_memory.h"
#include "vm/failure.h"

namespace hunch::vm {
namespace {

uint8_t* or_null(void* mapping) { return mapping != MAP_FAILED ? static_cast<uint8_t*>(mapping) : nullptr; }

uint8_t* map_view(int file, size_t size_in_bytes) {
  const int flags = MAP_SHARED | MAP_NORESERVE | (file < 0 ? MAP_ANONYMOUS : 0);
  return or_null(mmap(nullptr, size_in_bytes, PROT_READ | PROT_WRITE, flags, file, 0));
}

// It starts at a huge page, as its pages must to be joined.
uint8_t* map_again(uint8_t* view, size_t size_in_bytes) {
  const size_t room_size = size_in_bytes + os::huge_page_size;
  uint8_t* room = or_null(mmap(nullptr, room_size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
  if (room == nullptr) return nullptr;
  auto* start = reinterpret_cast<uint8_t*>(align_up(reinterpret_cast<uintptr_t>(room), os::huge_page_size));
  if (mremap(view, 0, size_in_bytes, MREMAP_MAYMOVE | MREMAP_FIXED, start) == MAP_FAILED) {
    os::unmap(room, room_size);
    return nullptr;
  }
  if (start != room) os::unmap(room, start - room);
  os::unmap(start + size_in_bytes, room + room_size - (start + size_in_bytes));
  return start;
}

}  // namespace

// perf takes names from a map file only for anonymous memory. Emulators cannot map that twice, so they get a file.
CodeViews::CodeViews(size_t size_in_bytes) : size_(size_in_bytes), writable_(map_view(-1, size_in_bytes)) {
  if (writable_ != nullptr) executable_ = map_again(writable_, size_);
  if (executable_ == nullptr) {
    unmap();
    file_ = memfd_create("hunch-code", MFD_CLOEXEC);
    writable_ = file_ >= 0 && ftruncate(file_, static_cast<off_t>(size_)) == 0 ? map_view(file_, size_) : nullptr;
    if (writable_ != nullptr) executable_ = map_view(file_, size_);
  }
  if (executable_ == nullptr || mprotect(executable_, size_, PROT_READ | PROT_EXEC) != 0) {
    const int error = errno;
    unmap();
    fail(FailureKind::OutOfMemory, std::string("cannot map memory for machine code: ") + std::strerror(error));
  }
  for (uint8_t* view : {writable_, executable_}) madvise(view, size_, MADV_DONTDUMP);
}

CodeViews::~CodeViews() { unmap(); }

void CodeViews::unmap() const {
  for (uint8_t* view : {writable_, executable_}) {
    if (view != nullptr) os::unmap(view, size_);
  }
  if (file_ >= 0) close(file_);
}

// These calls to madvise are hints: if one fails, the pages only stay as they are.
void CodeViews::include_in_dumps(size_t offset, size_t size_in_bytes) const {
  madvise(executable_ + offset, size_in_bytes, MADV_DODUMP);
}

void CodeViews::finish_writing(size_t offset, size_t size_in_bytes) const {
  madvise(writable_ + offset, size_in_bytes, MADV_DONTNEED);
}

void CodeViews::join_pages(size_t offset, size_t size_in_bytes) const {
  os::collapse(executable_ + offset, size_in_bytes);
}

void CodeViews::show_change_to_emulator(size_t offset) const {
  if (file_ < 0) return;
  const auto page_size = static_cast<size_t>(getpagesize());
  const size_t start = offset - offset % page_size;
  HUNCH_CHECK(mmap(executable_ + start, page_size, PROT_READ | PROT_EXEC, MAP_SHARED | MAP_NORESERVE | MAP_FIXED, file_,
                   static_cast<off_t>(start)) != MAP_FAILED);
}

void CodeViews::release(size_t offset, size_t size_in_bytes) const {
  madvise(writable_ + offset, size_in_bytes, MADV_REMOVE);
  // An emulator does not see writes through the other view, but this makes it forget what it has translated. The second
  // call only joins mappings that the first has split, so it needs nothing that can run out.
  if (mprotect(executable_ + offset, size_in_bytes, PROT_NONE) == 0)
    HUNCH_CHECK(mprotect(executable_ + offset, size_in_bytes, PROT_READ | PROT_EXEC) == 0);
}

}  // namespace hunch::vm
