#pragma once

#include <mutex>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>

namespace hunch::runtime::debugger {

using Json = nlohmann::json;

// Messages of the Debug Adapter Protocol, over descriptors that block and that it borrows.
class Channel {
 public:
  Channel(int input, int output) : input_(input), output_(output) {}

  // Reads once. Returns false at the end of the input.
  bool fill();

  // The next message, if the whole of it has been read. Throws an Error if the input is not the protocol's.
  std::optional<Json> take();

  // Any thread. Each numbers its message, and drops it if nobody is reading.
  void send(Json message);
  void send_event(std::string_view name, Json body = Json::object());
  void respond(const Json& request, Json body);
  void refuse(const Json& request, const std::string& reason);

  // It sends no more.
  void close();

 private:
  const int input_;
  int output_;
  std::string unread_;
  std::mutex mutex_;
  int64_t sent_count_ = 0;
};

// The member, or `otherwise` if it is missing or null. Throws an Error if it has another type.
std::string text_in(const Json& object, const char* key, const char* otherwise = "");
int64_t number_in(const Json& object, const char* key, int64_t otherwise = 0);
bool switch_in(const Json& object, const char* key, bool otherwise = false);
const Json& object_in(const Json& object, const char* key);
const Json& array_in(const Json& object, const char* key);

// A member for each pair. It is far less code than nested braces.
Json object_of(std::initializer_list<std::pair<const char*, Json>> members);

}  // namespace hunch::runtime::debugger
