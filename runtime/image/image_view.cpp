#include "runtime/image/image_view.h"

#include <algorithm>
#include <functional>

#include "base/result.h"
#include "runtime/image/image_header.h"
#include "runtime/image/tuning.h"
#include "vm/loader/intern_table.h"
#include "vm/metadata/byte_writer.h"

namespace hunch::runtime {
namespace {

const ImageTrailer* check_ends(vm::Bytes contents, bool is_contained) {
  const std::string_view text = vm::as_text(contents);
  if (!text.starts_with(image_signature)) throw Error{"it is not an image"};
  if (text.size() < sizeof(ImageHeader) + sizeof(ImageTrailer)) throw Error{"it is damaged"};
  require_usable(*reinterpret_cast<const ImageHeader*>(text.data()), is_contained);
  if (text.size() % alignof(ImageTrailer) != 0) throw Error{"it is damaged"};

  const size_t end = text.size() - sizeof(ImageTrailer);
  const auto* trailer = reinterpret_cast<const ImageTrailer*>(&text[end]);
  const auto [start, count] = trailer->block_checksums;
  if (start + count * sizeof(uint64_t) != end ||
      trailer->checksum != vm::hash_name(text.substr(start, end - start + offsetof(ImageTrailer, checksum))))
    throw Error{"it is damaged"};
  return trailer;
}

}  // namespace

ImageView::ImageView(std::unique_ptr<MappedFile> file, bool is_contained)
    : file_(std::move(file)),
      contents_(file_->contents()),
      trailer_(check_ends(contents_, is_contained)),
      is_checked_(trailer_->block_checksums.count) {}

bool ImageView::contains(const uint8_t* address) const {
  return !std::less()(address, contents_.data()) && std::less()(address, contents_.data() + contents_.size());
}

void ImageView::check_block(size_t block) {
  const uint32_t end = trailer_->block_checksums.offset;
  const auto* checksums = reinterpret_cast<const uint64_t*>(contents_.data() + end);
  const std::string_view bytes =
      vm::as_text(contents_.first(end)).substr(block * image_block_in_bytes, image_block_in_bytes);
  if (is_damaged_ || vm::hash_name(bytes) != checksums[block]) {
    is_damaged_ = true;
    vm::fail_bad_image("it is damaged");
  }
  is_checked_[block].store(true, std::memory_order_relaxed);
  if (++checked_count_ % (tuning::resident_image_in_bytes / image_block_in_bytes) == 0) file_->release_pages();
}

}  // namespace hunch::runtime
