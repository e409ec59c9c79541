#include "runtime/image/image_buffer.h"

#include <algorithm>

#include "vm/loader/intern_table.h"

namespace hunch::runtime {

void ImageBuffer::add_checksums(vm::Bytes blocks) {
  const std::string_view text = vm::as_text(blocks);
  for (size_t start = 0; start < text.size(); start += image_block_in_bytes)
    checksums_.push_back(vm::hash_name(text.substr(start, image_block_in_bytes)));
}

std::vector<uint8_t> ImageBuffer::take_blocks() {
  std::vector<uint8_t> blocks = rest_.take();
  const size_t size = blocks.size() - blocks.size() % image_block_in_bytes;
  rest_.append(std::span(blocks).subspan(size));
  blocks.resize(size);
  add_checksums(blocks);
  taken_ += size;
  return blocks;
}

std::vector<uint8_t> ImageBuffer::finish(const ImageTables& tables) {
  rest_.pad_to(alignof(ImageTrailer));
  add_checksums(rest_.bytes());
  const size_t start = rest_.size();
  const FileSpan<uint64_t> checksums = add(checksums_);
  add_one(tables);
  add_one(checksums);
  add_one(vm::hash_name(vm::as_text(rest_.bytes().subspan(start))));
  return rest_.take();
}

}  // namespace hunch::runtime
