#include "runtime/image/link_decoder.h"

#include <algorithm>
#include <vector>

#include "base/os_own_file.h"
#include "vm/code/side_exit.h"
#include "vm/failure.h"
#include "vm/loader/assembly.h"
#include "vm/loader/load_context.h"
#include "vm/loader/world.h"
#include "vm/objects/string_literals.h"
#include "vm/profile/miss_counter.h"
#include "vm/types/type.h"

namespace hunch::runtime {

using Kind = LinkRecord::Kind;

LinkDecoder::LinkDecoder(vm::World& world, ImageFile& image, AssemblyMatcher& assemblies)
    : world_(world),
      image_(image),
      assemblies_(assemblies),
      memory_((image.tables().links.count + 1) * sizeof(int64_t)) {
  if (!memory_.commit(0, memory_.size())) throw std::bad_alloc();
}

jit::LinkReader::Entry LinkDecoder::read(LinkId id) {
  const LinkRecord& record = record_of(id);
  return {get<void>(record.kind == Kind::Derived ? record.base : id), value(id)};
}

bool LinkDecoder::bind_if_loaded(LinkId id) {
  if (values_[id].load(std::memory_order_acquire) != 0) return true;
  const LinkRecord& record = record_of(id);
  const bool has_parts = record.name_kind == NameKind::Assembly
                             ? assemblies_.find_loaded(record.number) != nullptr
                             : bind_if_loaded(record.base) &&
                                   std::ranges::all_of(image_[FileSpan<LinkId>{record.items, record.argument_count}],
                                                       [&](LinkId argument) { return bind_if_loaded(argument); });
  if (has_parts) bind(id);
  return has_parts;
}

// Some links make a new record, and threads that race must agree on one.
int64_t LinkDecoder::bind(LinkId id) {
  const LinkRecord& record = record_of(id);
  const int64_t found = record.kind == Kind::Derived
                            ? jit::value_of({static_cast<jit::Symbol>(record.number), get<void>(record.base)})
                            : reinterpret_cast<int64_t>(find(record));
  int64_t known = 0;
  return values_[id].compare_exchange_strong(known, found) ? found : known;
}

const void* LinkDecoder::find(const LinkRecord& record) {
  switch (record.kind) {
    case Kind::Name: return find_named(record);
    case Kind::Field: return get<vm::Type>(record.base)->field_for(record.number);
    case Kind::String: return find_string(record);
    case Kind::SideExit: return make_exit(record);
    case Kind::TypeReference: return get<vm::Module>(record.base)->resolve_type(record.number);
    default: return os::own_file().data() + record.number;
  }
}

const void* LinkDecoder::find_named(const LinkRecord& record) {
  if (record.name_kind == NameKind::Assembly) return assemblies_.load(record.number);
  const Named base = named(record.base);
  std::vector<vm::Type*> arguments;
  arguments.reserve(record.argument_count);
  for (const LinkId id : image_[FileSpan<LinkId>{record.items, record.argument_count}])
    arguments.push_back(get<vm::Type>(id));
  return std::visit([](const void* made) { return made; },
                    take_step({record.name_kind, base, record.number, arguments}));
}

Named LinkDecoder::named(LinkId id) {
  const NameKind kind = record_of(id).name_kind;
  if (names_type(kind)) return get<vm::Type>(id);
  if (names_method(kind)) return get<vm::Method>(id);
  return get<vm::Module>(id);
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
  auto* made = context.make<vm::SideExit>(nullptr, get<vm::Method>(record.base), exit.il_offset, exit.number,
                                          image_[exit.frozen_graph]);
  if (exit.is_loop_exit != 0) {
    made->misses = context.make<vm::MissCounter>(nullptr, nullptr, made);
  } else {
    made->profile_count = context.make<std::atomic<uint32_t>>();
  }
  return made;
}

}  // namespace hunch::runtime
