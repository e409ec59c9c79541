#include "vm/code/code_services.h"

#include "vm/loader/load_context.h"
#include "vm/types/method.h"

namespace hunch::vm {

const void* CodeServices::remember(MethodCache& cache, Method* method, FunctionRef<const void*()> make) {
  const std::lock_guard lock(cache_mutex);
  const void*& entry = cache[method];
  if (entry != nullptr) return entry;
  method->context().on_unload([this, &cache, method] {
    const std::lock_guard unloading(cache_mutex);
    cache.erase(method);
  });
  return entry = make();
}

}  // namespace hunch::vm
