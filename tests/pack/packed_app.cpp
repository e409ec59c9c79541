#include "tests/pack/packed_app.h"

#include <filesystem>

namespace hunch::testing {

std::string compile_fixture(const TemporaryDirectory& folder, const std::string& name, Words options) {
  std::string assembly = folder.path() + "/" + name + ".dll";
  options.insert(options.begin(), {HUNCH_SOURCE_DIR "/scripts/csc", assembly, fixtures + name + ".cs"});
  const Outcome outcome = run_program(options);
  EXPECT_EQ(outcome.exit_code, 0) << outcome.out << outcome.err;
  return assembly;
}

Outcome run_hunch_pack(Words arguments) {
  arguments.insert(arguments.begin(), HUNCH_BUILD_DIR "/hunch-pack");
  return run_program(arguments);
}

PackedApp::PackedApp(const std::string& assembly, Words options)
    : folder_(parent_.path() + "/prêt à porter"),
      launcher_(folder_ + "/" + std::filesystem::path(assembly).stem().native()) {
  options.insert(options.end(), {assembly, "-o", folder_});
  packing_ = run_hunch_pack(options);
}

bool PackedApp::has_file(const std::string& name) const { return std::filesystem::exists(folder_ + "/" + name); }

Outcome PackedApp::run(Words arguments, const Words& environment) const {
  EXPECT_EQ(packing_.exit_code, 0) << packing_.err;
  arguments.insert(arguments.begin(), launcher_);
  return run_program(arguments, environment);
}

}  // namespace hunch::testing
