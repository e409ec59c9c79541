#pragma once

#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

#include "base/result.h"

// What the readers of runtimeconfig.json and deps.json share. These functions throw an Error.
namespace hunch::runtime {

using Json = nlohmann::json;

// The object at the top of a file. Accepts a byte order mark and comments, as dotnet does.
Json parse_json_object(std::string_view text);
std::string read_text_file(const std::string& path);

void expect_type(const Json& value, Json::value_t type, std::string_view what);

// A member that is absent or is JSON's null counts as empty.
const Json::object_t& object_member(const Json& object, const std::string& name);
const Json::array_t& array_member(const Json& object, const std::string& name);
const std::string& string_member(const Json& object, const std::string& name);

// Returns what `read` makes of the file's object. An error starts with the file's path.
template <typename Read>
auto read_json_file(const std::string& path, const Read& read) {
  try {
    return read(parse_json_object(read_text_file(path)));
  } catch (const Error& error) {
    throw Error{fmt::format("{}: {}", path, error.reason)};
  }
}

}  // namespace hunch::runtime
