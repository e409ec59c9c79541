#include "runtime/image/link_decoder.h"

#include "base/os_own_file.h"
#include "vm/code/side_exit.h"
#include "vm/failure.h"
#include "vm/loader/assembly.h"
#include "vm/loader/load_context.h"
#include "vm/loader/world.h"
#include "vm/objects/string_literals.h"
#include "vm/types/method.h"
#include "vm/types/type.h"

namespace hunch::runtime {

using Kind = LinkRecord::Kind;

LinkDecoder::LinkDecoder(vm::World& world, ImageView image, std::vector<std::string> paths)
    : world_(world),
      image_(image),
      paths_(std::move(paths)),
      records_(image[image.header().links]),
      values_(world.default_context().array<std::atomic<int64_t>>(records_.size())) {}

jit::LinkReader::Entry LinkDecoder::read(LinkId id) {
  return {get<void>(records_[id].kind == Kind::Derived ? records_[id].base : id), value(id)};
}

// Some links make a new record, and threads that race must agree on one.
int64_t LinkDecoder::bind(LinkId id) {
  const LinkRecord& record = records_[id];
  const int64_t found = record.kind == Kind::Derived
                            ? jit::value_of({static_cast<jit::Symbol>(record.number), get<void>(record.base)})
                            : reinterpret_cast<int64_t>(find(record));
  int64_t known = 0;
  return values_[id].compare_exchange_strong(known, found) ? found : known;
}

const void* LinkDecoder::find(const LinkRecord& record) {
  const auto type = [&] { return get<vm::Type>(record.base); };
  const auto method = [&] { return get<vm::Method>(record.base); };
  switch (record.kind) {
    case Kind::Module: return find_module(record.number);
    case Kind::Type: return get<vm::Module>(record.base)->resolve_type(record.number);
    case Kind::TypeInstance: return type()->instantiate(arguments_of(record));
    case Kind::Vector: return type()->vector_type();
    case Kind::Array: return type()->array_type(record.number);
    case Kind::Pointer: return type()->pointer_type();
    case Kind::ByRef: return type()->byref_type();
    case Kind::Method: return type()->method_at(record.number);
    case Kind::MethodInstance: return method()->instantiate(arguments_of(record));
    case Kind::Stub: return method()->stub(static_cast<vm::StubKind>(record.number));
    case Kind::Field: return type()->field_for(record.number);
    case Kind::String: return find_string(record);
    case Kind::SideExit: return make_exit(record);
    default: return os::own_file().data() + record.number;
  }
}

vm::Module* LinkDecoder::find_module(uint32_t index) {
  const AssemblyRecord& record = image_[image_.header().assemblies][index];
  const std::span<const char> name = image_[record.name];
  vm::Assembly* assembly = world_.default_context().find_known({{name.data(), name.size()}});
  if (assembly == nullptr || assembly->path() != paths_[index])
    vm::fail(vm::FailureKind::FileLoad, paths_[index] + " is not the file that its name binds to");
  if (!std::ranges::equal(assembly->module()->metadata().version_id(), record.version_id))
    vm::fail(vm::FailureKind::FileLoad, paths_[index] + " has been replaced since the program started");
  return assembly->module();
}

const void* LinkDecoder::find_string(const LinkRecord& record) {
  const std::span<const char16_t> text = image_[FileSpan<char16_t>{record.items, record.number}];
  const vm::Object* frozen = vm::string_literal(world_.default_context(), {text.data(), text.size()}).frozen;
  if (frozen == nullptr) vm::fail(vm::FailureKind::NotSupported, "the program has interned one of its literals");
  return frozen;
}

// It teaches the profile nothing. The code that will replace the image's has exits that do.
const void* LinkDecoder::make_exit(const LinkRecord& record) {
  const auto& exit = image_.at<ExitRecord>(record.items);
  for (const LinkId id : image_[exit.fragile_links]) value(id);
  vm::LoadContext& context = world_.default_context();
  return context.make<vm::SideExit>(nullptr, get<vm::Method>(record.base), exit.il_offset, exit.number,
                                    image_[exit.frozen_graph], context.make<std::atomic<uint32_t>>(), false);
}

std::vector<vm::Type*> LinkDecoder::arguments_of(const LinkRecord& record) {
  std::vector<vm::Type*> arguments;
  arguments.reserve(record.number);
  for (const LinkId id : image_[FileSpan<LinkId>{record.items, record.number}]) arguments.push_back(get<vm::Type>(id));
  return arguments;
}

}  // namespace hunch::runtime
