#include "runtime/diagnostics/ipc_protocol.h"

#include <unistd.h>

#include "base/text.h"
#include "vm/failure.h"

namespace hunch::runtime::ipc {
namespace {

// Its set is in the high byte.
enum class Command : uint16_t {
  Dump = 0x0101,
  Dump2,
  Dump3,
  StopTracing = 0x0201,
  Trace,
  Trace2,
  Trace3,
  Trace4,
  Trace5,
  AttachProfiler = 0x0301,
  StartupProfiler,
  ProcessInfo = 0x0400,
  Resume,
  ListVariables,
  SetVariable,
  ProcessInfo2,
  EnablePerfMap,
  DisablePerfMap,
  ApplyStartupHook,
  ProcessInfo3,
  Debug = 0x4801,
  Success = 0xFF00,
  Failure = 0xFFFF,
};

struct Header {
  std::array<char, 14> magic{"DOTNET_IPC_V1"};
  uint16_t size_in_bytes;  // Its own included.
  uint8_t command_set;
  uint8_t command_id;
  uint16_t reserved;

  bool has_magic() const { return magic == Header().magic; }
};
static_assert(sizeof(Header) == 20);

std::vector<uint8_t> message(Command command, vm::Bytes payload) {
  const auto code = static_cast<uint16_t>(command);
  vm::ByteWriter writer;
  writer.write(Header{.size_in_bytes = static_cast<uint16_t>(sizeof(Header) + payload.size()),
                      .command_set = static_cast<uint8_t>(code >> 8),
                      .command_id = static_cast<uint8_t>(code)});
  writer.append(payload);
  return writer.take();
}

[[noreturn]] void give_up(Refusal refusal) { throw Refusal{refusal}; }

std::string read_text(vm::ByteReader& reader) {
  const vm::Bytes bytes = reader.take(size_t{reader.read<uint32_t>()} * sizeof(char16_t));
  if (bytes.empty()) return {};
  std::u16string text(bytes.size() / sizeof(char16_t), u'\0');
  std::memcpy(text.data(), bytes.data(), bytes.size());
  if (text.back() != u'\0') give_up(Refusal::BadEncoding);
  return to_utf8(text.substr(0, text.find(u'\0')));
}

ProviderRequest read_provider(vm::ByteReader& reader, Command command) {
  ProviderRequest provider;
  provider.keywords = reader.read<uint64_t>();
  provider.level = reader.read<EventLevel>();
  provider.name = read_text(reader);
  provider.arguments = read_text(reader);
  if (provider.name.empty()) give_up(Refusal::BadEncoding);
  if (command < Command::Trace5) return provider;
  provider.lists_wanted_ids = reader.byte() != 0;
  for (auto count = reader.read<uint32_t>(); count > 0; count--) provider.event_ids.push_back(reader.read<uint32_t>());
  return provider;
}

SessionRequest read_session(vm::ByteReader& reader, Command command) {
  constexpr uint32_t streaming = 0;  // The other kind writes to the kernel's user_events.
  constexpr uint32_t nettrace = 1;   // The other format is that of .NET Core 2.
  const auto require = [&](uint32_t supported) {
    const auto choice = reader.read<uint32_t>();
    if (choice != supported) give_up(choice > 1 ? Refusal::BadEncoding : Refusal::NotSupported);
  };
  SessionRequest session;
  if (command >= Command::Trace5) require(streaming);
  session.buffer_in_megabytes = reader.read<uint32_t>();
  require(nettrace);
  if (command >= Command::Trace4) {
    session.rundown_keywords = reader.read<uint64_t>();
  } else if (command >= Command::Trace2 && reader.byte() == 0) {
    session.rundown_keywords = 0;
  }
  if (command >= Command::Trace3) session.wants_stacks = reader.byte() != 0;
  for (auto count = reader.read<uint32_t>(); count > 0; count--)
    session.providers.push_back(read_provider(reader, command));
  if (session.buffer_in_megabytes == 0 || session.providers.empty()) give_up(Refusal::BadEncoding);
  return session;
}

Request read_variable(vm::ByteReader& reader) {
  SetVariable request{read_text(reader), read_text(reader)};
  if (request.name.empty() || request.name.find('=') != std::string::npos) return Refusal::BadArgument;
  return request;
}

Request read_request(vm::ByteReader& reader, Command command) {
  switch (command) {
    case Command::StopTracing: return StopTracing{reader.read<uint64_t>()};
    case Command::Trace:
    case Command::Trace2:
    case Command::Trace3:
    case Command::Trace4:
    case Command::Trace5: return read_session(reader, command);
    case Command::ProcessInfo: return DescribeProcess{1};
    case Command::ProcessInfo2: return DescribeProcess{2};
    case Command::ProcessInfo3: return DescribeProcess{3};
    case Command::Resume: return Resume{};
    case Command::ListVariables: return ListVariables{};
    case Command::SetVariable: return read_variable(reader);
    case Command::Debug: return Debug{};
    case Command::Dump:
    case Command::Dump2:
    case Command::Dump3:
    case Command::AttachProfiler:
    case Command::StartupProfiler:
    case Command::EnablePerfMap:
    case Command::DisablePerfMap:
    case Command::ApplyStartupHook: return Refusal::NotSupported;
    default: return Refusal::UnknownCommand;
  }
}

}  // namespace

size_t missing_bytes(vm::Bytes received) {
  if (received.size() < sizeof(Header)) return sizeof(Header) - received.size();
  const auto header = vm::ByteReader(received).read<Header>();
  return header.has_magic() && header.size_in_bytes > received.size() ? header.size_in_bytes - received.size() : 0;
}

Request parse_request(vm::Bytes message) try {
  vm::ByteReader reader(message);
  const auto header = reader.read<Header>();
  if (!header.has_magic()) return Refusal::UnknownMagic;
  if (header.size_in_bytes != message.size()) return Refusal::BadEncoding;
  return read_request(reader, static_cast<Command>(header.command_set << 8 | header.command_id));
} catch (Refusal refusal) {
  return refusal;
} catch (const vm::Failure&) {
  return Refusal::BadEncoding;  // The reader ran out of bytes.
}

void Reply::add_text(std::string_view utf8) {
  const std::u16string text = to_utf16(utf8);
  write(static_cast<uint32_t>(text.size() + 1));
  append({reinterpret_cast<const uint8_t*>(text.c_str()), (text.size() + 1) * sizeof(char16_t)});
}

std::vector<uint8_t> Reply::as_success() const {
  return sizeof(Header) + size() <= UINT16_MAX ? message(Command::Success, bytes()) : refuse(Refusal::Failed);
}

std::vector<uint8_t> refuse(Refusal refusal) { return message(Command::Failure, Payload::of(refusal).bytes()); }

std::vector<uint8_t> request_to_debug() { return message(Command::Debug, {}); }

std::vector<uint8_t> advertisement(const Guid& cookie) {
  Payload payload;
  payload.write("ADVR_V1");
  payload.add(cookie, static_cast<uint64_t>(getpid()), uint16_t{0});
  return payload.take();
}

}  // namespace hunch::runtime::ipc
