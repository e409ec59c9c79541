#include "base/text.h"
#include "runtime/corelib/net11/natives.h"
#include "runtime/reflection/handles.h"
#include "vm/program_settings.h"

namespace hunch::runtime::net11 {
namespace {

// CoreLib leaves the long lists of paths with the host until the program asks for one.
Bool32 find_host_property(const char16_t* name, StringHandleOnStack value) {
  const auto& properties = *this_world().settings->properties;
  const auto found = properties.find(to_utf8(name));
  if (found != properties.end()) value.set(vm::new_string(found->second));
  return found != properties.end();
}

// The runtime looks at the event itself.
void ignore_first_handler() {}

}  // namespace

NativeList app_context_natives() {
  static const Native natives[] = {
      leaf<ignore_first_handler>("AppContext_SetFirstChanceExceptionHandler"),
      native<find_host_property>("AppContext_TryGetHostPropertyValue"),
  };
  return natives;
}

}  // namespace hunch::runtime::net11
