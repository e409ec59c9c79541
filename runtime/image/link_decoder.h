#pragma once

#include <atomic>

#include "base/os_reservation.h"
#include "jit/ir/freeze.h"
#include "runtime/image/assembly_matcher.h"

namespace hunch::runtime {

// Finds what an image's links stand for, each when it is first needed. Any thread, in native mode. Each function may
// load, and throws a Failure if it cannot.
class LinkDecoder final : public jit::LinkReader {
 public:
  LinkDecoder(vm::World& world, ImageFile& image, AssemblyMatcher& assemblies);

  int64_t value(LinkId id) {
    const int64_t known = values_[id].load(std::memory_order_acquire);
    return known != 0 ? known : bind(id);
  }

  template <typename T>
  T* get(LinkId id) {
    return id != no_link ? reinterpret_cast<T*>(value(id)) : nullptr;
  }

  // Binds the name of a type or a method only if its assemblies are loaded already, and returns whether they are.
  bool bind_if_loaded(LinkId id);

  Entry read(LinkId id) override;

 private:
  const LinkRecord& record_of(LinkId id) { return image_.item(image_.tables().links, id); }
  int64_t bind(LinkId id);
  const void* find(const LinkRecord& record);
  const void* find_named(const LinkRecord& record);
  Named named(LinkId id);
  const void* find_string(const LinkRecord& record);
  const void* make_exit(const LinkRecord& record);

  vm::World& world_;
  ImageFile& image_;
  AssemblyMatcher& assemblies_;
  const os::Reservation memory_;
  std::atomic<int64_t>* const values_ = memory_.as<std::atomic<int64_t>>();
};

}  // namespace hunch::runtime
