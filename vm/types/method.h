#pragma once

#include <atomic>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "vm/metadata/flags.h"
#include "vm/metadata/il_body.h"
#include "vm/types/signature.h"

namespace hunch::vm {

class LoadContext;
class Module;
class TokenResolver;
class World;
struct MethodState;

enum class MethodKind : uint8_t {
  Defined,  // A MethodDef row, with or without IL.
  Dynamic,  // Made at run time, with IL from its own resolver.
  Stub,
  ArrayGet,  // The methods of array types. They take one int for each dimension...
  ArraySet,
  ArrayAddress,
  // ...but a constructor takes lengths, or (lower bound, length) pairs; for a jagged vector, a length for each level.
  ArrayConstructor,
};

// Methods whose bodies the JIT makes up around a target.
enum class StubKind : uint8_t {
  None,
  Unboxing,             // The target's signature, but `this` is a box.
  OpenDelegate,         // Ignores `this` and passes its parameters to the target, the target's own `this` first.
  OpenVirtualDelegate,  // The same, with a virtual call.
  Multicast,            // The signature of its target, a delegate's Invoke. Calls each delegate of the invocation list.
  DynamicInterface,     // The signature of its target, an interface method. Asks `this` who implements it.
  Invoke,               // static void(IntPtr, IntPtr), for vm::invoke.
  Callback,             // static void(IntPtr, IntPtr), for calls from native code.
  HostEntry,            // Likewise, for a host: see vm/execution/host.h.
  NativeFunction,  // The signature of its target, a delegate's Invoke. Calls the C function that the delegate wraps.
  Structure,       // Converts a T for Marshal's methods. Its target is Marshal.DestroyStructure<T>, which only names T.

  // The forms in which a method that returns a task is awaited. They take its arguments, and return its outcome: see
  // async_methods.h.
  Awaited,
  AwaitedAsTask,  // What an async method throws is caught and thrown again, as if a task had held it meanwhile.
  WithoutResult,  // Its target is one of those two. It is awaited as a plain Task.
  Resumed,        // static Continuation(Continuation, ref byte result). Carries on where its target was suspended.
};

// The part that a method plays in runtime async. docs/async.md explains them.
enum class AsyncRole : uint8_t {
  None,
  Launcher,   // An async method, as it is declared. It calls its body, and makes a task of the outcome.
  Primitive,  // A method of CoreLib that can only be awaited, such as AsyncHelpers.Await.
  // The rest are stubs.
  Adapter,        // The JIT makes it up. Those below have the IL of their source.
  Body,           // A launcher, awaited.
  PrimitiveBody,  // A primitive, awaited.
  Resumer,        // One of those two, resumed.
  Forwarder,      // An ordinary method, awaited. It awaits the task that its IL returns.
};

struct LocalVariable {
  Type* type;
  bool is_pinned;
};

struct MethodBody {
  Bytes il;
  std::span<const LocalVariable> locals;
  std::span<const ExceptionClause> clauses;  // Inner ones first. Their offsets lie within the IL.
  Token locals_signature;
  uint16_t max_stack;
  bool init_locals;
};

// What a P/Invoke names. Both texts are followed by a NUL.
struct NativeImport {
  std::string_view library;
  std::string_view entry_point;
  uint16_t flags;  // See import_flags.
};

// One exact method: a definition, its owner's arguments and its own. Methods compare by address, and that address is
// also the method's managed code pointer. Like a Type, it loads its parts on demand, on any thread.
class Method {
 public:
  std::atomic<const void*> entry;  // Where calls jump. It starts as World::compile_stub.
  std::atomic<MethodState*> state = nullptr;

  // A static method of `owner` whose IL and tokens come from `resolver`. The signature must last as long as `context`.
  static Method* make_dynamic(LoadContext& context, Type* owner, std::string_view name, const Signature* signature,
                              TokenResolver* resolver);

  Type* owner() const { return owner_; }
  World& world() const;
  LoadContext& context() const { return *context_; }
  Module* module() const;
  Token token() const { return token_; }  // Its MethodDef, or 0 unless kind() is Defined.
  MethodKind kind() const { return kind_; }
  std::string_view name() const { return name_; }  // Followed by a NUL. A stub has its target's name.
  std::string display_name();                      // As in C#, without namespaces: "Relay.Id<string>".

  // The instantiation of a generic method definition is its own parameters.
  TypeList instantiation() const { return {arguments_, argument_count_}; }
  bool is_generic() const { return argument_count_ != 0; }
  bool is_generic_definition() const { return is_generic() && uninstantiated_ == this; }
  bool contains_generic_parameters() const;
  Method* uninstantiated() const { return uninstantiated_; }  // On the same exact owner; itself if not generic.
  Method* instantiate(TypeList arguments);                    // Does not check constraints.
  Method* instantiate(Type* argument) { return instantiate({&argument, 1}); }
  GenericContext generic_context() const;

  uint16_t attributes() const { return attributes_; }  // See member_flags and method_flags.
  bool is_static() const { return has(member_flags::is_static); }
  bool is_public() const { return (attributes_ & member_flags::access_mask) == member_flags::is_public; }
  bool is_virtual() const { return has(method_flags::is_virtual); }
  bool is_final() const { return has(method_flags::is_final); }
  bool is_abstract() const { return has(method_flags::is_abstract); }
  bool is_pinvoke() const { return has(method_flags::pinvoke); }
  bool requires_security_object() const { return has(method_flags::require_security_object); }
  bool is_constructor() const { return has(method_flags::runtime_special_name) && name_ == ".ctor"; }
  bool is_class_constructor() const { return has(method_flags::runtime_special_name) && name_ == ".cctor"; }

  uint16_t implementation_attributes() const { return implementation_; }  // See implementation_flags.
  bool is_no_inlining() const { return implemented(implementation_flags::no_inlining); }
  bool is_aggressive_inlining() const { return implemented(implementation_flags::aggressive_inlining); }
  bool is_no_optimization() const { return implemented(implementation_flags::no_optimization); }
  bool is_aggressive_optimization() const { return implemented(implementation_flags::aggressive_optimization); }
  bool is_synchronized() const { return implemented(implementation_flags::synchronized); }
  bool is_internal_call() const { return implemented(implementation_flags::internal_call); }
  bool is_runtime_implemented() const { return implemented(implementation_flags::runtime); }  // As in delegates.

  bool has_attribute(std::string_view namespace_name, std::string_view name) const;
  bool is_intrinsic() const;           // Whether it is in CoreLib and marked [Intrinsic].
  NativeImport native_import() const;  // Requires is_pinvoke().
  // Whether it is a P/Invoke of the runtime itself.
  bool is_qcall() const { return is_pinvoke() && native_import().library == "QCall"; }

  const Signature& signature();
  Bytes signature_blob() const;  // Empty unless kind() is Defined.
  uint32_t parameter_count();    // Loads no types.

  // Null if its source has no IL. An [UnsafeAccessor] method has IL, made on demand.
  const MethodBody* body();
  TokenResolver& resolver();

  // For a virtual instance method: its slot in the vtable, or its position among an interface's virtual methods.
  uint32_t vtable_slot();

  Method* stub(StubKind kind);
  StubKind stub_kind() const { return stub_kind_; }
  Method* stub_target() const { return stub_target_; }  // Null unless it is a stub.

  AsyncRole async_role() const { return async_role_; }
  bool is_awaited_form() const { return async_role_ >= AsyncRole::Adapter; }
  // The method whose IL it has. That is itself, but for some awaited forms.
  Method* source() { return async_role_ > AsyncRole::Adapter ? stub_target_->source() : this; }
  // What a stack trace calls a frame of it, or null if it shows none.
  Method* shown_as();

 private:
  friend class MethodFactory;

  enum class Answer : uint8_t { Unknown, No, Yes };

  Method(Type* owner, LoadContext& context, MethodKind kind, std::string_view name);

  bool has(uint16_t flag) const { return (attributes_ & flag) != 0; }
  bool implemented(uint16_t flags) const { return (implementation_ & flags) == flags; }

  Type* owner_;
  LoadContext* context_;
  std::string_view name_;
  Type* const* arguments_ = nullptr;
  Method* uninstantiated_ = this;
  Method* stub_target_ = nullptr;
  std::atomic<const Signature*> signature_ = nullptr;
  std::atomic<const MethodBody*> body_ = nullptr;
  std::atomic<TokenResolver*> resolver_ = nullptr;
  Token token_ = 0;
  uint16_t attributes_ = 0;
  uint16_t implementation_ = 0;
  uint16_t argument_count_ = 0;
  MethodKind kind_;
  StubKind stub_kind_ = StubKind::None;
  AsyncRole async_role_ = AsyncRole::None;
  mutable std::atomic<Answer> is_intrinsic_ = Answer::Unknown;
};

}  // namespace hunch::vm
