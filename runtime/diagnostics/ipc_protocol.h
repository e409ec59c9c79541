#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "runtime/events/session_request.h"

// The messages of .NET's diagnostics socket, as documentation/design-docs/ipc-protocol.md in dotnet/diagnostics has
// them. A connection carries one request, its reply, and whatever follows that.
namespace hunch::runtime::ipc {

enum class Refusal : uint32_t {
  BadEncoding = 0x80131384,
  UnknownCommand = 0x80131385,
  UnknownMagic = 0x80131386,
  NotSupported = 0x80131515,
  Failed = 0x80004005,
  BadArgument = 0x80070057,
};

struct StopTracing {
  uint64_t session_id;
};

struct DescribeProcess {
  int version;  // From 1 to 3.
};

struct Resume {};
struct ListVariables {};
struct Debug {};  // Hunch's own. After its reply, the connection speaks the Debug Adapter Protocol.

struct SetVariable {
  std::string name;
  std::string value;  // Empty to remove it.
};

using Request =
    std::variant<Refusal, SessionRequest, StopTracing, DescribeProcess, Resume, ListVariables, SetVariable, Debug>;

// How many more bytes the message that starts so needs, as far as they tell. 0 when it can be parsed.
size_t missing_bytes(vm::Bytes received);

// Takes any bytes at all.
Request parse_request(vm::Bytes message);

// A reply's fields. Unlike an event's, a text here starts with its length.
class Reply : public vm::ByteWriter {
 public:
  void add_text(std::string_view utf8);

  // With its header.
  std::vector<uint8_t> as_success() const;
};

template <typename Number>
std::vector<uint8_t> success(Number number) {
  Reply reply;
  reply.write(number);
  return reply.as_success();
}

std::vector<uint8_t> refuse(Refusal refusal);

std::vector<uint8_t> request_to_debug();

// What a runtime says first when it is the one that connects.
std::vector<uint8_t> advertisement(const Guid& cookie);

}  // namespace hunch::runtime::ipc
