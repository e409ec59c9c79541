#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "pack/trim/row.h"

namespace hunch::pack {

// The runtime properties that are true or false.
using Switches = std::map<std::string, bool, std::less<>>;

// What a library says is constant once its feature switches are fixed: in ILLink.Substitutions.xml, and with
// FeatureSwitchDefinition and FeatureGuard.
class Features {
 public:
  explicit Features(const Switches& switches) : switches_(switches) {}

  const Switches& switches() const { return switches_; }

  // What the method is to return in place of running its body. One with no result has 0.
  std::optional<int64_t> substitution_for(Row method);

  // Also for a getter that only passes on such a constant.
  std::optional<int64_t> constant_of(vm::Method* method);
  std::optional<int64_t> constant_of(vm::Field* field);

  // Takes a ManifestResource row.
  bool keeps_resource(Row resource);

 private:
  void read(vm::Module* module);
  void read_substitutions(vm::Module& module, vm::Bytes text);
  void read_attributes(vm::Module& module);
  void leave_out_symbol_reader(vm::Module& core_library);
  std::optional<int64_t> evaluate(vm::Method* method);

  const Switches& switches_;
  std::set<vm::Module*> modules_read_;
  std::map<Row, int64_t> substitutions_;  // Of methods and of fields.
  std::map<Row, std::optional<int64_t>> results_;
  std::set<std::pair<vm::Module*, std::string>> removed_resources_;
};

}  // namespace hunch::pack
