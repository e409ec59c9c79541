#include "pack/trim/trim.h"

#include <fmt/core.h>

#include <filesystem>

#include "base/files.h"
#include "base/result.h"
#include "pack/rewrite/symbols.h"
#include "pack/trim/descriptors.h"
#include "pack/trim/runtime_roots.h"
#include "pack/trim/scan_body.h"
#include "pack/trim/trimmed_module.h"
#include "pack/trim/type_names.h"
#include "runtime/hosting/launch_plan.h"
#include "runtime/names/fingerprint.h"
#include "runtime/names/text_names.h"
#include "runtime/profiles/profile_file.h"
#include "runtime/symbols/find_symbols.h"
#include "vm/failure.h"
#include "vm/loader/assembly.h"
#include "vm/loader/load_context.h"
#include "vm/loader/trimmed_names.h"
#include "vm/loader/world.h"
#include "vm/metadata/byte_writer.h"
#include "vm/metadata/il_body.h"
#include "vm/types/method.h"
#include "vm/types/type.h"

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

// Empty if it has none that can be used.
std::vector<uint8_t> symbols_of(Module& module, TrimmedApp& app) {
  try {
    std::vector<uint8_t> symbols = runtime::find_symbols(module.file());
    if (!symbols.empty()) rewrite_symbols(symbols, {});  // To see that it can be done.
    return symbols;
  } catch (const Failure& failure) {
    app.warnings.insert(fmt::format("{}: its line numbers are lost, since its PDB cannot be read: {}",
                                    module.file().path(), failure.message));
    return {};
  }
}

// Each PDB is written as a file, and the code that inflates an embedded one needs a library of 1 MB.
void leave_out_embedded_symbols(Scanner& scanner, Module& home) {
  Type* type = find_named_type("System.Reflection.PortableExecutable.PEReader, System.Reflection.Metadata", home).type;
  Method* method = type != nullptr ? type->try_find_method("DecodeEmbeddedPortablePdbDebugDirectoryData") : nullptr;
  if (method != nullptr && !scanner.marks().has(definition_of(method), Use::Reached))
    scanner.features().leave_out(method);
}

// Open reflection may load a plug-in that has a PDB.
void keep_symbol_reader_if_needed(Scanner& scanner, World& world, TrimmedApp& app) {
  const auto has_symbols = [&](Module* module) { return !symbols_of(*module, app).empty(); };
  if (!scanner.has_open_reflection() && std::ranges::none_of(scanner.marks().modules(), has_symbols)) return;
  if (!scanner.has_open_reflection()) leave_out_embedded_symbols(scanner, *world.core_library());
  scanner.marks().start_root("line numbers in stack traces");
  if (Method* reader = scanner.features().restore_symbol_reader(*world.core_library())) scan_body(scanner, reader);
  scanner.run();
}

std::string list_trimmed_types(const Marks& marks, Module& module) {
  const Metadata& metadata = module.metadata();
  std::string lines;
  for (const Table table : {Table::TypeDef, Table::ExportedType}) {
    for (const Token row : metadata.rows(table)) {
      const bool is_nested = table == Table::TypeDef
                                 ? metadata.enclosing_type(row) != 0
                                 : table_of(metadata.get(column::exported_type_implementation, row)) == table;
      if (is_nested || marks.has({&module, row}, Use::Kept)) continue;
      const auto [namespace_name, name] = metadata.type_name(row);
      lines += fmt::format("{}{}{}\n", namespace_name, namespace_name.empty() ? "" : ".", name);
    }
  }
  return lines;
}

std::string list_trimmed_assemblies(const Marks& marks, const runtime::LaunchPlan& plan) {
  std::string lines;
  for (const std::filesystem::path path : plan.assembly_paths()) {
    const auto is_from_path = [&](const Module* module) { return module->file().path() == path; };
    if (std::ranges::none_of(marks.modules(), is_from_path)) lines += path.stem().native() + "\n";
  }
  return lines;
}

void add_module(TrimmedApp& app, Scanner& scanner, Module& module, const runtime::LaunchPlan& plan) {
  const TrimmedModule selection(scanner, module);
  try {
    // Without open reflection, nothing can ask for what is gone.
    const bool says_what_is_gone = scanner.has_open_reflection();
    const std::string types = says_what_is_gone ? list_trimmed_types(scanner.marks(), module) : "";
    const std::string assemblies =
        says_what_is_gone && module.is_core_library() ? list_trimmed_assemblies(scanner.marks(), plan) : "";
    std::vector<MetadataRoot::Stream> streams;
    if (!types.empty()) streams.push_back({trimmed_types_stream, as_bytes(types)});
    if (!assemblies.empty()) streams.push_back({trimmed_assemblies_stream, as_bytes(assemblies)});
    app.assemblies[module.file().path()] = rewrite_module(module, selection, symbols_of(module, app), streams);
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
    if (profile != nullptr) keep_what_ran(scanner, world, *profile);
    TrimmedApp app;
    keep_symbol_reader_if_needed(scanner, world, app);
    if (profile != nullptr) refit(*profile, scanner, world);

    app.warnings.insert(scanner.warnings().begin(), scanner.warnings().end());
    for (Module* module : scanner.marks().modules()) add_module(app, scanner, *module, plan);
    for (const std::string& name : request.questions) app.answers += answer(scanner.marks(), name);
    return app;
  } catch (const Failure& failure) {
    throw Error{fmt::format("{}: {}", plan.app_path, failure.message)};
  }
}

}  // namespace hunch::pack
