#include "runtime/debugger/channel.h"

#include <fmt/core.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <charconv>

#include "base/result.h"
#include "base/text.h"

namespace hunch::runtime::debugger {
namespace {

constexpr size_t longest_header = 1024;
constexpr size_t longest_message = 64 << 20;
constexpr int deepest_nesting = 64;

size_t length_in(const std::string& header) {
  constexpr std::string_view label = "content-length:";
  const size_t found = in_lower_case(header).find(label);
  const size_t digits = found != std::string::npos ? header.find_first_not_of(' ', found + label.size()) : found;
  size_t length = 0;
  if (digits == std::string::npos ||
      std::from_chars(&header[digits], header.data() + header.size(), length).ec != std::errc())
    throw Error{"a message does not start with its Content-Length"};
  if (length > longest_message) throw Error{fmt::format("a message is longer than {} MB", longest_message >> 20)};
  return length;
}

const Json* member(const Json& object, const char* key, bool (Json::*has_type)() const noexcept, const char* wanted) {
  const auto found = object.find(key);
  if (found == object.end() || found->is_null()) return nullptr;
  if (!((*found).*has_type)()) throw Error{fmt::format("'{}' must be {}", key, wanted)};
  return &*found;
}

Json response_to(const Json& request, bool is_success) {
  return object_of({{"type", "response"},
                    {"request_seq", number_in(request, "seq")},
                    {"command", text_in(request, "command")},
                    {"success", is_success}});
}

}  // namespace

bool Channel::fill() {
  std::array<char, 16384> buffer;
  const ssize_t count = TEMP_FAILURE_RETRY(read(input_, buffer.data(), buffer.size()));
  if (count > 0) unread_.append(buffer.data(), count);
  return count > 0;
}

std::optional<Json> Channel::take() {
  constexpr std::string_view blank_line = "\r\n\r\n";
  const size_t end_of_header = std::string_view(unread_).substr(0, longest_header).find(blank_line);
  if (end_of_header == std::string::npos) {
    if (unread_.size() >= longest_header) throw Error{"a message has no header"};
    return std::nullopt;
  }
  const size_t start = end_of_header + blank_line.size();
  const size_t length = length_in(unread_.substr(0, end_of_header));
  if (unread_.size() - start < length) return std::nullopt;
  const auto limit_depth = [](int depth, Json::parse_event_t, Json&) {
    if (depth > deepest_nesting) throw Error{fmt::format("a message is nested more than {} deep", deepest_nesting)};
    return true;
  };
  Json message = Json::parse(unread_.substr(start, length), limit_depth, false);
  unread_.erase(0, start + length);
  if (!message.is_object()) throw Error{"a message is not a JSON object"};
  response_to(message, false);  // So that it can be refused later.
  return message;
}

void Channel::send(Json message) {
  const std::lock_guard lock(mutex_);
  message["seq"] = ++sent_count_;
  const std::string content = message.dump(-1, ' ', false, Json::error_handler_t::replace);
  const std::string framed = fmt::format("Content-Length: {}\r\n\r\n{}", content.size(), content);
  // A host may not have ignored SIGPIPE.
  const bool is_socket = input_ == output_;
  for (std::string_view rest = framed; !rest.empty();) {
    const ssize_t count =
        is_socket ? ::send(output_, rest.data(), rest.size(), MSG_NOSIGNAL) : write(output_, rest.data(), rest.size());
    if (count < 0 && errno != EINTR) return;
    rest.remove_prefix(std::max<ssize_t>(count, 0));
  }
}

void Channel::close() {
  const std::lock_guard lock(mutex_);
  output_ = -1;
}

void Channel::send_event(std::string_view name, Json body) {
  send(object_of({{"type", "event"}, {"event", name}, {"body", std::move(body)}}));
}

void Channel::respond(const Json& request, Json body) {
  Json response = response_to(request, true);
  response["body"] = body.is_null() ? Json::object() : std::move(body);
  send(std::move(response));
}

void Channel::refuse(const Json& request, const std::string& reason) {
  Json response = response_to(request, false);
  response["message"] = reason;
  response["body"] = Json::object();
  send(std::move(response));
}

std::string text_in(const Json& object, const char* key, const char* otherwise) {
  const Json* found = member(object, key, &Json::is_string, "a string");
  return found != nullptr ? found->get<std::string>() : otherwise;
}

int64_t number_in(const Json& object, const char* key, int64_t otherwise) {
  const Json* found = member(object, key, &Json::is_number_integer, "an integer");
  return found != nullptr ? found->get<int64_t>() : otherwise;
}

bool switch_in(const Json& object, const char* key, bool otherwise) {
  const Json* found = member(object, key, &Json::is_boolean, "true or false");
  return found != nullptr ? found->get<bool>() : otherwise;
}

const Json& object_in(const Json& object, const char* key) {
  static const Json empty = Json::object();
  // Lua has one kind of empty table, so Neovim sends an array.
  if (const auto found = object.find(key); found != object.end() && found->is_array() && found->empty()) return empty;
  const Json* found = member(object, key, &Json::is_object, "an object");
  return found != nullptr ? *found : empty;
}

const Json& array_in(const Json& object, const char* key) {
  static const Json empty = Json::array();
  const Json* found = member(object, key, &Json::is_array, "an array");
  return found != nullptr ? *found : empty;
}

Json object_of(std::initializer_list<std::pair<const char*, Json>> members) {
  Json object = Json::object();
  for (const auto& [key, value] : members) object[key] = value;
  return object;
}

}  // namespace hunch::runtime::debugger
