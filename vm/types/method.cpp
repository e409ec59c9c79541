#include "vm/types/method.h"

#include <algorithm>

#include "vm/loader/load_context.h"
#include "vm/loader/metadata_resolver.h"
#include "vm/loader/module.h"
#include "vm/loader/publish.h"
#include "vm/loader/world.h"
#include "vm/types/method_factory.h"
#include "vm/types/signature_decoder.h"
#include "vm/types/slot_map.h"
#include "vm/types/type.h"

namespace hunch::vm {

static_assert(offsetof(Method, entry) == 0);

Method::Method(Type* owner, LoadContext& context, MethodKind kind, std::string_view name)
    : entry(context.world().compile_stub), owner_(owner), context_(&context), name_(name), kind_(kind) {}

Method* Method::make_dynamic(LoadContext& context, Type* owner, std::string_view name, const Signature* signature,
                             TokenResolver* resolver) {
  return MethodFactory::define_dynamic(context, owner, name, signature, resolver);
}

World& Method::world() const { return context_->world(); }
Module* Method::module() const { return owner_->module(); }
Method* Method::instantiate(TypeList arguments) { return MethodFactory::instantiate(uninstantiated_, arguments); }
Method* Method::stub(StubKind kind) { return MethodFactory::stub(this, kind); }
GenericContext Method::generic_context() const { return {owner_->instantiation(), instantiation()}; }

uint32_t Method::vtable_slot() {
  if (owner_->shared() == nullptr) fail_bad_image("a method of an array is overridden");
  return slot_map(owner_->definition()).slot_of(token_);
}

Method* Method::shown_as() {
  const bool stands_for_task = async_role_ == AsyncRole::PrimitiveBody && stub_kind_ == StubKind::AwaitedAsTask;
  if (async_role_ == AsyncRole::Launcher || stands_for_task) return nullptr;
  return source()->kind_ != MethodKind::Stub ? source() : nullptr;
}

bool Method::contains_generic_parameters() const {
  return owner_->contains_generic_parameters() ||
         std::ranges::any_of(instantiation(), &Type::contains_generic_parameters);
}

bool Method::has_attribute(std::string_view namespace_name, std::string_view name) const {
  return token_ != 0 && module()->metadata().find_attribute(token_, {namespace_name, name}).has_value();
}

bool Method::is_intrinsic() const {
  if (uninstantiated_ != this) return uninstantiated_->is_intrinsic();
  Answer answer = is_intrinsic_.load(std::memory_order_relaxed);
  if (answer == Answer::Unknown) {
    const bool marked =
        module()->is_core_library() && has_attribute("System.Runtime.CompilerServices", "IntrinsicAttribute");
    answer = marked ? Answer::Yes : Answer::No;
    is_intrinsic_.store(answer, std::memory_order_relaxed);
  }
  return answer == Answer::Yes;
}

NativeImport Method::native_import() const {
  const Metadata& metadata = module()->metadata();
  const Token row = metadata.find(column::impl_map_member, token_);
  if (row == 0) fail_bad_image("a P/Invoke method names no library");
  const std::string_view entry_point = metadata.get(column::impl_map_name, row);
  return {metadata.get(column::module_ref_name, metadata.get(column::impl_map_scope, row)),
          entry_point.empty() ? name_ : entry_point, static_cast<uint16_t>(metadata.get(column::impl_map_flags, row))};
}

Bytes Method::signature_blob() const {
  return token_ == 0 ? Bytes() : module()->metadata().get(column::method_def_signature, token_);
}

const Signature& Method::signature() {
  return *lazily(signature_, [&] {
    if (kind_ == MethodKind::Stub) return make_stub_signature(stub_target_, stub_kind_);
    return SignatureDecoder(*module(), signature_blob(), generic_context()).method_signature(*context_);
  });
}

uint32_t Method::parameter_count() {
  if (token_ == 0) return static_cast<uint32_t>(signature().parameters.size());
  return read_method_header(signature_blob()).parameter_count;
}

TokenResolver& Method::resolver() {
  if (source() != this) return source()->resolver();
  return *lazily(resolver_, [&] { return make_metadata_resolver(this); });
}

const MethodBody* Method::body() {
  if (source() != this) return source()->body();
  if (kind_ != MethodKind::Defined && kind_ != MethodKind::Dynamic) return nullptr;
  return lazily(body_, [&] { return resolver().load_body(); });
}

}  // namespace hunch::vm
