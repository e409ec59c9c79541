#pragma once

#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "tests/support/corerun.h"
#include "tests/support/paths.h"

namespace hunch::testing {

using Words = std::vector<std::string>;

inline const std::string fixtures = HUNCH_SOURCE_DIR "/tests/pack/fixtures/";

// Compiles fixtures/NAME.cs into `folder`, and returns the assembly's path.
std::string compile_fixture(const TemporaryDirectory& folder, const std::string& name, Words options = {});

Outcome run_hunch_pack(Words arguments);

// What hunch-pack made of an assembly, in a temporary folder whose name has a space and an accent.
class PackedApp {
 public:
  PackedApp(const std::string& assembly, Words options);

  const Outcome& packing() const { return packing_; }
  const std::string& folder() const { return folder_; }
  bool has_file(const std::string& name) const;

  Outcome run(Words arguments = {}, const Words& environment = {}) const;

 private:
  TemporaryDirectory parent_;
  std::string folder_;
  std::string launcher_;
  Outcome packing_;
};

}  // namespace hunch::testing
