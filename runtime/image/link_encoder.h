#pragma once

#include <map>
#include <vector>

#include "jit/ir/freeze.h"
#include "runtime/image/image_buffer.h"

namespace hunch::vm {
class Field;
class Module;
struct SideExit;
}  // namespace hunch::vm

namespace hunch::runtime {

// Gives each address that an image's code needs a record, from which a LinkDecoder can find it again.
class LinkEncoder final : public jit::LinkWriter {
 public:
  // `modules` are in the order of the image's assemblies.
  LinkEncoder(ImageBuffer& buffer, const std::vector<vm::Module*>& modules) : buffer_(buffer), modules_(modules) {}

  // Throws a NotSupported failure for what no other process could find.
  LinkId number_of(jit::Link link) override;
  LinkId link_to(vm::Module* module);

  const std::vector<LinkRecord>& records() const { return records_; }

 private:
  using Kind = LinkRecord::Kind;

  LinkId link_to(vm::Type* type) { return number_of({jit::Symbol::Type, type}); }
  LinkId link_to(vm::Method* method) { return number_of({jit::Symbol::Method, method}); }

  LinkRecord describe(jit::Link link);
  LinkRecord describe_name(const std::optional<NameStep>& step);
  LinkRecord describe_exit(const vm::SideExit& exit);

  ImageBuffer& buffer_;
  const std::vector<vm::Module*>& modules_;
  std::vector<LinkRecord> records_;
  std::map<std::pair<jit::Symbol, const void*>, LinkId> ids_;
  std::map<const uint8_t*, ExitRecord> graphs_;  // The exits of one graph share it.
};

}  // namespace hunch::runtime
