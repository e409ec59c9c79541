#include <fmt/core.h>
#include <getopt.h>

#include <cstdlib>
#include <filesystem>

#include "base/result.h"
#include "pack/pack.h"
#include "runtime/hosting/own_files.h"

namespace hunch::pack {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view help = R"(usage: hunch-pack app.dll -o FOLDER [options]

Makes a folder that runs as FOLDER/app with no .NET installed, and that a host can embed.

  -o, --output=FOLDER        Where to write it. What an earlier run wrote there is replaced.
      --single-file          Put the runtime, the assemblies and the native libraries into
                             FOLDER/app itself, which extracts nothing. No host can embed that.
      --compress             Compress all of that file, for a few milliseconds at each start.
      --profile=FILE         Start each run from this profile, which corerun --save-profile made,
                             with the methods that it saw run already compiled.
  -p, --property=NAME=VALUE  Set a runtime property. When trimming, that fixes a feature switch.
  -c, --clr-path=FOLDER      Take the class library from FOLDER.
  -q, --quiet                Show no progress and no sizes.
  -h, --help                 Show this text.
      --version              Show Hunch's version.

Trimming:
      --trim                 Leave out the assemblies, types and methods that the app cannot reach.
      --root=NAME            Keep an ASSEMBLY, a TYPE or a TYPE::MEMBER. Add ", ASSEMBLY" to
                             a type outside the app. May be repeated, like the next two.
      --descriptor=FILE      Keep what this <linker> XML file names.
      --why=NAME             Show why each type, member or assembly of that name is kept.
      --complete-metadata    Keep every member of each type that is kept.
      --warnings-as-errors   Write nothing if there is a warning.
)";

enum OptionId : int {
  Profile = 256,
  SingleFile,
  Compress,
  ShowVersion,
  Trim,
  Root,
  Descriptor,
  Why,
  CompleteMetadata,
  WarningsAsErrors
};

constexpr option long_options[] = {
    {"output", required_argument, nullptr, 'o'},
    {"single-file", no_argument, nullptr, SingleFile},
    {"compress", no_argument, nullptr, Compress},
    {"profile", required_argument, nullptr, Profile},
    {"property", required_argument, nullptr, 'p'},
    {"clr-path", required_argument, nullptr, 'c'},
    {"quiet", no_argument, nullptr, 'q'},
    {"help", no_argument, nullptr, 'h'},
    {"version", no_argument, nullptr, ShowVersion},
    {"trim", no_argument, nullptr, Trim},
    {"root", required_argument, nullptr, Root},
    {"descriptor", required_argument, nullptr, Descriptor},
    {"why", required_argument, nullptr, Why},
    {"complete-metadata", no_argument, nullptr, CompleteMetadata},
    {"warnings-as-errors", no_argument, nullptr, WarningsAsErrors},
    {},
};

std::string find_runtime_directory() {
  const std::string directory = runtime::find_own("packed-runtime", HUNCH_PACKED_RUNTIME);
  if (!fs::exists(directory + "/launcher")) throw Error{fmt::format("the launcher is missing from {}", directory)};
  return directory;
}

void complete(PackOptions& options, int operand_count, char** operands) {
  if (operand_count != 1) throw Error{"name one assembly to pack (see hunch-pack --help)"};
  if (options.output_directory.empty()) throw Error{"name the folder to write, with -o"};
  const bool shapes_trimming = options.keeps_complete_metadata || !options.roots.empty() ||
                               !options.descriptor_paths.empty() || !options.questions.empty();
  if (shapes_trimming && !options.trims) throw Error{"--root, --descriptor, --why and --complete-metadata need --trim"};
  if (options.compresses && !options.is_single_file) throw Error{"--compress needs --single-file"};
  options.app_path = operands[0];
  options.runtime_directory = find_runtime_directory();
}

int run(int argc, char** argv) {
  PackOptions options;
  for (int id = 0; (id = getopt_long(argc, argv, "c:ho:p:q", long_options, nullptr)) != -1;) {
    switch (id) {
      case 'o': options.output_directory = optarg; break;
      case 'p': runtime::add_property(options.hosting.properties, optarg); break;
      case 'c': options.hosting.clr_path = optarg; break;
      case 'q': options.is_quiet = true; break;
      case 'h': fmt::print("{}", help); return EXIT_SUCCESS;
      case ShowVersion: fmt::print("Hunch {}\n", HUNCH_VERSION); return EXIT_SUCCESS;
      case Profile: options.hosting.profile_path = optarg; break;
      case SingleFile: options.is_single_file = true; break;
      case Compress: options.compresses = true; break;
      case Trim: options.trims = true; break;
      case Root: options.roots.emplace_back(optarg); break;
      case Descriptor: options.descriptor_paths.emplace_back(optarg); break;
      case Why: options.questions.emplace_back(optarg); break;
      case CompleteMetadata: options.keeps_complete_metadata = true; break;
      case WarningsAsErrors: options.fails_on_warnings = true; break;
      default: return EXIT_FAILURE;  // getopt_long has said why.
    }
  }
  complete(options, argc - optind, argv + optind);
  pack(options);
  return EXIT_SUCCESS;
}

}  // namespace
}  // namespace hunch::pack

int main(int argc, char** argv) {
  try {
    return hunch::pack::run(argc, argv);
  } catch (const hunch::Error& error) {
    fmt::print(stderr, "hunch-pack: {}\n", error.reason);
    return EXIT_FAILURE;
  }
}
