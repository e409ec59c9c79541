#pragma once

#include "base/function_ref.h"
#include "vm/profile/method_state.h"
#include "vm/profile/miss_counter.h"
#include "vm/profile/profile.h"

// What probing code has seen, and the counters that decide when a method is compiled again.
namespace hunch::vm {

// Gives a method that has no profile the one that an earlier run saved, if there is one.
void restore_profile(Method* method);

// A histogram does not keep its targets loaded, so they may be read only inside `read`. To use one afterwards, see
// assume_loaded().
void read_histograms(const Method* compiled, FunctionRef<void()> read);

}  // namespace hunch::vm
