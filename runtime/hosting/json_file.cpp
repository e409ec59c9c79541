#include "runtime/hosting/json_file.h"

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>

#include "base/bundle.h"

namespace hunch::runtime {
namespace {

// Writing a nested value back out as a property's text is recursive.
constexpr int max_depth = 64;

bool limit_depth(int depth, Json::parse_event_t, Json&) {
  if (depth > max_depth) throw Error{fmt::format("it is nested more than {} deep", max_depth)};
  return true;
}

template <typename T>
const T& member_or_empty(const Json& object, const std::string& name, Json::value_t type) {
  static const T empty;
  const auto member = object.find(name);
  if (member == object.end() || member->is_null()) return empty;
  if (member->type() != type) expect_type(*member, type, fmt::format("\"{}\"", name));
  return member->get_ref<const T&>();
}

}  // namespace

Json parse_json_object(std::string_view text) {
  if (text.empty()) throw Error{"the file is empty"};
  if (text.find('\0') != std::string_view::npos) throw Error{"the file is not UTF-8 text"};
  try {
    Json document = Json::parse(text, limit_depth, /*allow_exceptions=*/true, /*ignore_comments=*/true);
    expect_type(document, Json::value_t::object, "the top level");
    return document;
  } catch (const Json::exception& exception) {
    // Drops the leading "[json.exception.parse_error.101] ".
    const std::string_view message = exception.what();
    throw Error{fmt::format("not valid JSON: {}", message.substr(message.find(' ') + 1))};
  }
}

std::string read_text_file(const std::string& path) {
  if (const BundledFile* bundled = find_bundled(path)) return {bundled->contents().begin(), bundled->contents().end()};
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "rbe"), std::fclose);
  if (!file) throw Error{std::strerror(errno)};
  std::string content;
  char chunk[4096];
  while (const size_t size = std::fread(chunk, 1, sizeof chunk, file.get())) content.append(chunk, size);
  if (std::ferror(file.get())) throw Error{std::strerror(errno)};
  return content;
}

void expect_type(const Json& value, Json::value_t type, std::string_view what) {
  if (value.type() == type) return;
  throw Error{fmt::format("{} must be a JSON {}, but is a JSON {}", what, Json(type).type_name(), value.type_name())};
}

const Json::object_t& object_member(const Json& object, const std::string& name) {
  return member_or_empty<Json::object_t>(object, name, Json::value_t::object);
}

const Json::array_t& array_member(const Json& object, const std::string& name) {
  return member_or_empty<Json::array_t>(object, name, Json::value_t::array);
}

const std::string& string_member(const Json& object, const std::string& name) {
  return member_or_empty<std::string>(object, name, Json::value_t::string);
}

}  // namespace hunch::runtime
