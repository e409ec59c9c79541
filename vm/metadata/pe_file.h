#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/mapped_file.h"
#include "vm/metadata/byte_reader.h"

namespace hunch::vm {

// The container of an assembly: a Portable Executable file, read in place as it lies on disk.
class PeFile {
 public:
  // Both throw a BadImageFormat failure whose message is the cause alone ("the file is empty") and whose subject is
  // the path. `open` throws FileNotFound or FileLoad if it cannot read the file.
  static std::unique_ptr<PeFile> open(const std::string& path);
  static std::unique_ptr<PeFile> copy_of(Bytes contents, Bytes symbols = {}, std::string path = {});

  // Stands in for the file of a module that has none.
  static std::unique_ptr<PeFile> none() { return std::unique_ptr<PeFile>(new PeFile); }

  PeFile(const PeFile&) = delete;
  PeFile& operator=(const PeFile&) = delete;

  const std::string& path() const { return path_; }  // May be empty for a copy.
  const MappedFile* mapping() const { return mapping_ ? &*mapping_ : nullptr; }
  Bytes contents() const { return contents_; }
  Bytes symbols() const { return symbols_; }  // The portable PDB that came with a copy, if any.
  Bytes metadata() const { return metadata_; }
  Token entry_point() const { return entry_point_; }  // 0 in a library.
  uint16_t machine() const { return machine_; }
  bool is_64_bit() const { return is_64_bit_; }
  uint32_t runtime_flags() const { return runtime_flags_; }

  // Whether a portable PDB is embedded in the file.
  bool embeds_symbols() const;
  Bytes debug_directory() const { return debug_.size != 0 ? at(debug_.address, debug_.size) : Bytes(); }

  // From a relative virtual address to the end of its section, or just `size` bytes of that.
  Bytes at(uint32_t address) const;
  Bytes at(uint32_t address, uint32_t size) const { return ByteReader(at(address)).take(size); }

  // Lets the contents be changed in memory.
  void allow_writes() const;

  // The embedded resource that a ManifestResource row places at `offset`.
  Bytes resource(uint32_t offset) const;

 private:
  struct Section {
    uint32_t address;
    Bytes contents;
  };

  struct Directory {
    uint32_t address;
    uint32_t size;
  };

  PeFile() = default;
  void parse();
  Directory parse_headers();
  void parse_runtime_header(Directory directory);

  std::string path_;
  std::optional<MappedFile> mapping_;
  std::vector<uint8_t> copy_;
  std::vector<uint8_t> symbols_;
  Bytes contents_;
  Bytes metadata_;
  std::vector<Section> sections_;
  Directory resources_{};
  Directory debug_{};
  Token entry_point_ = 0;
  uint32_t runtime_flags_ = 0;
  uint16_t machine_ = 0;
  bool is_64_bit_ = false;
};

}  // namespace hunch::vm
