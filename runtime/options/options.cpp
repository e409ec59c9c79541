#include "runtime/options/options.h"

#include <fmt/core.h>

#include "base/result.h"

namespace hunch::runtime {

void add_property(Properties& properties, std::string_view assignment) {
  const size_t equals = assignment.find('=');
  if (equals == 0 || equals == std::string_view::npos)
    throw Error{fmt::format("--property takes NAME=VALUE, not '{}'", assignment)};
  properties[std::string(assignment.substr(0, equals))] = assignment.substr(equals + 1);
}

}  // namespace hunch::runtime
