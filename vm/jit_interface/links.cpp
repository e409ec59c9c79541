#include "vm/jit_interface/links.h"

#include "vm/code/code_services.h"
#include "vm/code/side_exit.h"
#include "vm/interop/callbacks.h"
#include "vm/interop/native_library.h"
#include "vm/loader/load_context.h"
#include "vm/loader/world.h"
#include "vm/objects/reflection_objects.h"
#include "vm/types/field.h"
#include "vm/types/method.h"
#include "vm/types/type.h"

namespace hunch::vm {
namespace {

const void* import_cell_of(Method* pinvoke) {
  CodeServices& code = *pinvoke->world().code;
  return code.remember(code.import_cells, pinvoke,
                       [&]() -> const void* { return pinvoke->context().allocate(sizeof(void*)); });
}

}  // namespace

int64_t value_of(Link link) {
  void* subject = const_cast<void*>(link.subject);
  auto* type = static_cast<Type*>(subject);
  auto* method = static_cast<Method*>(subject);
  auto* field = static_cast<Field*>(subject);
  const auto address = [](const void* pointer) { return reinterpret_cast<int64_t>(pointer); };
  switch (link.symbol) {
    case Symbol::LoadedType: type->ensure_loaded(); return address(type);
    case Symbol::TypeHandle: type->ensure_loaded(); return type->handle();
    case Symbol::TypeObject: return address(runtime_type_object(type));
    case Symbol::SuspensionPoint: return address(type->suspension_point());
    case Symbol::State: return address(method->state.load());
    case Symbol::Native: return address(method->world().code->provider.find_native(method).function);
    case Symbol::Import: return address(resolve_pinvoke(method));
    case Symbol::ImportCell: return address(import_cell_of(method));
    case Symbol::Callback: return address(callback_address(method));
    case Symbol::Static: return address(field->static_address());
    case Symbol::ThreadStaticIndex: return field->thread_static_index();
    case Symbol::MissCounter: return address(static_cast<SideExit*>(subject)->misses);
    default: return address(subject);
  }
}

}  // namespace hunch::vm
