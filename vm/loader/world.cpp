#include "vm/loader/world.h"

#include <fmt/core.h>

#include "base/check.h"
#include "vm/failure.h"
#include "vm/loader/assembly.h"
#include "vm/loader/load_context.h"
#include "vm/loader/publish.h"
#include "vm/loader/reference_log.h"
#include "vm/loader/unload_cleanups.h"
#include "vm/types/contract_check.h"
#include "vm/types/type.h"
#include "vm/types/type_definition.h"

namespace hunch::vm {

World::World()
    : unload_cleanups_(std::make_unique<UnloadCleanups>()),
      reference_log_(std::make_unique<ReferenceLog>()),
      default_context_(&create_context()) {}
World::~World() = default;

void World::add_trusted_assembly(std::string path) {
  const size_t start = path.rfind('/') + 1;
  std::string name = fold_case(path.substr(start, path.rfind('.') - start));
  if (name.ends_with(".resources") && start > 1) {
    // A satellite is in a folder that is named after its culture.
    const size_t folder = path.rfind('/', start - 2) + 1;
    name += '/' + fold_case(path.substr(folder, start - 1 - folder));
  }
  trusted_assemblies_.emplace(std::move(name), std::move(path));
}

const std::string* World::find_trusted_assembly(std::string_view simple_name) const {
  const auto found = trusted_assemblies_.find(fold_case(std::string(simple_name)));
  return found == trusted_assemblies_.end() ? nullptr : &found->second;
}

void World::load_core_library() { core_library_ = default_context_->bind("System.Private.CoreLib")->module(); }

LoadContext& World::create_context() {
  const std::lock_guard lock(contexts_mutex_);
  return *contexts_.emplace_back(std::make_unique<LoadContext>(*this, Lifetime::Permanent));
}

std::vector<Assembly*> World::loaded_assemblies() const {
  const std::lock_guard lock(contexts_mutex_);
  std::vector<Assembly*> all;
  for (const auto& context : contexts_) {
    for (Assembly* assembly : context->assemblies()) all.push_back(assembly);
  }
  return all;
}

uint32_t World::allocate_thread_static_index(LoadContext& context) {
  std::unique_lock lock(thread_statics_mutex_);
  if (!context.is_collectible()) return thread_static_count_++;
  if (spare_thread_static_indexes_.empty()) spare_thread_static_indexes_.push_back(thread_static_count_++);
  const uint32_t index = spare_thread_static_indexes_.back();
  spare_thread_static_indexes_.pop_back();
  lock.unlock();
  context.on_unload([this, index] {
    const std::lock_guard returning(thread_statics_mutex_);
    spare_thread_static_indexes_.push_back(index);
  });
  return index;
}

Type* World::primitive_type(ElementType element) {
  if (element == ElementType::String) return core_type(CoreType::String);
  if (element == ElementType::Object) return core_type(CoreType::Object);
  if (element == ElementType::TypedByRef) return core_type(CoreType::TypedReference);
  for (const PrimitiveType& primitive : primitive_types) {
    if (primitive.element == element) return core_type(primitive.id);
  }
  fail_bad_image(fmt::format("a signature holds the unknown type code {:#04x}", static_cast<int>(element)));
}

Type* World::find_core_type(CoreType id) {
  const QualifiedName name = core_type_name(id);
  return publish(core_types_[static_cast<size_t>(id)], find_core_type(name.namespace_name, name.name));
}

Type* World::find_core_type(std::string_view namespace_name, std::string_view name) {
  const size_t plus = name.rfind('+');
  Type* type = plus == std::string_view::npos ? core_library_->find_type({namespace_name, name})
                                              : find_nested_type(find_core_type(namespace_name, name.substr(0, plus)),
                                                                 {{}, name.substr(plus + 1)});
  if (type == nullptr) fail_missing_type({namespace_name, name}, *core_library_->assembly());
  check_named_type(type);
  return type;
}

}  // namespace hunch::vm
