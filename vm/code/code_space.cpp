#include "vm/code/code_space.h"

#include <algorithm>
#include <cstring>

#include "base/bits.h"
#include "base/check.h"
#include "base/memory_reserve.h"
#include "base/os_code.h"
#include "base/os_limits.h"
#include "base/os_memory.h"
#include "vm/failure.h"
#include "vm/loader/load_context.h"
#include "vm/tuning.h"

namespace hunch::vm {
namespace {

[[noreturn]] void fail_for_room() { fail(FailureKind::OutOfMemory, "There is no room for more machine code."); }

// A gigabyte, unless `ulimit -v` makes that too large a share of the addresses.
size_t capacity_within_share(size_t share) {
  return align_up(std::min(size_t{1} << 30, os::address_space_limit().value_or(SIZE_MAX) / share), os::huge_page_size);
}

}  // namespace

std::optional<Safepoint> Code::find_safepoint(uintptr_t address) const {
  const uintptr_t offset = address - reinterpret_cast<uintptr_t>(start);
  const size_t index = safepoints.lower_bound(offset);
  if (index == safepoints.size()) return std::nullopt;
  const Safepoint found = safepoints[index];
  return found.code_offset == offset ? std::optional(found) : std::nullopt;
}

// A body is seldom under twice the least alignment.
CodeSpace::CodeSpace()
    : capacity_(capacity_within_share(32)),
      bodies_(capacity_ / (2 * least_alignment) * sizeof(Body)),
      reusable_(views_, capacity_, capacity_within_share(128)),
      views_(capacity_ + reusable_.capacity()) {}

size_t CodeSpace::append(size_t size_in_bytes, size_t alignment, Code* code) {
  const size_t start = used_;
  const size_t offset = align_up(start, std::max(alignment, least_alignment));
  const size_t end = offset + size_in_bytes;
  if (end > capacity_ || !bodies_.commit_first((body_count_ + 1) * sizeof(Body))) fail_for_room();
  if (align_up(end, tuning::code_view_step) != align_up(start, tuning::code_view_step)) {
    views_.finish_writing(0, offset / tuning::code_view_step * tuning::code_view_step);
    views_.include_in_dumps(0, align_up(end, tuning::code_view_step));
  }
  const size_t populated = align_up(start, tuning::code_page_batch);
  if (end > populated) os::populate(views_.writable() + populated, align_up(end, tuning::code_page_batch) - populated);
  used_ = end;
  if (code) {
    code->start = views_.executable() + offset;
    bodies_.as<Body>()[body_count_] = {reinterpret_cast<uintptr_t>(code->start), code};
    body_count_.fetch_add(1, std::memory_order_release);
  }
  return offset;
}

size_t CodeSpace::lend(size_t size_in_bytes, Code* code, LoadContext& owner) {
  const MemoryReserveScope keeps_the_books_whole;
  const std::optional<size_t> offset = reusable_.allocate(size_in_bytes, code);
  if (!offset) fail_for_room();
  // Two words fit in a std::function itself.
  owner.on_unload(
      [this, start = static_cast<uint32_t>(*offset - capacity_), size = static_cast<uint32_t>(size_in_bytes)] {
        const std::lock_guard lock(mutex_);
        reusable_.free(capacity_ + start, size);
      });
  return *offset;
}

const uint8_t* CodeSpace::add(std::span<const uint8_t> bytes, size_t alignment, Code* code, LoadContext* owner) {
  if (code) code->size_in_bytes = bytes.size();
  std::unique_lock lock(mutex_);
  const size_t full_before = used_ / os::huge_page_size * os::huge_page_size;
  const size_t offset =
      owner && owner->is_collectible() ? lend(bytes.size(), code, *owner) : append(bytes.size(), alignment, code);
  uint8_t* start = views_.executable() + offset;
  std::memcpy(views_.writable() + offset, bytes.data(), bytes.size());
  os::publish_code({start, bytes.size()});
  const size_t full = used_ / os::huge_page_size * os::huge_page_size;
  lock.unlock();
  if (full != full_before) views_.join_pages(full_before, full - full_before);
  return start;
}

void CodeSpace::patch(const uint8_t* start, CodePatch patch) const {
  const size_t offset = start - views_.executable() + patch.offset;
  uint8_t* place = views_.writable() + offset;
  if (patch.size_in_bytes == 1) {
    std::atomic_ref(*place).store(patch.bits);
  } else {
    std::atomic_ref(*reinterpret_cast<uint32_t*>(place)).store(patch.bits);
  }
  os::publish_code({views_.executable() + offset, patch.size_in_bytes});
  views_.show_change_to_emulator(offset);
}

void CodeSpace::finish_patching(const uint8_t* place, const uint8_t* next) const {
  const auto page_of = [&](const uint8_t* address) { return (address - views_.executable()) / os::huge_page_size; };
  if (page_of(place) < used_ / os::huge_page_size && (!next || page_of(next) != page_of(place)))
    views_.finish_writing(page_of(place) * os::huge_page_size, os::huge_page_size);
}

void CodeSpace::publish_patches() { HUNCH_CHECK(os::synchronize_all_processors()); }

std::vector<const Code*> CodeSpace::bodies() {
  const std::lock_guard lock(mutex_);
  std::vector<const Code*> all = reusable_.bodies();
  for (const Body& body : std::span(bodies_.as<Body>(), body_count_.load())) all.push_back(body.code);
  return all;
}

const Code* CodeSpace::find(uintptr_t address) const {
  const uintptr_t offset = address - reinterpret_cast<uintptr_t>(views_.executable());
  if (offset >= capacity_) return reusable_.find(offset);
  const std::span bodies(bodies_.as<Body>(), body_count_.load(std::memory_order_acquire));
  const auto after = std::ranges::upper_bound(bodies, address, {}, &Body::start);
  if (after == bodies.begin()) return nullptr;
  const Body& body = after[-1];
  return address - body.start < body.code->size_in_bytes ? body.code : nullptr;
}

}  // namespace hunch::vm
