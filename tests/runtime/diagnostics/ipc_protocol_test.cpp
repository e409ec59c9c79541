#include "runtime/diagnostics/ipc_protocol.h"

#include <gmock/gmock.h>

#include <map>
#include <random>

#include "tests/runtime/diagnostics/messages.h"

namespace hunch::runtime {
namespace {

using ipc::Refusal;
using ::testing::ElementsAre;
using ::testing::VariantWith;
using namespace std::string_literals;

// The copy has no spare bytes after it, so that a sanitizer sees a read past its end.
ipc::Request parse(const std::string& bytes) {
  return ipc::parse_request(std::vector<uint8_t>(bytes.begin(), bytes.end()));
}

std::string newest_trace_request(uint32_t kind = 0) {
  return message(0x0206, bytes_of(kind) + bytes_of<uint32_t>(7) + bytes_of<uint32_t>(1) + bytes_of<uint64_t>(0x18) +
                             '\0' + bytes_of<uint32_t>(1) + provider_choice(u"Café", u"a=1;b=\"x;y=z\"") + '\1' +
                             bytes_of<uint32_t>(2) + bytes_of<uint32_t>(3) + bytes_of<uint32_t>(9));
}

TEST(IpcProtocol, ReadsEveryPartOfASession) {
  const auto session = std::get<SessionRequest>(parse(newest_trace_request()));
  EXPECT_EQ(session.buffer_in_megabytes, 7U);
  EXPECT_EQ(session.rundown_keywords, 0x18U);
  EXPECT_FALSE(session.wants_stacks);
  const ProviderRequest* provider = session.find("CAFé");
  ASSERT_NE(provider, nullptr);
  EXPECT_EQ(provider->separated_arguments(), "a\0001\0b\0x;y=z\0"s);
  EXPECT_THAT(provider->event_ids, ElementsAre(3, 9));
  EXPECT_TRUE(provider->admits({.id = 3, .keywords = 0x11, .level = EventLevel::Informational}));
  EXPECT_TRUE(provider->admits({.id = 9, .keywords = 0, .level = EventLevel::Always}));
  EXPECT_FALSE(provider->admits({.id = 4, .keywords = 0x11, .level = EventLevel::Informational}));
  EXPECT_FALSE(provider->admits({.id = 3, .keywords = 0x1, .level = EventLevel::Informational}));
  EXPECT_FALSE(provider->admits({.id = 3, .keywords = 0x11, .level = EventLevel::Verbose}));
}

TEST(IpcProtocol, EachRefusalSaysWhy) {
  EXPECT_THAT(parse("GET / HTTP/1.1\r\nHost: x\r\n\r\n"), VariantWith<Refusal>(Refusal::UnknownMagic));
  EXPECT_THAT(parse(message(0x0999)), VariantWith<Refusal>(Refusal::UnknownCommand));
  EXPECT_THAT(parse(message(0x0301)), VariantWith<Refusal>(Refusal::NotSupported));
  EXPECT_THAT(parse(trace_request(u"Shop", 0)), VariantWith<Refusal>(Refusal::NotSupported));
  EXPECT_THAT(parse(newest_trace_request(1)), VariantWith<Refusal>(Refusal::NotSupported));
  EXPECT_THAT(parse(trace_request(u"")), VariantWith<Refusal>(Refusal::BadEncoding));
  EXPECT_THAT(parse(message(0x0403, bytes_of(UINT32_MAX))), VariantWith<Refusal>(Refusal::BadEncoding));
  EXPECT_THAT(parse(message(0x0403, counted_text(u"a=b") + counted_text(u"c"))),
              VariantWith<Refusal>(Refusal::BadArgument));
}

TEST(IpcProtocol, EveryTruncatedPayloadIsRefused) {
  const std::string payload = newest_trace_request().substr(20);
  for (size_t size = 0; size < payload.size(); size++)
    EXPECT_THAT(parse(message(0x0206, payload.substr(0, size))), VariantWith<Refusal>(Refusal::BadEncoding)) << size;
}

TEST(IpcProtocol, SurvivesDamagedRequests) {
  const std::string seeds[] = {newest_trace_request(),
                               trace_request(u"Shop"),
                               message(0x0201, bytes_of<uint64_t>(1)),
                               message(0x0403, counted_text(u"name") + counted_text(u"value")),
                               message(0x0408),
                               message(0x4801)};
  const uint32_t extremes[] = {0, 1, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFF, 0xD800};
  std::mt19937 random(1);
  std::map<size_t, int> outcomes;
  for (int turn = 0; turn < 100000; turn++) {
    std::string bytes = seeds[random() % std::size(seeds)];
    for (unsigned changes = 1 + random() % 3; changes > 0 && !bytes.empty(); changes--) {
      const size_t at = random() % bytes.size();
      switch (random() % 4) {
        case 0: bytes[at] = static_cast<char>(random() % 9); break;
        case 1: bytes.replace(at, 4, bytes_of(extremes[random() % std::size(extremes)])); break;
        case 2: bytes.erase(at, random() % 8); break;
        default: bytes.insert(at, random() % 8, static_cast<char>(random()));
      }
    }
    if (bytes.size() >= 20 && random() % 8 != 0) bytes.replace(14, 2, bytes_of<uint16_t>(bytes.size()));
    const ipc::Request request = parse(bytes);
    outcomes[request.index()]++;
    ASSERT_LE(ipc::missing_bytes(vm::as_bytes(bytes)), size_t{UINT16_MAX});
    if (const auto* session = std::get_if<SessionRequest>(&request)) {
      ASSERT_GT(session->buffer_in_megabytes, 0U);
      for (const ProviderRequest& provider : session->providers) ASSERT_NE(provider.name, "");
    }
  }
  EXPECT_EQ(outcomes.size(), std::variant_size_v<ipc::Request>);  // The damage has reached every kind of request.
}

}  // namespace
}  // namespace hunch::runtime
