#include "runtime/image/image_file.h"

#include <algorithm>
#include <cstring>

#include "base/result.h"
#include "runtime/image/image_header.h"
#include "vm/loader/intern_table.h"
#include "vm/metadata/byte_writer.h"

namespace hunch::runtime {
namespace {

template <typename T>
std::span<uint8_t> bytes_of(std::span<T> items) {
  return {reinterpret_cast<uint8_t*>(items.data()), items.size_bytes()};
}

ImageTrailer read_ends(const Descriptor& file, bool is_contained, std::vector<uint64_t>& checksums) {
  ImageHeader header{};
  const bool has_header = file.read(0, bytes_of(std::span(&header, 1)));
  if (!std::ranges::equal(header.signature, image_signature)) throw Error{"it is not an image"};
  const auto require = [](bool is_sound) {
    if (!is_sound) throw Error{"it is damaged"};
  };
  require(has_header);
  require_usable(header, is_contained);

  ImageTrailer trailer{};
  const uint64_t end = file.size_in_bytes() - sizeof trailer;
  require(file.read(end, bytes_of(std::span(&trailer, 1))));
  const uint64_t blocks_end = trailer.tables_start + uint64_t{trailer.block_count} * table_block_in_bytes;
  require(blocks_end + trailer.block_count * sizeof(uint64_t) == end);
  checksums.resize(trailer.block_count);
  require(file.read(blocks_end, bytes_of(std::span(checksums))));
  require(trailer.checksum == checksum_of(header, checksums, trailer));
  return trailer;
}

}  // namespace

uint64_t checksum_of(std::span<const uint8_t> bytes) { return vm::hash_name(vm::as_text(bytes)); }

uint64_t checksum_of(const ImageHeader& header, std::span<const uint64_t> blocks, const ImageTrailer& trailer) {
  const auto hash = [](const void* start, size_t size) {
    return checksum_of({static_cast<const uint8_t*>(start), size});
  };
  return mix_hash(mix_hash(hash(&header, sizeof header), hash(blocks.data(), blocks.size_bytes())),
                  hash(&trailer, offsetof(ImageTrailer, checksum)));
}

ImageFile::ImageFile(Descriptor file, bool is_contained)
    : file_(std::move(file)),
      trailer_(read_ends(file_, is_contained, checksums_)),
      memory_(checksums_.size() * table_block_in_bytes),
      is_fetched_(checksums_.size()) {
  if (!memory_.commit(0, memory_.size())) throw std::bad_alloc();
}

void ImageFile::require(bool is_sound) {
  if (!is_sound) is_damaged_ = true;
  if (is_damaged_) vm::fail_bad_image("it is damaged");
}

void ImageFile::read_block(size_t block, uint8_t* place) {
  const std::span bytes(place, table_block_in_bytes);
  require(file_.read(trailer_.tables_start + block * table_block_in_bytes, bytes) &&
          checksum_of(bytes) == checksums_[block]);
}

void ImageFile::fetch_block(size_t block) {
  const std::lock_guard lock(fetch_mutex_);
  if (is_fetched_[block]) return;
  read_block(block, memory_.as<uint8_t>() + block * table_block_in_bytes);
  is_fetched_[block] = true;
}

size_t ImageFile::size_of_record(std::span<const uint8_t> bytes, size_t offset) {
  require(bytes.size() >= sizeof(RecordHeader));
  const uint64_t size = vm::ByteReader(bytes).read<RecordHeader>().size_in_bytes;
  require(size >= sizeof(RecordHeader) && size <= trailer_.tables_start - offset);
  return size;
}

void ImageFile::check_record(std::span<const uint8_t> record) {
  vm::ByteReader reader(record);
  const auto checksum = reader.read<uint64_t>();
  require(checksum == checksum_of(reader.rest()));
}

void ImageFile::check_all() {
  std::vector<uint8_t> buffer(64 << 10);
  for (size_t offset = sizeof(ImageHeader); offset < trailer_.tables_start;) {
    std::span rest(buffer.data(), std::min<size_t>(buffer.size(), trailer_.tables_start - offset));
    require(file_.read(offset, rest));
    size_t size = 0;
    while ((size = size_of_record(rest, offset)) <= rest.size()) {
      check_record(rest.first(size));
      offset += size;
      if ((rest = rest.subspan(size)).size() < sizeof(RecordHeader)) break;
    }
    buffer.resize(std::max(buffer.size(), size));
  }
  for (size_t block = 0; block < checksums_.size(); block++) read_block(block, buffer.data());
}

// The tables come after the records, and are longer than this first read.
ImageRecord::ImageRecord(ImageFile& image, uint32_t offset) {
  image.require(image.file_.read(offset, usual_));
  const size_t size = image.size_of_record(usual_, offset);
  if (size > usual_.size()) {
    large_ = std::make_unique_for_overwrite<uint8_t[]>(size);
    start_ = large_.get();
    image.require(image.file_.read(offset, {start_, size}));
  }
  image.check_record({start_, size});
}

}  // namespace hunch::runtime
