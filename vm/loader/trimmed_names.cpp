#include "vm/loader/trimmed_names.h"

#include <fmt/core.h>
#include <strings.h>

#include "vm/loader/assembly.h"
#include "vm/loader/module.h"
#include "vm/metadata/byte_writer.h"
#include "vm/metadata/metadata_root.h"

namespace hunch::vm {
namespace {

std::string_view lines_in(const Module& module, std::string_view stream) {
  const Bytes metadata = module.file().metadata();
  return metadata.empty() ? "" : as_text(MetadataRoot::parse(metadata).stream(stream));
}

bool has_line(std::string_view lines, std::string_view wanted, bool ignores_case) {
  for (size_t end = 0; (end = lines.find('\n')) != std::string_view::npos; lines.remove_prefix(end + 1)) {
    if (end == wanted.size() && (ignores_case ? strncasecmp : strncmp)(lines.data(), wanted.data(), end) == 0)
      return true;
  }
  return false;
}

}  // namespace

void fail_if_type_was_trimmed(const Module& module, std::string_view full_name, bool ignores_case) {
  if (!has_line(lines_in(module, trimmed_types_stream), full_name, ignores_case)) return;
  fail(FailureKind::TypeLoad,
       fmt::format("Could not resolve type '{}' in assembly '{}'. It was trimmed.", full_name,
                   module.assembly()->name()),
       std::string(full_name));
}

// Not FileNotFound, which is what CoreLib would make a null of.
void fail_if_assembly_was_trimmed(const Module& core_library, const AssemblyName& name) {
  if (!name.culture.empty() || !has_line(lines_in(core_library, trimmed_assemblies_stream), name.name, true)) return;
  fail(FailureKind::FileLoad, fmt::format("Could not load file or assembly '{}'. It was trimmed.", name.name),
       std::string(name.name));
}

std::optional<Failure> failure_to_list_types(const Module& module) {
  const std::string_view lines = lines_in(module, trimmed_types_stream);
  if (lines.empty()) return std::nullopt;
  const std::string first(lines.substr(0, lines.find('\n')));
  return Failure{FailureKind::TypeLoad,
                 fmt::format("Could not list the types of assembly '{0}', since some were trimmed, such as '{1}'. "
                             "Pack it with --root={0}.",
                             module.assembly()->name(), first),
                 first};
}

}  // namespace hunch::vm
