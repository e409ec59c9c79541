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

ImageStack::Place ImageStack::find(uint32_t hash) const {
  Place first{};
  for (LoadedImage* image : images_) {
    const LoadedImage::Records records = image->find(hash);
    if (const uint32_t offset = record_of(records, RecordKind::Tier1)) return {image, offset};
    if (const uint32_t offset = record_of(records, RecordKind::Tier0); offset != 0 && first.image == nullptr)
      first = {image, offset};
  }
  return first;
}

vm::SavedCode ImageStack::bind(vm::Method* method, vm::Tier least_tier) const {
  const uint32_t hash = index_hash(method);
  size_t first_index = images_.size();
  uint32_t first_record = 0;
  for (size_t i = 0; i < images_.size(); i++) {
    const LoadedImage::Records records = images_[i]->find(hash);
    if (const uint32_t record = record_of(records, RecordKind::Tier1)) {
      if (const vm::SavedCode bound = images_[i]->bind(method, record); bound.code != nullptr) return bound;
    }
    if (first_record == 0 && (first_record = record_of(records, RecordKind::Tier0)) != 0) first_index = i;
  }
  for (size_t i = first_index; i < images_.size() && least_tier != vm::Tier::Optimized; i++) {
    if (const uint32_t record =
            i == first_index ? first_record : record_of(images_[i]->find(hash), RecordKind::Tier0)) {
      if (const vm::SavedCode bound = images_[i]->bind(method, record); bound.code != nullptr) return bound;
    }
  }
  return {};
}

bool ImageStack::has_tier0(vm::Method* method) const {
  const uint32_t hash = index_hash(method);
  return std::ranges::any_of(images_, [&](LoadedImage* image) {
    const uint32_t record = record_of(image->find(hash), RecordKind::Tier0);
    return record != 0 && image->holds(method, record);
  });
}

const vm::MethodProfile* ImageStack::restore_profile(vm::Method* method) const {
  const uint32_t hash = index_hash(method);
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
