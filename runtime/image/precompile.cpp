#include "runtime/image/precompile.h"

#include "base/files.h"
#include "runtime/image/image_writer.h"
#include "runtime/image/tuning.h"
#include "runtime/profiles/loaded_profile.h"
#include "vm/failure.h"
#include "vm/jit_interface/records.h"

namespace hunch::runtime {
namespace {

// For a method that ran only a few times, tier 1 is four times the size and starts no sooner.
jit::Unit unit_for(vm::Method* method, const SavedMethod& record, bool is_for_any_program) {
  const bool counts = !method->is_no_optimization();
  bool optimizes = counts && record.heat != 0;
  if (optimizes && is_for_any_program)
    optimizes = method->body() != nullptr && method->body()->il.size() >= tuning::least_optimized_library_il_in_bytes;
  return {.method = method,
          .tier = optimizes ? vm::Tier::Optimized : vm::Tier::Baseline,
          .counts = counts,
          .portability = jit::Portability::AheadOfTime};
}

}  // namespace

ImageSummary precompile(vm::World& world, LoadedProfile& profile, const std::string& path, bool is_for_any_program,
                        FunctionRef<CompiledMethod(const jit::Unit&)> compile) {
  refuse_to_replace_other_kind(path, image_signature, "an image");
  const std::vector<SavedMethod>& records = profile.file().methods;
  std::vector<CompiledMethod> methods(records.size());
  for (size_t count = 0; count < records.size(); count++) {
    // Callees go first, because the inliner asks how long they run. But a small program uses only the start of the
    // library's image, which must then rest on few assemblies.
    const size_t index = is_for_any_program ? count : records.size() - 1 - count;
    try {
      if (vm::Method* method = profile.method_of(records[index]))
        methods[index] = compile(unit_for(method, records[index], is_for_any_program));
    } catch (const vm::Failure&) {
      continue;  // It needs something that only the running program can load, if that can.
    }
    methods[index].is_for_any_program = is_for_any_program;
    if (is_for_any_program) methods[index].profiles.clear();
  }

  FileHashes hashes;
  ImageWriter writer(world, hashes, vm::can_be_embedded());
  std::vector<uint32_t> first_calls;
  for (const CompiledMethod& method : methods) {
    if (method.code != nullptr && writer.add(method) && !is_for_any_program)
      first_calls.push_back(index_hash(method.method()));
  }
  std::vector<uint8_t> contents;
  writer.finish([&](std::span<const uint8_t> bytes) { contents.insert(contents.end(), bytes.begin(), bytes.end()); },
                first_calls);
  replace_file(path, contents);
  return {writer.method_count(), records.size() - writer.method_count(), contents.size()};
}

}  // namespace hunch::runtime
