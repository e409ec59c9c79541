// Stack traces as the program sees them. A StackFrameHelper has an array for each fact about the frames.
// CoreLib reads the PDBs itself.

#include "vm/exceptions/stack_trace.h"

#include "base/bundle.h"
#include "base/files.h"
#include "base/result.h"
#include "runtime/corelib/core_natives.h"
#include "runtime/natives/qcall.h"
#include "vm/execution/invoke.h"
#include "vm/loader/assembly.h"
#include "vm/loader/load_context.h"
#include "vm/objects/allocation.h"
#include "vm/objects/fields.h"
#include "vm/objects/reflection_objects.h"
#include "vm/objects/root.h"
#include "vm/types/method.h"
#include "vm/types/type.h"

namespace hunch::runtime {
namespace {

// CoreLib's calls into the runtime, which on .NET have no frame of their own.
bool is_hidden(const vm::TraceFrame& frame) {
  const vm::Method* method = frame.method;
  if (method->is_pinvoke()) {
    return method->module()->is_core_library() && method->is_qcall() &&
           method->name() != "ThrowInvalidCastExceptionInternal";  // See throw_sites.h.
  }
  return method->owner()->is(vm::CoreType::RuntimeMethodHandle) && method->name() == "InvokeMethod";
}

std::vector<vm::TraceFrame> shown_frames(std::vector<vm::TraceFrame> frames) {
  std::erase_if(frames, is_hidden);
  return frames;
}

std::vector<vm::TraceFrame> frames_of(vm::Object* exception) {
  if (exception != nullptr) return shown_frames(vm::read_stack_trace(vm::stored_stack_trace(exception)));
  std::vector<vm::TraceFrame> frames;
  vm::for_each_logical_frame([&](const vm::LogicalFrame& frame) {
    vm::Thread::current().poll();
    frames.push_back({frame, false});
    return true;
  });
  return shown_frames(std::move(frames));
}

template <typename T>
T& entry(ObjectHandleOnStack helper, vm::LiteralName column, size_t frame) {
  return vm::field<vm::Array*>(helper.get(), column)->elements<T>()[frame];
}

void allocate_columns(ObjectHandleOnStack helper, size_t frame_count) {
  for (vm::Field* field : helper.get()->type->instance_fields()) {
    if (!field->type()->is_vector()) continue;
    vm::Array* column = vm::new_vector(field->type(), static_cast<intptr_t>(frame_count));
    vm::store_reference(&helper.get()->at<vm::Array*>(vm::Object::data_offset + field->offset()), column);
  }
}

std::string_view directory_of(std::string_view path) { return path.substr(0, path.rfind('/')); }

std::string symbols_path_of(const std::string& path) { return path.substr(0, path.rfind('.')) + ".pdb"; }

// CoreLib can open only real files.
vm::Bytes symbols_in_memory(const vm::PeFile& file) {
  const BundledFile* bundled = find_bundled(symbols_path_of(file.path()));
  try {
    return bundled != nullptr ? bundled->contents() : file.symbols();
  } catch (const Error&) {
    return {};  // A trace is still of use without its lines.
  }
}

// Looking for symbols loads a metadata reader, which is seldom worth doing for the assemblies in the framework's
// folder.
bool may_have_symbols(const vm::PeFile& file) {
  const std::string& path = file.path();
  if (path.empty() || file.embeds_symbols()) return true;
  if (directory_of(path) != directory_of(this_world().core_library()->assembly()->path())) return true;
  return file_exists(symbols_path_of(path)) || file_exists(symbols_path_of(path_outside_bundle(path)));
}

void describe_source(ObjectHandleOnStack helper, size_t frame, vm::Method* method) {
  const vm::PeFile& file = method->module()->file();
  if (method->token() == 0 || method->module()->assembly()->is_dynamic() || !may_have_symbols(file)) return;
  entry<vm::Token>(helper, "rgiMethodToken", frame) = method->token();

  // A PDB must match the image that was loaded, for the file at its path may have been replaced since.
  entry<const void*>(helper, "rgLoadedPeAddress", frame) = file.contents().data();
  entry<uint32_t>(helper, "rgiLoadedPeSize", frame) = file.contents().size();
  entry<bool>(helper, "rgiIsFileLayout", frame) = true;
  const vm::Bytes symbols = symbols_in_memory(file);
  entry<const void*>(helper, "rgInMemoryPdbAddress", frame) = symbols.data();
  entry<uint32_t>(helper, "rgiInMemoryPdbSize", frame) = symbols.size();
  if (!file.path().empty()) {
    vm::Object* path = vm::new_string(path_outside_bundle(file.path()));
    vm::store_reference(&entry<vm::Object*>(helper, "rgAssemblyPath", frame), path);
  }
  vm::Method* get_assembly = vm::named_method(this_world().core_type(vm::CoreType::RuntimeType), "get_Assembly");
  auto* assembly = vm::call<vm::Object*>(get_assembly, vm::runtime_type_object(method->owner()));
  vm::store_reference(&entry<vm::Object*>(helper, "rgAssembly", frame), assembly);
}

// The helper names its methods by address, which would not keep them loaded.
void keep_loaded(ObjectHandleOnStack helper, std::span<const vm::TraceFrame> frames) {
  std::vector<vm::Object*> anchors;
  for (const vm::TraceFrame& frame : frames) {
    if (vm::Object* anchor = frame.method->context().anchor()) anchors.push_back(anchor);
  }
  if (anchors.empty()) return;
  const vm::RootedReferences rooted(anchors);
  vm::Array* array = vm::new_vector(this_world().core_type(vm::CoreType::Object)->vector_type(), std::ssize(anchors));
  vm::copy_with_barriers(array->elements(), anchors.data(), std::span(anchors).size_bytes());
  vm::set_field(helper.get(), "dynamicMethods", array);
}

void get_frames(ObjectHandleOnStack helper, Bool32 needs_source, ObjectHandleOnStack exception) {
  const std::vector<vm::TraceFrame> frames = frames_of(exception.get());
  keep_loaded(helper, frames);
  allocate_columns(helper, frames.size());
  vm::field<int32_t>(helper.get(), "iFrameCount") = static_cast<int32_t>(frames.size());
  for (size_t i = 0; i < frames.size(); ++i) {
    vm::Thread::current().poll();
    entry<vm::Method*>(helper, "rgMethodHandle", i) = frames[i].method;
    entry<uint32_t>(helper, "rgiOffset", i) = frames[i].code_offset;
    entry<uint32_t>(helper, "rgiILOffset", i) = frames[i].il_offset;
    entry<bool>(helper, "rgiLastFrameFromForeignExceptionStackTrace", i) = frames[i].ends_foreign_trace;
    if (needs_source != 0) describe_source(helper, i, frames[i].method);
  }
}

// Exception.TargetSite. Like a frame's method, it is the definition and not an instantiation.
void throwing_method(ObjectHandleOnStack trace, ObjectHandleOnStack result) {
  const std::vector<vm::TraceFrame> frames = shown_frames(vm::read_stack_trace(trace.get()));
  if (frames.empty()) return;
  vm::Method* method = frames.front().method;
  if (method->token() != 0) method = method->owner()->definition()->method_for(method->token());
  result.set(vm::runtime_method_stub_object(method));
}

}  // namespace

NativeList stack_trace_natives() {
  static const Native natives[] = {
      native<throwing_method>("ExceptionNative_GetMethodFromStackTrace"),
      native<get_frames>("StackTrace_GetStackFramesInternal"),
  };
  return natives;
}

}  // namespace hunch::runtime
