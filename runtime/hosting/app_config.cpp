#include "runtime/hosting/app_config.h"

#include <fmt/core.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <memory>
#include <nlohmann/json.hpp>

namespace hunch::runtime {
namespace {

using Json = nlohmann::json;

// Writing a nested value back out as a property's text is recursive.
constexpr int max_depth = 64;

bool limit_depth(int depth, Json::parse_event_t, Json&) {
  if (depth > max_depth) throw Error{fmt::format("it is nested more than {} deep", max_depth)};
  return true;
}

void expect(const Json& value, Json::value_t type, std::string_view what) {
  if (value.type() == type) return;
  throw Error{fmt::format("{} must be a JSON {}, but is a JSON {}", what, Json(type).type_name(), value.type_name())};
}

// Returns null if the member is absent or is JSON's null.
const Json* find_member(const Json& object, const char* name, Json::value_t type) {
  const auto member = object.find(name);
  if (member == object.end() || member->is_null()) return nullptr;
  expect(*member, type, fmt::format("\"{}\"", name));
  return &*member;
}

FrameworkReference read_framework(const Json& framework) {
  expect(framework, Json::value_t::object, "each framework");
  const Json* name = find_member(framework, "name", Json::value_t::string);
  const Json* version = find_member(framework, "version", Json::value_t::string);
  if (!name || !version) throw Error{R"(a framework needs a "name" and a "version")"};
  const std::optional<Version> parsed = Version::parse(version->get<std::string>());
  if (!parsed) throw Error{fmt::format("{} is not a version such as \"10.0.0\"", version->dump())};
  return {name->get<std::string>(), *parsed};
}

AppConfig read_config(const Json& document) {
  expect(document, Json::value_t::object, "the top level");
  AppConfig config;
  const Json* options = find_member(document, "runtimeOptions", Json::value_t::object);
  if (!options) return config;

  if (const Json* framework = find_member(*options, "framework", Json::value_t::object)) {
    config.frameworks.push_back(read_framework(*framework));
  }
  if (const Json* frameworks = find_member(*options, "frameworks", Json::value_t::array)) {
    for (const Json& framework : *frameworks) config.frameworks.push_back(read_framework(framework));
  }
  if (const Json* properties = find_member(*options, "configProperties", Json::value_t::object)) {
    for (const auto& [name, value] : properties->get_ref<const Json::object_t&>()) {
      config.properties[name] = value.is_string() ? value.get<std::string>() : value.dump();
    }
  }
  return config;
}

Result<std::string> read_file(const std::string& path) {
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "rbe"), std::fclose);
  if (!file) return Error{std::strerror(errno)};
  std::string content;
  char chunk[4096];
  while (const size_t size = std::fread(chunk, 1, sizeof chunk, file.get())) content.append(chunk, size);
  if (std::ferror(file.get())) return Error{std::strerror(errno)};
  return content;
}

}  // namespace

Result<AppConfig> parse_app_config(std::string_view json) {
  if (json.empty()) return Error{"the file is empty"};
  if (json.find('\0') != std::string_view::npos) return Error{"the file is not UTF-8 text"};
  try {
    return read_config(Json::parse(json, limit_depth, /*allow_exceptions=*/true, /*ignore_comments=*/true));
  } catch (const Json::exception& exception) {
    // Drops the leading "[json.exception.parse_error.101] ".
    const std::string_view message = exception.what();
    return Error{fmt::format("not valid JSON: {}", message.substr(message.find(' ') + 1))};
  } catch (const Error& error) {
    return error;
  }
}

Result<AppConfig> read_app_config(const std::string& app_path) {
  const std::string path = std::filesystem::path(app_path).replace_extension(".runtimeconfig.json");
  std::error_code ignored;
  if (!std::filesystem::exists(path, ignored)) return AppConfig{};

  Result<std::string> content = read_file(path);
  Result<AppConfig> config = content ? parse_app_config(*content) : content.error();
  if (!config) return Error{fmt::format("{}: {}", path, config.error().reason)};
  return config;
}

}  // namespace hunch::runtime
