#pragma once

#include <atomic>
#include <string>
#include <vector>

#include "jit/ir/freeze.h"
#include "runtime/image/image_buffer.h"

namespace hunch::vm {
class Module;
class World;
}  // namespace hunch::vm

namespace hunch::runtime {

// Finds what an image's links stand for, each when it is first needed. Any thread, in native mode. Each function may
// load, and throws a Failure if it cannot.
class LinkDecoder final : public jit::LinkReader {
 public:
  // `paths` are those of the image's assemblies, whose hashes have been checked.
  LinkDecoder(vm::World& world, ImageView image, std::vector<std::string> paths);

  int64_t value(LinkId id) {
    const int64_t known = values_[id].load(std::memory_order_acquire);
    return known != 0 ? known : bind(id);
  }

  template <typename T>
  T* get(LinkId id) {
    return id != no_link ? reinterpret_cast<T*>(value(id)) : nullptr;
  }

  Entry read(LinkId id) override;

 private:
  int64_t bind(LinkId id);
  const void* find(const LinkRecord& record);
  const void* find_named(const LinkRecord& record);
  Named named(LinkId id);
  vm::Module* find_module(uint32_t index);
  const void* find_string(const LinkRecord& record);
  const void* make_exit(const LinkRecord& record);

  vm::World& world_;
  const ImageView image_;
  const std::vector<std::string> paths_;
  const std::span<const LinkRecord> records_;
  const std::span<std::atomic<int64_t>> values_;
};

}  // namespace hunch::runtime
