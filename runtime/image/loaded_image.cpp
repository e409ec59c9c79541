#include "runtime/image/loaded_image.h"

#include <fmt/core.h>

#include <algorithm>
#include <system_error>

#include "base/os_processor.h"
#include "base/result.h"
#include "jit/codegen/relocation.h"
#include "runtime/image/image_keys.h"
#include "vm/code/code_services.h"
#include "vm/failure.h"
#include "vm/loader/assembly.h"
#include "vm/loader/load_context.h"
#include "vm/loader/world.h"
#include "vm/profile/method_state.h"
#include "vm/types/method.h"

namespace hunch::runtime {
namespace {

ImageView check_header(vm::Bytes contents) {
  const ImageView image(contents);
  if (!image.has_signature()) throw Error{"it is not an image"};
  if (image.header().checksum != checksum_of_image(contents)) throw Error{"it is damaged"};
  if (image.header().build != hash_of_this_build()) throw Error{"it is for another build of Hunch"};
  if (image.header().processor_features != jit::processor_features())
    throw Error{"it is for a processor with other features"};
  if (image.header().instruction_limits != std::bit_cast<uint32_t>(os::instruction_limits()))
    throw Error{"it is for other settings of DOTNET_EnableHWIntrinsic and its relatives"};
  return image;
}

// Code may rest on any of them, by a constant or a field's offset, so one that has changed spoils all of it.
std::vector<std::string> check_assemblies(vm::World& world, ImageView image) {
  const std::vector<vm::Assembly*> loaded = world.default_context().assemblies();
  std::vector<std::string> paths;
  for (const AssemblyRecord& record : image[image.header().assemblies]) {
    const std::string name(image[record.name].data(), record.name.count);
    const auto assembly = std::ranges::find(loaded, name, &vm::Assembly::name);
    const std::string* path = assembly != loaded.end() ? &(*assembly)->path() : world.find_trusted_assembly(name);
    if (path == nullptr) throw Error{fmt::format("it needs the assembly {}", name)};
    if (stamp_of(*path) != record.stamp && !file_has_hash(*path, image[record.extents], record.hash))
      throw Error{fmt::format("{} has changed", *path)};
    paths.push_back(*path);
  }
  return paths;
}

}  // namespace

std::unique_ptr<LoadedImage> LoadedImage::open(vm::World& world, const std::string& path) {
  std::string reason;
  try {
    return std::make_unique<LoadedImage>(world, path);
  } catch (const Error& error) {
    reason = error.reason;
  } catch (const std::system_error& error) {
    reason = error.code().message();
  }
  fmt::print(stderr, "hunch: ignoring the image {}: {}\n", path, reason);
  return nullptr;
}

LoadedImage::LoadedImage(vm::World& world, const std::string& path)
    : world_(world),
      file_(path),
      image_(check_header(file_.contents())),
      links_(world, image_, check_assemblies(world, image_)) {}

const CodeRecord* LoadedImage::find(vm::Method* method) {
  if (&method->context() != &world_.default_context()) return nullptr;
  for (const IndexEntry& entry :
       std::ranges::equal_range(image_[image_.header().index], key_of(method), {}, &IndexEntry::key)) {
    const auto& record = image_.at<CodeRecord>(entry.record);
    if (links_.get<vm::Method>(image_[record.methods][0].method) == method) return &record;
  }
  return nullptr;
}

std::vector<uint8_t> LoadedImage::relocated_bytes(const CodeRecord& record) {
  std::vector<uint8_t> bytes(image_[record.bytes].begin(), image_[record.bytes].end());
  for (const RelocationRecord& relocation : image_[record.relocations]) {
    const jit::Reference reference{{}, links_.value(relocation.link), relocation.addend, relocation.is_hashed};
    if (reference.is_wide() && !relocation.is_wide) vm::fail(vm::FailureKind::OutOfMemory, "the low 2 GB are full");
    jit::relocate(&bytes[relocation.offset], relocation.is_wide, reference.value());
  }
  return bytes;
}

std::span<const vm::InlinedMethod> LoadedImage::bind_methods(const CodeRecord& record) {
  const auto methods = world_.default_context().array<vm::InlinedMethod>(record.methods.count);
  std::ranges::transform(image_[record.methods], methods.begin(), [&](const InlinedRecord& inlined) {
    return vm::InlinedMethod{links_.get<vm::Method>(inlined.method), inlined.caller_il_offset,
                             static_cast<uint16_t>(inlined.caller)};
  });
  return methods;
}

std::span<const vm::CodeRegion> LoadedImage::bind_regions(const CodeRecord& record) {
  if (record.regions.count == 0) return {};
  vm::LoadContext& context = world_.default_context();
  const auto regions = context.array<vm::CodeRegion>(record.regions.count);
  std::ranges::transform(image_[record.regions], regions.begin(), [&](const RegionRecord& region) {
    vm::Filter* filter =
        region.filter_method == no_link
            ? nullptr
            : context.make<vm::Filter>(links_.get<vm::Method>(region.filter_method), region.filter_il_offset,
                                       image_[region.filter_variable_offsets]);
    return vm::CodeRegion{
        region.kind, region.parent, region.depth, region.landing_pad_offset, links_.get<vm::Type>(region.caught_type),
        filter};
  });
  return regions;
}

const vm::Code* LoadedImage::bind(vm::Method* method) {
  try {
    const CodeRecord* record = find(method);
    if (record == nullptr) return nullptr;
    for (const LinkId module : image_[record->modules]) links_.value(module);
    const std::vector<uint8_t> bytes = relocated_bytes(*record);
    auto* code = method->context().make<vm::Code>(vm::Code{.saved_registers = record->saved_registers,
                                                           .tier = record->tier,
                                                           .entry_kind = vm::EntryKind::Method,
                                                           .safepoints = image_[record->safepoints],
                                                           .stack_maps = image_[record->stack_maps],
                                                           .spilled_roots = image_[record->spilled_roots],
                                                           .frame_roots = image_[record->frame_roots],
                                                           .methods = bind_methods(*record),
                                                           .regions = bind_regions(*record),
                                                           .variable_offsets = image_[record->variable_offsets]});
    world_.code->space.add(bytes, code->alignment(), code);
    method->state.load()->instructions_per_call = record->instructions_per_call;
    bound_count_.fetch_add(1, std::memory_order_relaxed);
    return code;
  } catch (const vm::Failure&) {
    declined_count_.fetch_add(1, std::memory_order_relaxed);
    return nullptr;  // The compiler will meet the same trouble, if it is any, and throw where the program does.
  }
}

jit::LinkReader* LoadedImage::links_for(std::span<const uint8_t> frozen_graph) {
  const vm::Bytes all = image_.contents();
  return std::less()(frozen_graph.data(), all.data()) || !std::less()(frozen_graph.data(), all.data() + all.size())
             ? nullptr
             : &links_;
}

std::string LoadedImage::describe_use() const {
  return fmt::format("image: {} methods, of which {} bound and {} declined", image_.header().index.count,
                     bound_count_.load(), declined_count_.load());
}

}  // namespace hunch::runtime
