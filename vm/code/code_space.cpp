#include "vm/code/code_space.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <tuple>

#include "base/bits.h"
#include "base/os_code.h"
#include "base/os_memory.h"
#include "vm/failure.h"
#include "vm/loader/load_context.h"

namespace hunch::vm {
namespace {

[[noreturn]] void fail_to_map() {
  fail(FailureKind::OutOfMemory, std::string("cannot map memory for machine code: ") + std::strerror(errno));
}

[[noreturn]] void fail_for_room() { fail(FailureKind::OutOfMemory, "There is no room for more machine code."); }

uint8_t* map_view(int file, size_t size_in_bytes) {
  const int flags = MAP_SHARED | MAP_NORESERVE | (file < 0 ? MAP_ANONYMOUS : 0);
  void* view = mmap(nullptr, size_in_bytes, PROT_READ | PROT_WRITE, flags, file, 0);
  if (view == MAP_FAILED) fail_to_map();
  return static_cast<uint8_t*>(view);
}

// perf takes names from a map file only for anonymous memory. Emulators cannot map that twice, so they get a file.
std::pair<uint8_t*, uint8_t*> map_twice(size_t size_in_bytes) {
  uint8_t* first = map_view(-1, size_in_bytes);
  void* second = mremap(first, 0, size_in_bytes, MREMAP_MAYMOVE);
  if (second != MAP_FAILED) return {first, static_cast<uint8_t*>(second)};
  os::unmap(first, size_in_bytes);

  const int file = memfd_create("hunch-code", MFD_CLOEXEC);
  if (file < 0 || ftruncate(file, static_cast<off_t>(size_in_bytes)) != 0) fail_to_map();
  const std::pair views{map_view(file, size_in_bytes), map_view(file, size_in_bytes)};
  close(file);
  return views;
}

}  // namespace

const Site* Code::find_site(uintptr_t address) const {
  const uintptr_t offset = address - reinterpret_cast<uintptr_t>(start);
  const auto found = std::ranges::lower_bound(sites, offset, {}, &Site::code_offset);
  return found != sites.end() && found->code_offset == offset ? &*found : nullptr;
}

CodeSpace::CodeSpace() : bodies_(static_cast<Body*>(os::map(index_size))) {
  std::tie(writable_, executable_) = map_twice(mapped_size);
  if (!bodies_ || mprotect(executable_, mapped_size, PROT_READ | PROT_EXEC) != 0) fail_to_map();
  reusable_ = std::make_unique<ReusableCode>(writable_ + capacity, executable_ + capacity);
}

CodeSpace::~CodeSpace() {
  os::unmap(writable_, mapped_size);
  os::unmap(executable_, mapped_size);
  os::unmap(bodies_, index_size);
}

size_t CodeSpace::append(size_t size_in_bytes, size_t alignment, Code* code) {
  const size_t offset = align_up(used_.load(), std::max(alignment, least_alignment));
  if (offset + size_in_bytes > capacity) fail_for_room();
  // A page counts as resident once for each view, so the writable one lets go of those that are full.
  constexpr size_t step = 256 << 10;
  if (offset / step != (offset + size_in_bytes) / step) os::discard(writable_, offset / step * step);
  constexpr size_t batch = 32 << 10;
  const size_t populated = align_up(used_.load(), batch);
  used_ = offset + size_in_bytes;
  // With a batch in place, the executable view too maps all of it at its first fault.
  if (used_ > populated) os::populate(writable_ + populated, align_up(used_.load(), batch) - populated);
  if (code) {
    code->start = executable_ + offset;
    bodies_[body_count_] = {reinterpret_cast<uintptr_t>(executable_ + offset), code};
    body_count_.fetch_add(1, std::memory_order_release);
  }
  return offset;
}

size_t CodeSpace::lend(size_t size_in_bytes, Code* code, LoadContext& owner) {
  const size_t offset = reusable_->allocate(size_in_bytes, code);
  if (offset == ReusableCode::capacity) fail_for_room();
  owner.on_unload([this, offset, size_in_bytes] {
    const std::lock_guard lock(mutex_);
    reusable_->free(offset, size_in_bytes);
  });
  return capacity + offset;
}

const uint8_t* CodeSpace::add(std::span<const uint8_t> bytes, size_t alignment, Code* code, LoadContext* owner) {
  if (code) code->size_in_bytes = bytes.size();
  const std::lock_guard lock(mutex_);
  const size_t offset =
      owner && owner->is_collectible() ? lend(bytes.size(), code, *owner) : append(bytes.size(), alignment, code);
  uint8_t* start = executable_ + offset;
  std::memcpy(writable_ + offset, bytes.data(), bytes.size());
  os::publish_code({start, bytes.size()});
  return start;
}

const Code* CodeSpace::find(uintptr_t address) const {
  const uintptr_t reusable_offset = address - reinterpret_cast<uintptr_t>(executable_ + capacity);
  if (reusable_offset < ReusableCode::capacity) return reusable_->find(reusable_offset);
  const std::span bodies(bodies_, body_count_.load(std::memory_order_acquire));
  const auto after = std::ranges::upper_bound(bodies, address, {}, &Body::start);
  if (after == bodies.begin()) return nullptr;
  const Body& body = after[-1];
  return address - body.start < body.code->size_in_bytes ? body.code : nullptr;
}

}  // namespace hunch::vm
