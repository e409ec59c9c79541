#pragma once

#include <map>
#include <tuple>
#include <utility>
#include <vector>

#include "jit/ir/freeze.h"
#include "runtime/image/assembly_table.h"

namespace hunch::vm {
struct SideExit;
}  // namespace hunch::vm

namespace hunch::runtime {

// Gives each address that an image's code needs a record, from which a LinkDecoder can find it again. Each function
// throws a NotSupported failure for what no other process could find.
class LinkEncoder final : public jit::LinkWriter {
 public:
  LinkEncoder(ImageBuffer& tables, AssemblyTable& assemblies);

  LinkId number_of(jit::Link link) override;
  LinkId link_to(vm::Module* module) { return number_of({jit::Symbol::None, module}); }
  LinkId link_to(const vm::Type* type) { return number_of({jit::Symbol::Type, type}); }
  LinkId link_to(const vm::Method* method) { return number_of({jit::Symbol::Method, method}); }

  // Binding it loads the assemblies that resolving the TypeRef does. no_link if that is none, or has not been done.
  LinkId link_to_reference(vm::Module* module, uint32_t type_reference);

  // The assemblies that are named by all the links asked for since the last call.
  AssemblyTable::SetId take_assemblies() { return std::exchange(named_, 0); }

  const std::vector<LinkRecord>& records() const { return records_; }

 private:
  using Kind = LinkRecord::Kind;

  struct Known {
    const void* subject;
    AssemblyTable::SetId assemblies;
    jit::Symbol symbol;
  };

  LinkId& slot_of(jit::Link link);
  LinkId add(jit::Link link, const LinkRecord& record, AssemblyTable::SetId assemblies);
  LinkRecord describe(jit::Link link);
  LinkRecord describe_name(const std::optional<NameStep>& step);
  LinkRecord describe_exit(const vm::SideExit& exit);

  ImageBuffer& tables_;
  AssemblyTable& assemblies_;
  std::vector<LinkRecord> records_;
  std::vector<Known> known_;                                       // Beside `records_`.
  std::vector<LinkId> slots_ = std::vector<LinkId>(256, no_link);  // A hash table, with linear probing.
  AssemblyTable::SetId named_ = 0;
  std::map<std::tuple<vm::Module*, uint32_t, vm::Module*>, LinkId> references_;  // From, through and to.
  std::map<const uint8_t*, ExitRecord> graphs_;                                  // The exits of one graph share it.
};

}  // namespace hunch::runtime
