#include "vm/metadata/metadata_root.h"

#include <array>

#include "vm/metadata/byte_writer.h"

namespace hunch::vm {
namespace {

constexpr uint32_t signature = 0x424A5342;

std::string_view up_to_nul(Bytes bytes) { return as_text(bytes).substr(0, as_text(bytes).find('\0')); }

}  // namespace

MetadataRoot MetadataRoot::parse(Bytes metadata) {
  ByteReader reader(metadata);
  if (reader.read<uint32_t>() != signature) fail_bad_image("the metadata does not start with its signature");
  reader.take(8);
  MetadataRoot root{up_to_nul(reader.take(reader.read<uint32_t>()))};
  reader.take(2);
  for (auto count = reader.read<uint16_t>(); count > 0; --count) {
    ByteReader stream(metadata);
    stream.take(reader.read<uint32_t>());
    const Bytes contents = stream.take(reader.read<uint32_t>());
    const std::string_view name = up_to_nul(reader.rest());
    reader.take(align_up(name.size() + 1, 4));
    root.streams.push_back({name, contents});
  }
  return root;
}

std::vector<uint8_t> MetadataRoot::encode() const {
  ByteWriter root;
  const auto write_text = [&](std::string_view text) {
    root.append(as_bytes(text));
    root.write<uint8_t>(0);
    root.pad_to(4);
  };
  root.write(std::array<uint32_t, 4>{signature, 0x10001, 0, static_cast<uint32_t>(align_up(version.size() + 1, 4))});
  write_text(version);
  root.write(std::array<uint16_t, 2>{0, static_cast<uint16_t>(streams.size())});
  std::vector<uint32_t> headers;
  for (const auto& [name, contents] : streams) {
    headers.push_back(root.size());
    root.write(std::array<uint32_t, 2>{0, static_cast<uint32_t>(contents.size())});
    write_text(name);
  }
  for (size_t i = 0; i < headers.size(); ++i) {
    root.overwrite(headers[i], root.size());
    root.append(streams[i].contents);
    root.pad_to(4);
  }
  return root.take();
}

Bytes MetadataRoot::stream(std::string_view name) const {
  const auto found =
      std::find_if(streams.rbegin(), streams.rend(), [&](const Stream& each) { return each.name == name; });
  return found != streams.rend() ? found->contents : Bytes();
}

}  // namespace hunch::vm
