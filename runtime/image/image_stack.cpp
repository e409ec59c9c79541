#include "runtime/image/image_stack.h"

#include <algorithm>

#include "vm/loader/load_context.h"
#include "vm/loader/module.h"
#include "vm/types/method.h"

namespace hunch::runtime {
namespace {

uint32_t record_of(const LoadedImage::Records& records, RecordKind kind) { return records[static_cast<size_t>(kind)]; }

}  // namespace

bool can_be_saved(vm::Method* method) {
  return method->kind() != vm::MethodKind::Dynamic && !method->context().is_collectible() &&
         method->module()->is_permanent_file();
}

BoundCode ImageStack::bind(vm::Method* method, vm::Tier least_tier) const {
  const uint64_t hash = hash_of_name(method);
  auto first_tier0 = images_.end();
  for (auto image = images_.begin(); image != images_.end(); ++image) {
    const LoadedImage::Records records = (*image)->find(hash);
    if (const uint32_t record = record_of(records, RecordKind::Tier1)) {
      if (const BoundCode bound = (*image)->bind(method, record); bound.code != nullptr) return bound;
    }
    if (record_of(records, RecordKind::Tier0) != 0) first_tier0 = std::min(first_tier0, image);
  }
  if (least_tier == vm::Tier::Optimized) return {};
  for (auto image = first_tier0; image != images_.end(); ++image) {
    if (const uint32_t record = record_of((*image)->find(hash), RecordKind::Tier0)) {
      if (const BoundCode bound = (*image)->bind(method, record); bound.code != nullptr) return bound;
    }
  }
  return {};
}

bool ImageStack::has_tier0(vm::Method* method) const {
  const uint64_t hash = hash_of_name(method);
  return std::ranges::any_of(images_, [&](LoadedImage* image) {
    const uint32_t record = record_of(image->find(hash), RecordKind::Tier0);
    return record != 0 && image->holds(method, record);
  });
}

const vm::MethodProfile* ImageStack::restore_profile(vm::Method* method) const {
  const uint64_t hash = hash_of_name(method);
  for (LoadedImage* image : images_) {
    const uint32_t record = record_of(image->find(hash), RecordKind::Profile);
    if (const vm::MethodProfile* profile = record != 0 ? image->restore_profile(method, record) : nullptr)
      return profile;
  }
  return nullptr;
}

jit::LinkReader* ImageStack::links_for(std::span<const uint8_t> frozen_graph) const {
  for (LoadedImage* image : images_) {
    if (jit::LinkReader* links = image->links_for(frozen_graph)) return links;
  }
  return nullptr;
}

}  // namespace hunch::runtime
