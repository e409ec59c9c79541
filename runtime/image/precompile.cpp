#include "runtime/image/precompile.h"

#include <ranges>

#include "base/files.h"
#include "runtime/image/image_writer.h"
#include "runtime/profiles/loaded_profile.h"
#include "vm/failure.h"
#include "vm/types/method.h"

namespace hunch::runtime {
namespace {

// For a method that ran only a few times, tier 1 is four times the size and starts no sooner.
jit::Unit unit_for(vm::Method* method, const SavedMethod& record) {
  if (method->is_no_optimization()) return {method, vm::Tier::Baseline};
  return {method, record.heat != 0 ? vm::Tier::Optimized : vm::Tier::Baseline, true};
}

}  // namespace

ImageSummary precompile(vm::World& world, LoadedProfile& profile, const std::string& path,
                        FunctionRef<jit::Compilation(const jit::Unit&)> compile) {
  refuse_to_replace_other_kind(path, image_signature, "an image");
  // Callees go first, because the inliner asks how long they run. The image is in the order of first calls.
  std::vector<jit::Compilation> methods;
  for (const SavedMethod& record : std::views::reverse(profile.file().methods)) {
    try {
      if (vm::Method* method = profile.method_of(record)) {
        jit::Unit unit = unit_for(method, record);
        unit.portability = jit::Portability::AheadOfTime;
        methods.push_back(compile(unit));
      }
    } catch (const vm::Failure&) {
      continue;  // It needs something that only the running program can load, if that can.
    }
  }

  ImageSummary summary;
  ImageWriter writer(world);
  for (const jit::Compilation& method : std::views::reverse(methods)) {
    try {
      writer.add(method);
      summary.method_count++;
    } catch (const vm::Failure&) {
      continue;  // It has a tail call through a relay, say.
    }
  }
  const std::vector<uint8_t> contents = writer.finish();
  replace_file(path, contents);
  summary.left_out_count = profile.file().methods.size() - summary.method_count;
  summary.size_in_bytes = contents.size();
  return summary;
}

}  // namespace hunch::runtime
