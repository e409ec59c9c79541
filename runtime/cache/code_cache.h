#pragma once

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "runtime/cache/cache_writer.h"
#include "runtime/image/image_stack.h"

namespace hunch::runtime {

// What earlier runs of a program compiled and learnt, and what this one adds. It is a few images, none of which ever
// changes, so processes share it with no lock. It never fails and prints nothing. docs/cache.md has the whole of it.
class CodeCache {
 public:
  // CoreLib and any app must be loaded.
  CodeCache(vm::World& world, FileHashes& hashes, const Options& options);

  void add_images_to(ImageStack& stack);

  // Those of the last run that saved anything: see ImageTables.
  std::span<const uint32_t> earlier_first_calls();

  // Any thread, for the rest.
  bool takes_code() const { return writer_.is_open(); }
  void note_first_call(vm::Method* method) { writer_.note_first_call(method); }
  void save(CompiledMethod compiled) { writer_.add(std::move(compiled)); }
  void close();
  std::string describe_use();

 private:
  struct Entry {
    std::string name;
    std::unique_ptr<LoadedImage> image;
  };

  bool commit(CacheFolder::Draft& draft, size_t size_in_bytes);
  double worth_of(const CacheFolder::Entry& file);

  CacheFolder folder_;
  std::vector<Entry> entries_;       // Newest first.
  std::set<std::string> accounted_;  // Those, and what this run has seen at its own commits.
  CacheWriter writer_;               // Last, so that its thread stops first.
};

}  // namespace hunch::runtime
