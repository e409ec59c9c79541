#include "runtime/image/precompile.h"

#include "base/files.h"
#include "runtime/image/image_writer.h"
#include "runtime/profiles/loaded_profile.h"
#include "vm/failure.h"
#include "vm/jit_interface/records.h"

namespace hunch::runtime {
namespace {

// For a method that ran only a few times, tier 1 is four times the size and starts no sooner.
jit::Unit unit_for(vm::Method* method, const SavedMethod& record) {
  const bool counts = !method->is_no_optimization();
  return {.method = method,
          .tier = counts && record.heat != 0 ? vm::Tier::Optimized : vm::Tier::Baseline,
          .counts = counts,
          .portability = jit::Portability::AheadOfTime};
}

}  // namespace

ImageSummary precompile(vm::World& world, LoadedProfile& profile, const std::string& path,
                        FunctionRef<CompiledMethod(const jit::Unit&)> compile) {
  refuse_to_replace_other_kind(path, image_signature, "an image");
  const std::vector<SavedMethod>& records = profile.file().methods;
  std::vector<CompiledMethod> methods(records.size());
  const auto try_to_compile = [&](size_t index) {
    try {
      if (vm::Method* method = profile.method_of(records[index]))
        methods[index] = compile(unit_for(method, records[index]));
    } catch (const vm::Failure&) {
      return;  // It needs something that only the running program can load, if that can.
    }
  };
  // Tier 0 goes in the order of first calls, so that early methods rest on few assemblies. In tier 1 callees go first,
  // because the inliner asks how long they run.
  for (size_t index = 0; index < records.size(); index++) {
    if (records[index].heat == 0) try_to_compile(index);
  }
  for (size_t index = records.size(); index-- > 0;) {
    if (records[index].heat != 0) try_to_compile(index);
  }

  FileHashes hashes;
  ImageWriter writer(world, hashes, vm::can_be_embedded());
  for (const CompiledMethod& method : methods) {
    if (method.code != nullptr) writer.add(method);
  }
  std::vector<uint8_t> contents;
  writer.finish([&](std::span<const uint8_t> bytes) { contents.insert(contents.end(), bytes.begin(), bytes.end()); });
  replace_file(path, contents);
  return {writer.method_count(), records.size() - writer.method_count(), contents.size()};
}

}  // namespace hunch::runtime
