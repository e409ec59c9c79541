#include "runtime/hosting/app_config.h"

#include <strings.h>

#include <filesystem>

#include "base/files.h"
#include "runtime/hosting/json_file.h"

namespace hunch::runtime {
namespace {

constexpr const char* roll_forward_names[] = {"Disable", "LatestPatch", "Minor", "LatestMinor", "Major", "LatestMajor"};

void read_policy(const Json& holder, FrameworkReference& reference) {
  const auto choose = [&](RollForward policy) {
    reference.roll_forward = policy;
    reference.has_default_policy = false;
  };
  if (const Json older = holder.value("rollForwardOnNoCandidateFx", Json()); !older.is_null())
    choose(parse_no_candidate_policy(older.dump(), R"("rollForwardOnNoCandidateFx")"));
  if (const std::string& policy = string_member(holder, "rollForward"); !policy.empty())
    choose(parse_roll_forward(policy, R"("rollForward")"));
  if (const Json applies = holder.value("applyPatches", Json()); !applies.is_null()) {
    expect_type(applies, Json::value_t::boolean, R"("applyPatches")");
    reference.applies_patches = applies.get<bool>();
  }
}

// `options` may hold the policy of all frameworks.
FrameworkReference read_framework(const Json& framework, const Json& options) {
  expect_type(framework, Json::value_t::object, "each framework");
  const std::string& name = string_member(framework, "name");
  const std::string& version = string_member(framework, "version");
  if (name.empty() || version.empty()) throw Error{R"(a framework needs a "name" and a "version")"};
  const std::optional<Version> parsed = Version::parse(version);
  if (!parsed) throw Error{fmt::format(R"("{}" is not a version such as "10.0.0")", version)};

  FrameworkReference reference{name, *parsed};
  read_policy(options, reference);
  read_policy(framework, reference);
  return reference;
}

AppConfig read_config(const Json& document) {
  if (!document.empty() && !document.contains("runtimeOptions"))
    throw Error{fmt::format(R"(it has "{}" and no "runtimeOptions")", document.begin().key())};
  const Json options = object_member(document, "runtimeOptions");
  AppConfig config{.target_framework = string_member(options, "tfm")};
  if (options.contains("framework") && !options["framework"].is_null()) {
    config.frameworks.push_back(read_framework(options["framework"], options));
  }
  for (const Json& framework : array_member(options, "frameworks")) {
    config.frameworks.push_back(read_framework(framework, options));
  }
  for (const Json& framework : array_member(options, "includedFrameworks")) {
    config.frameworks.push_back(read_framework(framework, Json::object()));
    config.is_self_contained = true;
  }
  if (options.contains("additionalProbingPaths")) {
    for (const Json& path : options["additionalProbingPaths"]) {  // A lone string is a range of one.
      expect_type(path, Json::value_t::string, "each probing path");
      config.probing_paths.push_back(path.get<std::string>());
    }
  }
  for (const auto& [name, value] : object_member(options, "configProperties")) {
    config.properties[name] = value.is_string() ? value.get<std::string>() : value.dump();
  }
  return config;
}

AppConfig read_if_present(const std::string& path) {
  return file_exists(path) ? read_json_file(path, read_config) : AppConfig{};
}

}  // namespace

RollForward parse_roll_forward(const std::string& text, std::string_view origin) {
  for (size_t i = 0; i < std::size(roll_forward_names); i++) {
    if (strcasecmp(text.c_str(), roll_forward_names[i]) == 0) return static_cast<RollForward>(i);
  }
  throw Error{
      fmt::format("{} must be Disable, LatestPatch, Minor, LatestMinor, Major or LatestMajor, not '{}'", origin, text)};
}

RollForward parse_no_candidate_policy(const std::string& text, std::string_view origin) {
  if (text == "0") return RollForward::LatestPatch;
  if (text == "1") return RollForward::Minor;
  if (text == "2") return RollForward::Major;
  throw Error{fmt::format("{} must be 0, 1 or 2, not '{}'", origin, text)};
}

std::string_view name_of(RollForward policy) { return roll_forward_names[static_cast<int>(policy)]; }

AppConfig parse_app_config(std::string_view json) { return read_config(parse_json_object(json)); }

AppConfig read_app_config(const std::string& path) {
  AppConfig config = read_if_present(path);
  AppConfig development = read_if_present(std::filesystem::path(path).replace_extension(".dev.json"));
  config.properties.merge(development.properties);
  for (std::string& directory : development.probing_paths) config.probing_paths.push_back(std::move(directory));
  return config;
}

}  // namespace hunch::runtime
