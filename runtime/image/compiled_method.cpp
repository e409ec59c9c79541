#include "runtime/image/compiled_method.h"

#include "vm/jit_interface/profiles.h"
#include "vm/loader/load_context.h"
#include "vm/profile/method_state.h"
#include "vm/types/method.h"
#include "vm/types/type.h"

namespace hunch::runtime {
namespace {

void add_snapshot(std::vector<ProfileSnapshot>& snapshots, vm::Method* method) {
  const vm::MethodState* state = method->state.load();
  const vm::MethodProfile* profile = state != nullptr ? state->profile.load() : nullptr;
  if (profile == nullptr || method->context().is_collectible()) return;
  ProfileSnapshot& snapshot = snapshots.emplace_back(ProfileSnapshot{method});
  snapshot.probes = save_probes(*profile, [&](const void* target, bool is_method) -> std::optional<uint32_t> {
    const vm::LoadContext& context =
        is_method ? static_cast<const vm::Method*>(target)->context() : static_cast<const vm::Type*>(target)->context();
    if (context.is_collectible()) return std::nullopt;
    snapshot.targets.push_back(target);
    return snapshot.targets.size() - 1;
  });
}

}  // namespace

void CompiledMethod::take_profiles() {
  vm::read_histograms(method(), [&] {
    add_snapshot(profiles, method());
    for (const auto [kind, subject] : assumptions) {
      if (kind == vm::Assumption::Kind::MethodIsInlined)
        add_snapshot(profiles, static_cast<vm::Method*>(const_cast<void*>(subject)));
    }
  });
}

}  // namespace hunch::runtime
