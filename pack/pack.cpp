#include "pack/pack.h"

#include <strings.h>

#include <cstring>

#include "base/files.h"
#include "pack/content.h"
#include "pack/folder.h"
#include "pack/rebuild_image.h"
#include "pack/single_file.h"
#include "pack/size_report.h"
#include "pack/trim/trim.h"
#include "runtime/hosting/framework.h"
#include "runtime/hosting/json_file.h"
#include "runtime/hosting/launch_plan.h"
#include "runtime/profiles/profile_file.h"
#include "vm/failure.h"
#include "vm/loader/assembly.h"
#include "vm/metadata/pe_file.h"

namespace hunch::pack {
namespace {

namespace fs = std::filesystem;
using runtime::Json;
using runtime::LaunchPlan;
using runtime::Properties;

constexpr const char* startup_hooks_switch = "System.StartupHookProvider.IsSupported";

// What loads code by name cannot work once that code may be gone, and Hunch has no debugger. An app may turn them on.
constexpr const char* off_when_trimmed[] = {
    "System.Diagnostics.Debugger.IsSupported",
    "System.Reflection.Metadata.MetadataUpdater.IsSupported",
    "System.Resources.ResourceManager.AllowCustomResourceTypes",
    "System.Runtime.InteropServices.BuiltInComInterop.IsSupported",
    "System.Runtime.InteropServices.EnableConsumingManagedCodeFromNativeHosting",
    startup_hooks_switch,
};

// The runtime opens these itself.
constexpr std::string_view vital_libraries[] = {"libSystem.Native", "libSystem.Globalization.Native"};

constexpr std::string_view framework_prefixes[] = {
    "System.",
    "Microsoft.AspNetCore.",
    "Microsoft.CSharp.",
    "Microsoft.VisualBasic.",
    "Microsoft.Win32.",
    "mscorlib.",
    "netstandard.",
    "WindowsBase.",
    "createdump",
    "libSystem.",
    "libclr",
    "libcoreclr",
    "libhostfxr.",
    "libhostpolicy.",
    "libmscor",
};

Switches switches_in(const Properties& properties) {
  Switches switches;
  for (const auto& [name, value] : properties) {
    if (strcasecmp(value.c_str(), "true") == 0) switches[name] = true;
    if (strcasecmp(value.c_str(), "false") == 0) switches[name] = false;
  }
  return switches;
}

// A new folder of our own, for the length of a scope.
class Scratch {
 public:
  explicit Scratch(const fs::path& parent) : path_(fs::absolute(parent / ".hunch-pack-XXXXXX")) {
    fs::create_directories(parent);
    if (mkdtemp(path_.data()) == nullptr)
      throw Error{fmt::format("cannot write to {}: {}", parent.native(), std::strerror(errno))};
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  fs::path path() const { return path_; }

 private:
  std::string path_;
};

class Packer {
 public:
  Packer(const PackOptions& options, LaunchPlan plan)
      : options_(options), plan_(std::move(plan)), app_(plan_.app_path), properties_(plan_.chosen_properties) {}

  void run() {
    check_inputs();
    if (options_.trims) trim_assemblies();
    announce("Gathering files");
    add_runtime();
    add_assemblies();
    add_native_libraries();
    options_.is_single_file ? write_single_file() : write_folder();
    if (trimmed_) fmt::print("{}", trimmed_->answers);
    if (!options_.is_quiet) fmt::print("{}", report_sizes(sizes_, original_sizes_));
  }

 private:
  void announce(std::string_view step) const {
    if (!options_.is_quiet) fmt::print(stderr, "{}...\n", step);
  }

  std::string named_after_app(std::string_view ending) const { return app_.stem().native() + std::string(ending); }

  // A self-contained app shares its folder with the framework, so there only a name tells them apart.
  bool is_of_framework(const fs::path& file) const {
    if (file == app_ || std::ranges::count(plan_.framework_directories, file.parent_path().native()) == 0) return false;
    const std::string name = file.filename();
    return file.parent_path() != app_.parent_path() ||
           std::ranges::any_of(framework_prefixes, [&](std::string_view prefix) { return name.starts_with(prefix); });
  }

  void check_inputs() {
    if (!plan_.bundle_path.empty())
      throw Error{fmt::format("{} is a single-file app already: name the .dll of its build", options_.app_path)};
    std::string app_name;
    try {
      const std::unique_ptr<vm::PeFile> file = vm::PeFile::open(app_);
      if (const std::optional<vm::AssemblyName> name = vm::AssemblyName::read(*file)) app_name = name->name;
    } catch (const vm::Failure& failure) {
      throw Error{fmt::format("{}: {}", options_.app_path, failure.message)};
    }
    if (std::error_code ignored; fs::equivalent(options_.output_directory, app_.parent_path(), ignored))
      throw Error{fmt::format("{} is the app's own folder", options_.output_directory)};
    const std::string path = plan_.settings.applied_to(options_.hosting).profile_path;
    if (path.empty()) return;
    const std::vector<uint8_t> contents = read_file(path);
    try {
      profile_ = runtime::ProfileFile::decode(contents);
    } catch (const Error& error) {
      throw Error{fmt::format("cannot use the profile {}: {}", path, error.reason)};
    }
    if (!profile_->names.find({.kind = runtime::NameKind::Assembly, .text = app_name}))
      warn({fmt::format("the profile {} has no method of {}, so it may be another app's", path, app_name)});
  }

  void warn(const std::set<std::string>& warnings) const {
    for (const std::string& warning : warnings) fmt::print(stderr, "warning: {}\n", warning);
    if (options_.fails_on_warnings && !warnings.empty()) throw Error{"nothing was written, because of the warnings"};
  }

  void trim_assemblies() {
    announce(fmt::format("Finding what {} can reach", app_.filename().native()));
    if (properties_.contains(runtime::startup_hooks_property)) properties_.emplace(startup_hooks_switch, "true");
    for (const char* name : off_when_trimmed) properties_.emplace(name, "false");
    ScanOptions scan{switches_in(properties_), {}, options_.keeps_complete_metadata};
    for (const std::string& path : plan_.assembly_paths()) {
      if (is_of_framework(path)) scan.framework_assemblies.insert(path);
    }
    trimmed_ = trim(plan_, {scan, options_.roots, options_.descriptor_paths, options_.questions},
                    profile_ ? &*profile_ : nullptr);
    warn(trimmed_->warnings);
  }

  // An image is for one build of the runtime, so the folder's own must make it.
  void compile_image(const fs::path& directory) {
    announce(fmt::format("Compiling the {} methods of the profile", profile_->methods.size()));
    rebuild_image(directory / app_.stem(), options_.is_quiet);
    folder_.replace(named_after_app(".image"), read_file(directory / named_after_app(".image")));
  }

  void write_folder() {
    add_content(folder_);
    announce(fmt::format("Writing {} files to {}", folder_.files().size(), options_.output_directory));
    folder_.write(options_.output_directory);
    if (profile_) compile_image(options_.output_directory);
    sizes_ = folder_.sizes();
  }

  // A draft of the executable does that, and is told to put the image beside itself.
  void compile_image_of_single_file() {
    const Scratch scratch(options_.output_directory);
    Properties properties = properties_;
    properties[runtime::image_property] = scratch.path() / named_after_app(".image");
    Folder files = folder_;
    files.replace(named_after_app(".runtimeconfig.json"), config_with(properties));
    Folder draft;
    draft.add_program(app_.stem(), make_single_file(files, app_.stem(), options_).contents);
    draft.write(scratch.path());
    compile_image(scratch.path());
  }

  // The program opens its other files by their paths, so they lie beside it.
  void write_single_file() {
    Folder output;
    add_content(output);
    if (profile_) compile_image_of_single_file();
    const size_t count = output.files().size();
    announce(fmt::format("Writing {}{}", (options_.output_directory / app_.stem()).native(),
                         count == 0 ? "" : fmt::format(", and {} of the app's own files beside it", count)));
    SingleFile file = make_single_file(folder_, app_.stem(), options_);
    sizes_ = output.sizes();
    sizes_.merge(file.sizes);
    output.add_program(app_.stem(), std::move(file.contents));
    output.write(options_.output_directory);
  }

  std::vector<uint8_t> config_with(const Properties& properties) const {
    const Json framework{{"name", runtime::base_framework_name}, {"version", fmt::format("{}.0.0", plan_.release())}};
    const Json config{
        {"runtimeOptions", {{"includedFrameworks", Json::array({framework})}, {"configProperties", properties}}}};
    const std::string text = config.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
    return {text.begin(), text.end()};
  }

  void add_runtime() {
    const fs::path home = options_.runtime_directory;
    folder_.add(app_.stem(), home / "launcher");
    for (const fs::path& file : fs::directory_iterator(home)) {
      if (!options_.is_single_file && is_native_library(file)) folder_.add(file.filename(), file);
    }
    if (profile_) {
      folder_.add(named_after_app(".profile"), profile_->encode());
      properties_[runtime::profile_property] = named_after_app(".profile");
      folder_.add(named_after_app(".image"), std::vector<uint8_t>());
      properties_[runtime::image_property] = named_after_app(".image");
    }
    folder_.add(named_after_app(".runtimeconfig.json"), config_with(properties_));
  }

  bool keeps_assembly_named(const fs::path& name) const { return folder_.files().contains(name); }

  void add_assemblies() {
    std::vector<std::string> paths = plan_.assembly_paths();
    paths.insert(paths.begin(), plan_.app_path);
    for (const std::string& path : paths) {
      const fs::path name = path == plan_.app_path ? fs::path(named_after_app(".dll")) : fs::path(path).filename();
      if (!trimmed_ && fs::exists(path)) {
        folder_.add(name, fs::path(path));
        const fs::path symbols = fs::path(path).replace_extension(".pdb");
        if (fs::exists(symbols)) folder_.add(symbols.filename(), symbols);
      } else if (trimmed_ && trimmed_->assemblies.contains(path) && !keeps_assembly_named(name)) {
        auto& [assembly, symbols] = trimmed_->assemblies[path];
        folder_.add(name, std::move(assembly));
        if (!symbols.empty()) folder_.add(fs::path(name).replace_extension(".pdb"), std::move(symbols));
        original_sizes_[name] = fs::file_size(path);
      }
    }
    for (const fs::path satellite : plan_.further_assembly_paths) add_satellite(satellite);
    for (const fs::directory_entry& entry : fs::directory_iterator(app_.parent_path())) {
      std::error_code ignored;
      for (const fs::path& file : fs::directory_iterator(entry, ignored)) {
        if (!fs::equivalent(entry, options_.output_directory, ignored)) add_satellite(file);
      }
    }
  }

  void add_satellite(const fs::path& file) {
    if (!file.native().ends_with(".resources.dll") || !keeps_assembly_named(file.stem().replace_extension(".dll")))
      return;
    if (fs::exists(file)) folder_.add(file.parent_path().filename() / file.filename(), file);
  }

  // The rest of the framework's are CoreCLR.
  bool needs_framework_library(const fs::path& file) const {
    const std::string name = file.stem();
    if (!name.starts_with("libSystem.")) return false;
    return !trimmed_ || std::ranges::count(vital_libraries, name) != 0 || trimmed_->native_libraries.contains(name);
  }

  void add_native_libraries() {
    for (const std::string& directory : plan_.native_search_directories()) {
      std::error_code ignored;
      for (const fs::path& file : fs::directory_iterator(directory, ignored)) {
        if (is_native_library(file) && (!is_of_framework(file) || needs_framework_library(file)))
          folder_.add(file.filename(), file);
      }
    }
  }

  // Whether a file or a folder beside the app is none of those that have been dealt with.
  bool is_content(const fs::path& name, const std::set<fs::path>& assemblies) const {
    const fs::path path = app_.parent_path() / name;
    std::error_code ignored;
    if (fs::is_directory(path, ignored)) {
      const bool is_for_other_platform = name.parent_path() == "runtimes" &&
                                         std::ranges::count(plan_.runtime_identifiers, name.filename().native()) == 0;
      return !is_for_other_platform && !fs::equivalent(path, options_.output_directory, ignored) &&
             !fs::exists(path / Folder::list_name, ignored);
    }
    const std::string& text = name.native();
    const size_t depth = std::ranges::count(text, '/');
    if (depth == 1 && text.ends_with(".resources.dll"))
      return !assemblies.contains(name.stem().replace_extension(".dll"));
    if (*name.begin() == "runtimes")
      return !assemblies.contains(name.filename()) && !folder_.files().contains(name.filename());
    const bool is_for_host =
        text == named_after_app(".deps.json") || text == named_after_app(".runtimeconfig.dev.json");
    return !is_for_host && !is_of_framework(path) && !folder_.files().contains(name) &&
           !assemblies.contains(name.extension() == ".pdb" ? fs::path(name).replace_extension(".dll") : name);
  }

  // Only a build's output is known to hold nothing but the app's own files.
  void add_content(Folder& output) {
    const fs::path home = app_.parent_path();
    if (!fs::exists(home / named_after_app(".deps.json")))
      return announce(
          fmt::format("Leaving out the other files beside the app, since it has no {}", named_after_app(".deps.json")));
    std::set<fs::path> assemblies{app_.filename()};
    for (const fs::path path : plan_.assembly_paths()) assemblies.insert(path.filename());
    const Content content = list_content(home, [&](const fs::path& name) { return is_content(name, assemblies); });
    warn(content.warnings);
    for (const fs::path& name : content.names) output.add(name, home / name);
  }

  const PackOptions& options_;
  const LaunchPlan plan_;
  const fs::path app_;
  Properties properties_;
  std::optional<runtime::ProfileFile> profile_;
  std::optional<TrimmedApp> trimmed_;
  Folder folder_;
  Folder::Sizes sizes_;
  Folder::Sizes original_sizes_;
};

}  // namespace

void pack(const PackOptions& options) {
  Result<LaunchPlan> plan = plan_launch(options.app_path, options.hosting, runtime::HostEnvironment::of_this_process());
  if (!plan) throw Error{plan.error().reason};
  try {
    Packer(options, std::move(*plan)).run();
  } catch (const fs::filesystem_error& error) {
    throw Error{fmt::format("{}: {}", (error.path2().empty() ? error.path1() : error.path2()).native(),
                            error.code().message())};
  }
}

}  // namespace hunch::pack
