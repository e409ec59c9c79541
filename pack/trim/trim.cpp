#include "pack/trim/trim.h"

#include <fmt/core.h>

#include "base/files.h"
#include "base/result.h"
#include "pack/trim/descriptors.h"
#include "pack/trim/runtime_roots.h"
#include "pack/trim/trimmed_module.h"
#include "pack/trim/type_names.h"
#include "runtime/hosting/launch_plan.h"
#include "runtime/profiles/fingerprint.h"
#include "runtime/profiles/naming.h"
#include "runtime/profiles/profile_file.h"
#include "vm/failure.h"
#include "vm/loader/assembly.h"
#include "vm/loader/load_context.h"
#include "vm/metadata/il_body.h"
#include "vm/types/method.h"
#include "vm/types/type.h"
#include "vm/world.h"

namespace hunch::pack {
namespace {

using namespace vm;

Type* resolve_accessor_type(std::string_view name, Method* accessor) {
  Type* type = find_named_type(name, *accessor->module(), accessor->generic_context()).type;
  if (type == nullptr) fail(FailureKind::TypeLoad, fmt::format("Could not load type '{}'.", name));
  return type;
}

void add_roots(Scanner& scanner, Assembly& app, const TrimRequest& request) {
  Marks& marks = scanner.marks();
  if (Method* main = app.entry_point()) {
    marks.start_root("the entry point");
    scanner.expose(main);
  } else {
    marks.start_root("the library that is packed");
    keep_whole_assembly(scanner, *app.module());
  }
  for (const std::string& root : request.roots) {
    marks.start_root("--root " + root);
    apply_root(scanner, root, *app.module());
  }
  for (const std::string& path : request.descriptor_paths) {
    marks.start_root(path);
    apply_descriptor(scanner, read_file(path), path, *app.module());
  }
  // The app comes first, so that where it is a cause, it is the one that is shown.
  scanner.run();
  marks.start_root("the runtime");
  keep_runtime_roots(scanner, app.context().world());
  scanner.run();
}

// A method that ran and that the scan did not reach was called through reflection.
void keep_what_ran(Scanner& scanner, World& world, const runtime::ProfileFile& profile) {
  scanner.marks().start_root("the profile");
  runtime::NameResolver resolver(world, profile.names);
  for (const runtime::SavedMethod& record : profile.methods) {
    Method* method = resolver.find_method(record.name);
    if (method == nullptr || method->kind() != MethodKind::Defined) continue;
    if (scanner.is_of_framework(method->module()) || scanner.marks().has(definition_of(method), Use::Reached)) continue;
    scanner.expose(method);
    scanner.run();
  }
}

void refit(runtime::ProfileFile& profile, Scanner& scanner, World& world) {
  runtime::NameResolver resolver(world, profile.names);
  for (runtime::SavedMethod& record : profile.methods) {
    Method* method = resolver.find_method(record.name);
    if (method == nullptr || !scanner.dead_code.contains(definition_of(method))) continue;
    std::vector<uint8_t> storage;
    const std::optional<IlBody> body = TrimmedModule(scanner, *method->module()).body_of(method->token(), storage);
    if (body && record.body_hash == runtime::hash_body(method))
      record.body_hash = runtime::hash_body(method->module()->metadata(), *body);
  }
}

std::string answer(const Marks& marks, const std::string& name) {
  const std::vector<std::vector<std::string>> chains = marks.explain(name);
  std::string text = chains.empty() ? fmt::format("Nothing called {} is kept.\n", name) : "";
  for (const std::vector<std::string>& chain : chains) {
    for (size_t i = 0; i < chain.size(); ++i) text += (i == 0 ? "" : "  because ") + chain[i] + "\n";
  }
  return text;
}

void add_module(TrimmedApp& app, Scanner& scanner, Module& module) {
  const TrimmedModule selection(scanner, module);
  try {
    app.assemblies[module.file().path()] = rewrite_module(module, selection);
  } catch (const Failure& failure) {
    throw Error{fmt::format("{}: cannot be trimmed: {}", module.file().path(), failure.message)};
  }
  for (const Token row : module.metadata().rows(Table::ModuleRef)) {
    if (selection.keeps(row)) app.native_libraries.emplace(module.metadata().get(column::module_ref_name, row));
  }
}

}  // namespace

TrimmedApp trim(const runtime::LaunchPlan& plan, const TrimRequest& request, runtime::ProfileFile* profile) {
  try {
    World world;
    world.binder_hooks.resolve_type_name = resolve_accessor_type;
    for (std::string& path : plan.assembly_paths()) world.add_trusted_assembly(std::move(path));
    world.load_core_library();

    Scanner scanner(request.scan);
    add_roots(scanner, *world.default_context().load_file(plan.app_path), request);
    if (profile != nullptr) {
      keep_what_ran(scanner, world, *profile);
      refit(*profile, scanner, world);
    }

    TrimmedApp app{.warnings = scanner.warnings()};
    for (Module* module : scanner.marks().modules()) add_module(app, scanner, *module);
    for (const std::string& name : request.questions) app.answers += answer(scanner.marks(), name);
    return app;
  } catch (const Failure& failure) {
    throw Error{fmt::format("{}: {}", plan.app_path, failure.message)};
  }
}

}  // namespace hunch::pack
