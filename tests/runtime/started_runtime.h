#pragma once

#include <memory>
#include <string>

#include "runtime/runtime.h"

namespace hunch::vm {
class Type;
}

namespace hunch::runtime {

// A runtime in this process, ready to call into an assembly. The calling thread is attached, in native mode.
class StartedRuntime {
 public:
  explicit StartedRuntime(const std::string& assembly_path, Options options = {});

  Runtime* operator->() const { return runtime_.get(); }
  vm::Type* type(std::string_view name) const;  // Of the assembly, and in no namespace.

 private:
  std::unique_ptr<Runtime> runtime_;
  vm::Assembly* assembly_;
};

}  // namespace hunch::runtime
