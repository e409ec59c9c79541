// The host's functions that supply assemblies.

#include "runtime/api/contexts.h"
#include "vm/execution/abort.h"
#include "vm/failure.h"
#include "vm/loader/assembly.h"
#include "vm/loader/load_context.h"
#include "vm/loader/managed_code_ban.h"
#include "vm/loader/world.h"

namespace hunch::runtime::api {
namespace {

// A request that the calling thread is inside. A resolver that looks the same name up must not be asked again.
class Question {
 public:
  Question(const vm::LoadContext& context, const vm::AssemblyName& name) : context_(context), name_(name) {
    newest_ = this;
  }
  Question(const Question&) = delete;
  Question& operator=(const Question&) = delete;
  ~Question() { newest_ = older_; }

  bool is_repeated() const {
    for (const Question* other = older_; other != nullptr; other = other->older_) {
      if (&other->context_ == &context_ && other->name_.name == name_.name && other->name_.culture == name_.culture)
        return true;
    }
    return false;
  }

 private:
  static inline constinit thread_local const Question* newest_ = nullptr;

  const Question* const older_ = newest_;
  const vm::LoadContext& context_;
  const vm::AssemblyName& name_;
};

[[noreturn]] void fail_to_supply(const std::string& full_name, std::string_view cause) {
  vm::fail(vm::FailureKind::FileLoad, fmt::format("The host could not supply the assembly '{}': {}.", full_name, cause),
           full_name);
}

std::optional<Embedding::Resolver> resolver_of(Embedding& embedding, const vm::LoadContext& context) {
  const std::lock_guard lock(embedding.mutex);
  const auto found = embedding.resolvers.find(&context);
  if (found == embedding.resolvers.end() || found->second.function == nullptr) return std::nullopt;
  return found->second;
}

vm::Assembly* ask(Embedding& embedding, const vm::LoadContext& context, const vm::AssemblyName& name) {
  const std::optional<Embedding::Resolver> resolver = resolver_of(embedding, context);
  const Question question(context, name);
  if (!resolver || question.is_repeated()) return nullptr;
  vm::ManagedCodeBan::check();

  const std::string simple_name(name.name);
  const std::string culture(name.culture);
  const std::string full_name = name.full_name();
  const HunchRequestInfo request{simple_name.c_str(), culture.c_str(), full_name.c_str()};
  HunchAssembly* answer = nullptr;
  forget_last_status();
  const HunchStatus status = [&] {
    const vm::NativeScope may_block;
    return resolver->function(resolver->data, resolver->context, &request, &answer);
  }();

  const vm::ManagedScope managed;
  if (status != HUNCH_OK) vm::throw_if_aborting();
  if (status == HUNCH_NOT_FOUND) return nullptr;
  if (status != HUNCH_OK) fail_to_supply(full_name, describe_status(status));
  Call call(embedding);
  vm::Assembly* assembly = nullptr;
  try {
    assembly = call.resolve(answer, "*out");
  } catch (const Refusal& refusal) {
    fail_to_supply(full_name, refusal.message);
  }
  if (vm::fold_case(std::string(assembly->name())) != vm::fold_case(simple_name))
    fail_to_supply(full_name, fmt::format("its resolver gave '{}'", assembly->name()));
  return assembly;
}

}  // namespace

vm::Assembly* Embedding::resolve_assembly(vm::LoadContext& context, const vm::AssemblyName& name) {
  vm::LoadContext& shared = world.default_context();
  vm::Assembly* found = &context != &shared ? ask(*this, context, name) : nullptr;
  if (found != nullptr) return found;
  found = ask(*this, shared, name);
  if (found != nullptr && found->context().is_collectible())
    fail_to_supply(name.full_name(), "the default context's resolver gave one that can unload");
  return found;
}

extern "C" HunchStatus hunch_set_resolver(HunchContext* context, HunchResolver resolver, void* data) {
  return enter([&](Call& call) {
    Embedding& embedding = call.embedding;
    vm::LoadContext& target = resolve_context(call, context);
    std::unique_lock lock(embedding.mutex);
    if (!embedding.resolvers.insert_or_assign(&target, Embedding::Resolver{context, resolver, data}).second) return;
    lock.unlock();
    target.on_unload([&embedding, &target] {
      const std::lock_guard unloading(embedding.mutex);
      embedding.resolvers.erase(&target);
    });
  });
}

}  // namespace hunch::runtime::api
