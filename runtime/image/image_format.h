#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "runtime/names/stable_name.h"
#include "vm/code/code.h"

// An image as it lies in its file, to be read in place. Only the build that wrote one reads it, so there is no version,
// and all but the start of the header may change freely.
namespace hunch::runtime {

template <typename T>
struct FileSpan {
  uint32_t offset;  // From the start of the file.
  uint32_t count;
};

// An index into ImageHeader::links.
using LinkId = uint32_t;
constexpr LinkId no_link = UINT32_MAX;

// How to find something that has an address.
struct LinkRecord {
  enum class Kind : uint8_t {
    Name,        // A NameStep, whose items are its arguments' links. A module's number is in ImageHeader::assemblies.
    Field,       // In the type `base`. `number` is its token.
    String,      // `number` characters are its items.
    OwnAddress,  // `number` is an offset into the runtime's own file.
    SideExit,    // Of the method `base`. The one item is an ExitRecord.
    Derived,     // `number` is a jit::Symbol, and `base` its subject.
  };

  Kind kind;
  NameKind name_kind;
  uint16_t argument_count;
  LinkId base = no_link;
  uint32_t number;
  uint32_t items;  // Their offset.
};

struct ExitRecord {
  uint32_t il_offset;
  uint32_t number;
  FileSpan<uint8_t> frozen_graph;
  FileSpan<LinkId> fragile_links;  // Those of the graph that may not bind later, when it is too late to decline.
};

struct RelocationRecord {
  uint32_t offset;
  LinkId link;
  uint8_t addend;
  bool is_hashed;
  bool is_wide;
};

struct InlinedRecord {
  LinkId method;
  uint32_t caller_il_offset;
  uint32_t caller;
};

struct RegionRecord {
  vm::ClauseKind kind;
  uint16_t parent;
  uint16_t depth;
  uint32_t landing_pad_offset;
  LinkId caught_type;
  LinkId filter_method;
  uint32_t filter_il_offset;
  FileSpan<int32_t> filter_variable_offsets;
};

// A vm::Code, with links for its addresses.
struct CodeRecord {
  vm::Tier tier;
  uint32_t saved_registers;
  float instructions_per_call;  // See vm::MethodState.
  FileSpan<uint8_t> bytes;
  FileSpan<RelocationRecord> relocations;
  FileSpan<vm::Safepoint> safepoints;
  FileSpan<vm::StackMap> stack_maps;
  FileSpan<vm::FrameRoot> spilled_roots;
  FileSpan<vm::FrameRoot> frame_roots;
  FileSpan<InlinedRecord> methods;
  FileSpan<RegionRecord> regions;
  FileSpan<int32_t> variable_offsets;
  FileSpan<LinkId> modules;  // Of all that is inlined. A program can tell whether they have loaded.
};

struct IndexEntry {
  uint32_t key;     // See key_of. Two methods may share one.
  uint32_t record;  // The offset of a CodeRecord.
};

// A stretch of an assembly's file, by its relative virtual address.
struct Extent {
  uint32_t address;
  uint32_t size_in_bytes;
};

// Which file it is, and when the kernel last saw it change. Unlike a time of modification, no program can set that, and
// no copy keeps it.
struct FileStamp {
  uint64_t device;
  uint64_t inode;
  int64_t changed_in_nanoseconds;

  bool operator==(const FileStamp&) const = default;
};

struct AssemblyRecord {
  uint64_t hash;             // Of its metadata and its extents.
  FileSpan<Extent> extents;  // All its IL and its fields' data.
  FileSpan<char> name;
  std::array<uint8_t, 16> version_id;
  FileStamp stamp;  // A file that still has it need not be hashed. Zeros if there is none to trust.
};

constexpr std::string_view image_signature = "HUNCHIMG";

struct ImageHeader {
  std::array<char, image_signature.size()> signature;
  uint64_t checksum;  // Of all that follows.
  uint64_t build;
  uint32_t processor_features;
  uint32_t instruction_limits;
  FileSpan<AssemblyRecord> assemblies;
  FileSpan<LinkRecord> links;
  FileSpan<IndexEntry> index;  // By key.
};

}  // namespace hunch::runtime
