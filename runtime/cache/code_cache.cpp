#include "runtime/cache/code_cache.h"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>

#include "base/checked_mode.h"
#include "base/result.h"
#include "runtime/cache/tuning.h"
#include "runtime/image/image_header.h"
#include "vm/loader/assembly.h"
#include "vm/loader/intern_table.h"
#include "vm/loader/world.h"

namespace hunch::runtime {
namespace {

std::string_view program_of(const vm::World& world) {
  return world.entry_assembly != nullptr ? world.entry_assembly->name() : program_invocation_short_name;
}

// Code for tests would run, but has other checks and other guesses.
uint64_t key_of(const vm::World& world, const Options& options) {
  const ImageHeader header = own_header(world.containment != nullptr);
  return mix_hash(vm::hash_name({reinterpret_cast<const char*>(&header), sizeof header}),
                  (is_checked_mode() ? 1 : 0) | (options.stress_tiering ? 2 : 0));
}

}  // namespace

CodeCache::CodeCache(vm::World& world, FileHashes& hashes, const Options& options)
    : folder_(options.cache_path, program_of(world), key_of(world, options), options.cache_limit_in_bytes),
      writer_(world, hashes, folder_, [this](CacheFolder::Draft& draft, size_t size) { return commit(draft, size); }) {
  for (auto& [name, file] : folder_.entries()) {
    accounted_.insert(name);
    try {
      entries_.push_back({name, std::make_unique<LoadedImage>(world, hashes, std::move(file))});
      folder_.note_used(name);
    } catch (const Error&) {
      folder_.remove(name);
    }
  }
}

void CodeCache::add_images_to(ImageStack& stack) {
  for (const Entry& entry : entries_) stack.add(*entry.image);
}

std::span<const uint32_t> CodeCache::earlier_first_calls() {
  return entries_.empty() ? std::span<const uint32_t>() : entries_.front().image->first_calls();
}

void CodeCache::close() {
  writer_.close();
  for (const Entry& entry : entries_) {
    if (entry.image->use().is_damaged) folder_.remove(entry.name);
  }
}

// Roughly how much would have to be compiled again without it.
double CodeCache::worth_of(const CacheFolder::Entry& file) {
  const auto size = static_cast<double>(file.file.size_in_bytes());
  const auto entry = std::ranges::find(entries_, file.name, &Entry::name);
  if (entry == entries_.end()) return size;
  const LoadedImage::Use use = entry->image->use();
  const double used = static_cast<double>(use.bound_count) / static_cast<double>(use.method_count + 1);
  return use.is_damaged ? 0 : size * (used + (use.is_outdated ? 0 : tuning::worth_of_unused));
}

bool CodeCache::commit(CacheFolder::Draft& draft, size_t size_in_bytes) {
  std::vector<CacheFolder::Entry> files = folder_.entries();
  // Runs that start together compile much the same, so only the one that did most need be kept.
  bool is_outdone = false;
  for (const auto& [name, file] : files)
    is_outdone |= accounted_.insert(name).second && file.size_in_bytes() * 5 >= size_in_bytes * 4;
  if (is_outdone || !draft.commit()) return false;
  for (const CacheFolder::Entry& file : folder_.entries()) accounted_.insert(file.name);

  std::ranges::sort(files, std::greater(), [&](const CacheFolder::Entry& file) { return worth_of(file); });
  for (size_t i = tuning::max_images - 1; i < files.size(); i++) folder_.remove(files[i].name);
  folder_.trim();
  return true;
}

std::string CodeCache::describe_use() {
  size_t bound = 0;
  size_t optimized = 0;
  for (const Entry& entry : entries_) {
    const LoadedImage::Use use = entry.image->use();
    bound += use.bound_count;
    optimized += use.optimized_count;
  }
  return fmt::format("cache: {} methods supplied, of which {} in tier 1, from {} images, and {} saved", bound,
                     optimized, entries_.size(), writer_.saved_count());
}

}  // namespace hunch::runtime
