#include "vm/jit_interface/profiles.h"

#include "vm/code/code_services.h"
#include "vm/loader/world.h"
#include "vm/types/method.h"
#include "vm/unloading/unloader.h"

namespace hunch::vm {

void restore_profile(Method* method) { method->world().code->provider.restore_profile(method); }

void read_histograms(const Method* compiled, FunctionRef<void()> read) {
  const Unloader::Postponement postponement(*compiled->world().unloader);
  read();
}

}  // namespace hunch::vm
