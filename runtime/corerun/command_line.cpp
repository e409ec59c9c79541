#include "runtime/corerun/command_line.h"

#include <fmt/core.h>
#include <getopt.h>

#include <charconv>

namespace hunch::runtime {
namespace {

enum OptionId : int {
  ClrPath = 'c',
  Help = 'h',
  Property = 'p',
  MissingValue = ':',
  Unrecognised = '?',
  // The rest have no short form.
  ShowVersion = 256,
  RuntimeConfig,
  DepsFile,
  ProbingPath,
  CompileAll,
  Tier,
  NoGdv,
  Profile,
  SaveProfile,
  Image,
  SaveImage,
  Cache,
  ShowCache,
  ClearCache,
  PrecompileLibrary,
  Stats,
  Disasm,
  DumpIr,
  Explain,
  ExplainJson,
  FlameGraph,
  DebugAdapter,
  DebuggerSocket,
  Stress,
};

// "+" stops at the first argument that is not an option, and ":" leaves the error messages to us.
constexpr const char* short_options = "+:c:hp:";

constexpr option long_options[] = {
    {"clr-path", required_argument, nullptr, ClrPath},
    {"property", required_argument, nullptr, Property},
    {"help", no_argument, nullptr, Help},
    {"version", no_argument, nullptr, ShowVersion},
    {"runtimeconfig", required_argument, nullptr, RuntimeConfig},
    {"depsfile", required_argument, nullptr, DepsFile},
    {"additionalprobingpath", required_argument, nullptr, ProbingPath},
    {"compile-all", no_argument, nullptr, CompileAll},
    {"tier", required_argument, nullptr, Tier},
    {"no-gdv", no_argument, nullptr, NoGdv},
    {"profile", required_argument, nullptr, Profile},
    {"save-profile", required_argument, nullptr, SaveProfile},
    {"image", required_argument, nullptr, Image},
    {"save-image", required_argument, nullptr, SaveImage},
    {"cache", required_argument, nullptr, Cache},
    {"show-cache", no_argument, nullptr, ShowCache},
    {"clear-cache", no_argument, nullptr, ClearCache},
    {"precompile-library", no_argument, nullptr, PrecompileLibrary},
    {"stats", no_argument, nullptr, Stats},
    {"disasm", required_argument, nullptr, Disasm},
    {"dump-ir", required_argument, nullptr, DumpIr},
    {"explain", optional_argument, nullptr, Explain},
    {"explain-json", required_argument, nullptr, ExplainJson},
    {"flame-graph", required_argument, nullptr, FlameGraph},
    {"debug-adapter", no_argument, nullptr, DebugAdapter},
    {"debugger-socket", required_argument, nullptr, DebuggerSocket},
    {"stress", required_argument, nullptr, Stress},
    {},
};

std::string_view file_name(std::string_view value, std::string_view option) {
  if (value.empty()) throw Error{fmt::format("{} needs a file", option)};
  return value;
}

TierPolicy parse_tier(std::string_view tier) {
  if (tier == "0") return TierPolicy::Tier0Only;
  if (tier == "1") return TierPolicy::Tier1Only;
  throw Error{fmt::format("--tier takes 0 or 1, not '{}'", tier)};
}

bool& stress_flag(Options& options, std::string_view mode) {
  if (mode == "tiering") return options.stress_tiering;
  if (mode == "guards") return options.stress_guards;
  if (mode == "invalidation") return options.stress_invalidation;
  if (mode == "gc") return options.stress_gc;
  throw Error{fmt::format("--stress takes tiering, guards, invalidation or gc, not '{}'", mode)};
}

void add_stress_modes(Options& options, std::string_view modes) {
  for (size_t start = 0; start <= modes.size();) {
    const size_t end = std::min(modes.find(',', start), modes.size());
    stress_flag(options, modes.substr(start, end - start)) = true;
    start = end + 1;
  }
}

Error unrecognised(std::string_view argument) {
  // For a long option that it knows, getopt_long leaves its identifier in optopt.
  if (argument.starts_with("--") && optopt != 0) {
    return {fmt::format("{} takes no value", argument.substr(0, argument.find('=')))};
  }
  return {fmt::format("unknown option '{}'", argument)};
}

// `argument` is the option as the user wrote it.
void apply(OptionId id, std::string_view value, std::string_view argument, CommandLine& command_line) {
  Options& options = command_line.options;
  switch (id) {
    case ClrPath: options.clr_path = value; break;
    case Property: add_property(options.properties, value); break;
    case Help: command_line.action = CommandLine::Action::ShowHelp; break;
    case ShowVersion: command_line.action = CommandLine::Action::ShowVersion; break;
    case RuntimeConfig: options.config_path = value; break;
    case DepsFile: options.dependencies_path = value; break;
    case ProbingPath: options.probing_paths.emplace_back(value); break;
    case CompileAll: command_line.compiles_all = true; break;
    case Tier: options.tier_policy = parse_tier(value); break;
    case NoGdv: options.no_gdv = true; break;
    case Profile: options.profile_path = file_name(value, "--profile"); break;
    case SaveProfile: options.saved_profile_path = file_name(value, "--save-profile"); break;
    case Image: options.image_path = file_name(value, "--image"); break;
    case SaveImage: options.saved_image_path = file_name(value, "--save-image"); break;
    case Cache:
      if (value.empty()) throw Error{"--cache takes a folder or off"};
      command_line.cache_choice = value;
      break;
    case ShowCache: command_line.action = CommandLine::Action::ShowCache; break;
    case ClearCache: command_line.action = CommandLine::Action::ClearCache; break;
    case PrecompileLibrary: command_line.action = CommandLine::Action::PrecompileLibrary; break;
    case Stats: options.stats = true; break;
    case Disasm: options.disasm = value; break;
    case DumpIr: options.dump_ir = value; break;
    case Explain: options.explain = value; break;
    case ExplainJson: options.explain_json = value; break;
    case FlameGraph: options.flame_graph_path = file_name(value, "--flame-graph"); break;
    case DebugAdapter: command_line.action = CommandLine::Action::AdaptDebugger; break;
    case DebuggerSocket: std::from_chars(value.begin(), value.end(), options.debugger_socket.emplace(-1)); break;
    case Stress: add_stress_modes(options, value); break;
    case MissingValue: throw Error{fmt::format("{} needs a value", argument)};
    case Unrecognised: throw unrecognised(argument);
  }
}

}  // namespace

Result<CommandLine> parse_command_line(int argc, char* const* argv) {
  CommandLine command_line;
  const auto only_prints = [&] {
    return command_line.action == CommandLine::Action::ShowHelp ||
           command_line.action == CommandLine::Action::ShowVersion;
  };
  optind = 1;
  try {
    while (!only_prints()) {
      const char* argument = argv[optind];
      const int id = getopt_long(argc, argv, short_options, long_options, nullptr);
      if (id == -1) break;
      apply(static_cast<OptionId>(id), optarg ? optarg : "", argument, command_line);
    }
  } catch (const Error& error) {
    return error;
  }
  if (only_prints()) return command_line;
  if (command_line.action == CommandLine::Action::PrecompileLibrary && optind < argc)
    return Error{"--precompile-library takes no assembly"};
  if (command_line.action == CommandLine::Action::AdaptDebugger && argc != 2)
    return Error{"--debug-adapter stands alone: the editor's launch request has the program and its options"};
  if (command_line.action != CommandLine::Action::Run) {
    if (optind < argc) return Error{"--show-cache and --clear-cache take no assembly, and --cache names their folder"};
    return command_line;
  }

  if (optind >= argc) return Error{"no assembly to run"};
  command_line.app_path = argv[optind];
  command_line.app_arguments.assign(argv + optind + 1, argv + argc);
  if (command_line.compiles_all && !command_line.app_arguments.empty())
    return Error{"--compile-all takes one assembly"};
  return command_line;
}

std::string_view help_text() {
  return R"(usage: corerun [options] app.dll [arguments]

Runs a .NET program on Hunch, with the installed .NET 10 or 11 class library.
An app that was published as a single file may stand in place of app.dll.

  -c, --clr-path=FOLDER      Use the class library in FOLDER.
  -p, --property=NAME=VALUE  Set a runtime property, overriding app.runtimeconfig.json.
      --runtimeconfig=FILE   Read FILE in place of app.runtimeconfig.json.
      --depsfile=FILE        Read FILE in place of app.deps.json.
      --additionalprobingpath=FOLDER
                             Look for the app's NuGet packages in FOLDER too.
      --debug-adapter        Run nothing: serve an editor's debugger, by the Debug Adapter
                             Protocol on stdin and stdout.
  -h, --help                 Show this text.
      --version              Show Hunch's version.

Compiling:
      --tier=0               Never optimise.
      --tier=1               Optimise every method at its first call.
      --no-gdv               Make no guesses (guarded devirtualization).
      --save-profile=FILE    At exit, write what was hot and what each call site saw to FILE.
      --profile=FILE         Start from such a profile.
      --save-image=FILE      Run nothing: compile the methods of --profile into FILE.
      --image=FILE           Start with the code in such an image.
      --compile-all          Run nothing: load every type, compile each method that is not
                             generic in both tiers, and list what fails.

The cache keeps compiled code for later runs:
      --cache=FOLDER|off     Keep it in FOLDER, or use none. The default is ~/.cache/hunch.
      --show-cache           Run nothing: list what it holds for each program.
      --clear-cache          Run nothing: empty it.
      --precompile-library   Run nothing: compile the class library's common code into this
                             installation, for every program's first run. Repeat it when
                             .NET is updated.

Reports, on stderr. A PATTERN selects methods by name.
      --explain[=PATTERN]    Show each guess, and whether it was inlined or why not.
      --explain-json=FILE    Write the guesses to FILE as JSON Lines.
      --flame-graph=FILE     Sample the program, and at exit draw where its time went in FILE,
                             as SVG. Calls whose guesses miss are marked.
      --disasm=PATTERN       Show machine code.
      --dump-ir=PATTERN      Show the compiler's intermediate representation.
      --stats                Show the runtime's counts and times at exit.

Testing. Repeat --stress, or give a list with commas, to combine modes.
      --stress=tiering       Optimise almost at once, on the calling thread.
      --stress=guards        Make guesses that miss.
      --stress=invalidation  Invalidate running code at random.
      --stress=gc            Collect often, moving objects, and verify the heap.

Environment:
  HUNCH_CACHE                A folder or off, unless --cache is given.
  HUNCH_CACHE_LIMIT          The most that the cache may hold, such as 500M. The default is 1G.
  HUNCH_GDB                  If 1, gdb can name compiled code and unwind through it.
  XDG_CACHE_HOME             Stands for ~/.cache.
  CORE_ROOT                  The class library's folder, unless --clr-path gives it.
  CORE_LIBRARIES             Folders with further assemblies, separated by colons.
  DOTNET_ROOT                An installation of .NET, tried before the one on PATH.
  DOTNET_ROLL_FORWARD, DOTNET_TieredCompilation, DOTNET_TieredPGO, DOTNET_JitDisasm,
  DOTNET_PerfMapEnabled, DOTNET_GCHeapHardLimit, DOTNET_GCgen0size, DOTNET_gcConcurrent,
  DOTNET_STARTUP_HOOKS, DOTNET_EnableDiagnostics, DOTNET_DiagnosticPorts,
  DOTNET_EnableEventPipe, DOTNET_DbgEnableMiniDump
                             As for dotnet.

The exit code is the program's own, 1 if it could not be started, or 134 after an unhandled exception.
)";
}

}  // namespace hunch::runtime
