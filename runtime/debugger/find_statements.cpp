#include "runtime/debugger/find_statements.h"

#include <sys/stat.h>

#include <algorithm>

#include "base/function_ref.h"
#include "runtime/symbols/symbol_store.h"
#include "vm/loader/module.h"
#include "vm/metadata/flags.h"

namespace hunch::runtime::debugger {
namespace {

using Identity = std::optional<std::pair<dev_t, ino_t>>;

Identity identity_of(const std::string& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 ? Identity({status.st_dev, status.st_ino}) : std::nullopt;
}

// How many of their last names two paths share. Either may be from Windows.
size_t shared_ending(std::string_view a, std::string_view b) {
  const auto take_last = [](std::string_view& path) {
    const size_t slash = path.find_last_of("/\\");
    const std::string_view last = path.substr(slash + 1);
    path = path.substr(0, slash == std::string_view::npos ? 0 : slash);
    return last;
  };
  size_t count = 0;
  while (!a.empty() && take_last(a) == take_last(b)) count++;
  return count;
}

void for_each_method(const PortablePdb& pdb, FunctionRef<void(vm::Token, const MethodSymbols&)> visit) {
  for (uint32_t index = 0; index < pdb.methods().size(); index++) {
    if (!pdb.methods()[index].points.empty())
      visit(vm::make_token(vm::Table::MethodDef, index + 1), pdb.methods()[index]);
  }
}

// Lower is nearer.
std::optional<std::tuple<int, int64_t, int64_t>> distance(const SequencePoint& point, uint32_t line, uint32_t column) {
  const std::pair wanted(line, column);
  const bool spans =
      std::pair(point.line, point.column) <= wanted && wanted < std::pair(point.end_line, point.end_column);
  if (spans) return {{column != 0 ? 0 : 2, -int64_t{point.line}, -int64_t{point.column}}};
  if (point.line < line) return std::nullopt;
  return {{point.line == line && point.column >= column ? 1 : 3, point.line, point.column}};
}

uint32_t count_parameters(const vm::Module& module, vm::Token method) {
  vm::ByteReader signature(module.metadata().get(vm::column::method_def_signature, method));
  if ((signature.byte() & vm::signature_flags::generic) != 0) signature.compressed();
  return signature.compressed();
}

uint32_t count_listed(std::string_view parameters) {
  uint32_t count = parameters.find_first_not_of("( )") != std::string_view::npos ? 1 : 0;
  int depth = 0;
  for (const char c : parameters) {
    depth += c == '(' || c == '<' || c == '[' ? 1 : c == ')' || c == '>' || c == ']' ? -1 : 0;
    count += c == ',' && depth == 1 ? 1 : 0;
  }
  return count;
}

}  // namespace

std::optional<uint32_t> find_document(const PortablePdb& pdb, const std::string& path) {
  const Identity wanted = identity_of(path);
  std::optional<uint32_t> best;
  size_t most_shared = 0;
  for (uint32_t index = 0; index < pdb.documents().size(); index++) {
    const std::string& document = pdb.documents()[index];
    const size_t shared = shared_ending(document, path);
    if (shared == 0) continue;
    const Identity found = identity_of(document);
    if (document == path || (found && found == wanted)) return index;
    if ((!found || !wanted) && shared > most_shared) std::tie(best, most_shared) = std::pair(index, shared);
  }
  return best;
}

std::vector<Statement> find_line(const PortablePdb& pdb, uint32_t document, uint32_t line, uint32_t column) {
  std::vector<Statement> found;
  std::optional<std::tuple<int, int64_t, int64_t>> least;
  for_each_method(pdb, [&](vm::Token method, const MethodSymbols& symbols) {
    for (const SequencePoint& point : symbols.points) {
      const auto away = point.is_hidden() || point.document != document ? std::nullopt : distance(point, line, column);
      if (!away || (least && away > least)) continue;
      if (away != least) found.clear();
      least = away;
      // The leftmost may not run first, as in a foreach.
      const auto is_on_line = [&](const SequencePoint& other) {
        return other.document == document && other.line == point.line;
      };
      const bool wants_first = column == 0 && point.line >= line;
      if (found.empty() || found.back().method != method)
        found.push_back({method, wants_first ? *std::ranges::find_if(symbols.points, is_on_line) : point});
    }
  });
  return found;
}

std::vector<Statement> find_function(const vm::Module& module, const PortablePdb& pdb, std::string_view name) {
  const std::string_view parameters = name.substr(std::min(name.find('('), name.size()));
  std::string ending = '.' + std::string(name.substr(0, name.size() - parameters.size()));
  std::erase(ending, ' ');
  std::vector<Statement> found;
  for_each_method(pdb, [&](vm::Token method, const MethodSymbols& symbols) {
    if (!('.' + source_name(module, method)).ends_with(ending)) return;
    const vm::Token written = module.metadata().is_valid(symbols.kickoff) ? symbols.kickoff : method;
    if (parameters.empty() || count_parameters(module, written) == count_listed(parameters))
      found.push_back({method, *symbols.place_of(0)});
  });
  return found;
}

std::vector<Statement> find_entry(const vm::Module& module, const PortablePdb& pdb) {
  const vm::Token main = pdb.entry_point() != 0 ? pdb.entry_point() : module.file().entry_point();
  std::vector<Statement> found;
  for_each_method(pdb, [&](vm::Token method, const MethodSymbols& symbols) {
    if (method == main || symbols.kickoff == main) found.push_back({method, *symbols.place_of(0)});
  });
  return found;
}

}  // namespace hunch::runtime::debugger
