#include "runtime/image/image_writer.h"

#include <algorithm>

#include "base/os_processor.h"
#include "runtime/image/image_keys.h"
#include "vm/failure.h"
#include "vm/loader/assembly.h"
#include "vm/loader/load_context.h"
#include "vm/loader/world.h"
#include "vm/profile/method_state.h"
#include "vm/types/method.h"

namespace hunch::runtime {

using jit::Symbol;

namespace {

// The file may have been replaced since it was loaded.
FileStamp stamp_of_unchanged(const std::string& path, std::span<const Extent> extents, uint64_t hash) {
  const std::optional<FileStamp> stamp = stamp_of(path);
  return stamp && file_has_hash(path, extents, hash) ? *stamp : FileStamp{};
}

}  // namespace

ImageWriter::ImageWriter(vm::World& world) {
  for (vm::Assembly* assembly : world.default_context().assemblies()) modules_.push_back(assembly->module());
  buffer_.add_one(ImageHeader{});
}

LinkId ImageWriter::link_or_none(Symbol symbol, const void* subject) {
  return subject != nullptr ? links_.number_of({symbol, subject}) : no_link;
}

std::vector<RegionRecord> ImageWriter::describe_regions(const vm::Code& code) {
  std::vector<RegionRecord> records;
  for (const vm::CodeRegion& region : code.regions) {
    records.push_back({region.kind, region.parent, region.depth, region.landing_pad_offset,
                       link_or_none(Symbol::Type, region.caught_type), no_link});
    if (const vm::Filter* filter = region.filter) {
      records.back().filter_method = links_.number_of({Symbol::Method, filter->method});
      records.back().filter_il_offset = filter->il_offset;
      records.back().filter_variable_offsets = buffer_.add(filter->variable_offsets);
    }
  }
  return records;
}

void ImageWriter::add(const jit::Compilation& compilation) {
  const vm::Code& code = *compilation.code;
  vm::Method* method = code.methods[0].method;
  std::vector<uint8_t> bytes(code.start, code.start + code.size_in_bytes);
  std::vector<RelocationRecord> relocations;
  for (const auto& [offset, reference] : compilation.relocations) {
    relocations.push_back(
        {offset, links_.number_of(reference.link), reference.addend, reference.is_hashed, reference.is_wide()});
    jit::relocate(&bytes[offset], reference.is_wide(), 0);
  }
  std::vector<InlinedRecord> methods;
  for (const vm::InlinedMethod& inlined : code.methods)
    methods.push_back({links_.number_of({Symbol::Method, inlined.method}), inlined.caller_il_offset, inlined.caller});
  const std::vector<RegionRecord> regions = describe_regions(code);
  std::vector<LinkId> modules;
  for (const auto [kind, subject] : compilation.assumptions) {
    if (kind != vm::Assumption::Kind::MethodIsInlined) continue;
    modules.push_back(links_.link_to(static_cast<const vm::Method*>(subject)->module()));
  }

  const CodeRecord record{code.tier,
                          code.saved_registers,
                          method->state.load()->instructions_per_call,
                          buffer_.add(bytes),
                          buffer_.add(relocations),
                          buffer_.add(code.safepoints),
                          buffer_.add(code.stack_maps),
                          buffer_.add(code.spilled_roots),
                          buffer_.add(code.frame_roots),
                          buffer_.add(methods),
                          buffer_.add(regions),
                          buffer_.add(code.variable_offsets),
                          buffer_.add(modules)};
  index_.push_back({key_of(method), buffer_.add_one(record)});
}

std::vector<uint8_t> ImageWriter::finish() {
  std::vector<AssemblyRecord> assemblies;
  for (vm::Module* module : modules_) {
    const std::vector<Extent> extents = extents_of(*module);
    assemblies.push_back(
        {hash_assembly(module->file(), extents), buffer_.add(extents), buffer_.add(module->assembly()->name())});
    std::ranges::copy(module->metadata().version_id(), assemblies.back().version_id.begin());
    assemblies.back().stamp = stamp_of_unchanged(module->file().path(), extents, assemblies.back().hash);
  }
  std::ranges::sort(index_, {}, &IndexEntry::key);
  ImageHeader header{.build = hash_of_this_build(),
                     .processor_features = jit::processor_features(),
                     .instruction_limits = std::bit_cast<uint32_t>(os::instruction_limits()),
                     .assemblies = buffer_.add(assemblies),
                     .links = buffer_.add(links_.records()),
                     .index = buffer_.add(index_)};
  std::ranges::copy(image_signature, header.signature.begin());
  buffer_.overwrite(0, header);
  buffer_.overwrite(offsetof(ImageHeader, checksum), checksum_of_image(buffer_.bytes()));
  return buffer_.take();
}

}  // namespace hunch::runtime
