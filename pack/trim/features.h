#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "pack/trim/row.h"

namespace hunch::pack {

// The runtime properties that are true or false.
using Switches = std::map<std::string, bool, std::less<>>;
using Paths = std::set<std::string, std::less<>>;

// What a library says is constant once its feature switches are fixed: in ILLink.Substitutions.xml, and with
// FeatureSwitchDefinition and FeatureGuard.
class Features {
 public:
  Features(const Switches& switches, const Paths& framework_assemblies)
      : switches_(switches), framework_assemblies_(framework_assemblies) {}

  const Switches& switches() const { return switches_; }

  // What the method is to return in place of running its body. One with no result has 0.
  std::optional<int64_t> substitution_for(Row method);

  // Also for a getter that only passes on such a constant.
  std::optional<int64_t> constant_of(vm::Method* method);
  std::optional<int64_t> constant_of(vm::Field* field);

  // Takes a ManifestResource row.
  bool keeps_resource(Row resource);

  // What reads PDBs is a sixth of a small app, so its one caller has no body until this returns that method.
  vm::Method* restore_symbol_reader(vm::Module& core_library);

  // Makes a method that nothing has reached yet return null, or nothing.
  void leave_out(vm::Method* method) { substitutions_[definition_of(method)] = 0; }

 private:
  void read(vm::Module* module);
  void read_substitutions(vm::Module& module, vm::Bytes text);
  void read_attributes(vm::Module& module);
  std::optional<int64_t> evaluate(vm::Method* method);

  const Switches& switches_;
  const Paths& framework_assemblies_;
  std::set<vm::Module*> modules_read_;
  std::map<Row, int64_t> substitutions_;  // Of methods and of fields.
  std::map<Row, std::optional<int64_t>> results_;
  std::set<std::pair<vm::Module*, std::string>> removed_resources_;
};

}  // namespace hunch::pack
