#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "base/mapped_file.h"
#include "runtime/names/stable_name.h"
#include "vm/code/code.h"

// An image as it lies in its file. Only the build that wrote one reads it, so there is no version, and all but the
// start of the header may change freely. It is written from front to back:
//
//   ImageHeader | a record for each method and profile | the tables | a checksum for each block of those | ImageTrailer
//
// Nothing here has padding, which could carry this process's memory into the file.
namespace hunch::runtime {

template <typename T>
struct FileSpan {
  uint32_t offset;  // From the start of the record that it is in, or else of the tables.
  uint32_t count;
};

// An index into ImageTables::links.
using LinkId = uint32_t;
constexpr LinkId no_link = UINT32_MAX;
constexpr LinkId own_state = no_link - 1;  // In a relocation, the MethodState of the code's own method.

// An index into ImageTables::assemblies.
using AssemblyId = uint32_t;

// How to find something that has an address.
struct LinkRecord {
  enum class Kind : uint8_t {
    Name,           // A NameStep, whose items are its arguments' links. A module's number is an AssemblyId.
    Field,          // In the type `base`. `number` is its token.
    String,         // `number` characters are its items.
    OwnAddress,     // `number` is an offset into the runtime's own file.
    SideExit,       // Of the method `base`. The one item is an ExitRecord.
    TypeReference,  // `number` is a TypeRef of the module `base`.
    Derived,        // `number` is a jit::Symbol, and `base` its subject.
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
  uint32_t is_loop_exit;
  FileSpan<uint8_t> frozen_graph;
  FileSpan<LinkId> fragile_links;  // Those of the graph that may not bind later, when it is too late to decline.
};

struct RelocationRecord {
  static constexpr int offset_bits = 22;

  uint32_t offset : offset_bits;
  uint32_t addend : 8;
  uint32_t is_hashed : 1;
  uint32_t is_wide : 1;
  LinkId link;
};

struct InlinedRecord {
  LinkId method;
  uint32_t caller_il_offset;
  uint32_t caller;
};

struct RegionRecord {
  uint32_t kind;  // A vm::ClauseKind.
  uint16_t parent;
  uint16_t depth;
  uint32_t landing_pad_offset;
  LinkId caught_type;
  uint32_t filter;  // The offset of its CodeRecord, or 0.
  uint32_t filter_il_offset;
  FileSpan<int32_t> filter_variable_offsets;
};

// A vm::Code, with links for its addresses.
struct CodeRecord {
  vm::Tier tier;
  vm::EntryKind entry_kind;
  uint8_t has_step_points;
  uint8_t unused;
  uint32_t saved_registers;
  FileSpan<uint8_t> bytes;
  FileSpan<RelocationRecord> relocations;
  FileSpan<uint8_t> safepoints;
  FileSpan<uint8_t> stack_maps;
  FileSpan<vm::FrameRoot> spilled_roots;
  FileSpan<vm::FrameRoot> frame_roots;
  FileSpan<InlinedRecord> methods;
  FileSpan<RegionRecord> regions;
  FileSpan<int32_t> variable_offsets;
};

// A MethodRecord or a ProfileRecord follows, and then its arrays.
struct RecordHeader {
  uint64_t checksum;       // Of all the rest.
  uint64_t size_in_bytes;  // With this header. A multiple of 8.
};

// A method's code, and all that must hold for it to run.
struct MethodRecord {
  LinkId method;
  // It rests on these, and on whatever their first so many references lead to: see vm::ReferenceLog.
  FileSpan<AssemblyId> assemblies;
  uint32_t reference_count;
  // What compiling it would load, which a program can tell. Inlined methods never ask the program's resolvers.
  FileSpan<LinkId> own_loads;
  FileSpan<LinkId> inlined_loads;
  FileSpan<LinkId> guesses;  // It waits until the program itself has loaded their assemblies.
  uint32_t il_size_in_bytes : 31;
  uint32_t is_for_any_program : 1;  // See vm::SavedCode.
  uint32_t instructions_per_call;   // See vm::MethodState.
  CodeRecord code;
};

struct ProfileRecord {
  LinkId method;
  FileSpan<AssemblyId> assemblies;
  FileSpan<uint8_t> probes;  // As in a saved profile, with links for names.
};

enum class RecordKind : uint8_t { Tier0, Tier1, Profile };
constexpr size_t record_kind_count = 3;

inline uint32_t index_hash(vm::Method* method) { return hash_of_name(method) >> 32; }

// A slot of a hash table with linear probing, by the hash of a method's name. It is all zeros if empty.
struct IndexEntry {
  uint32_t hash;  // See index_hash.
  uint32_t record_in_words : 30;
  uint32_t kind : 2;
};

struct Index {
  FileSpan<IndexEntry> slots;  // A search starts at `first_slot`, and never runs off the end.
  uint32_t range;

  uint32_t first_slot(uint32_t hash) const { return uint64_t{hash} * range >> 32; }
};

// An AssemblyRef, and what it was bound to.
struct ReferenceRecord {
  uint32_t order;  // Its place in the vm::ReferenceLog.
  uint32_t token;
  AssemblyId target;
  uint32_t is_foreseeable;  // Binding it again asks the program nothing, and gives the default context's of that name.
};

struct AssemblyRecord {
  uint64_t hash;  // Of the whole file.
  uint32_t size_in_bytes;
  uint32_t copy;  // 0 in the default context. Otherwise it counts from 1 in `copies_of` its name.
  FileSpan<char> name;
  FileSpan<ReferenceRecord> references;  // In order.
};

// A file that still has the stamp and the headers need not be hashed.
struct KnownFile {
  FileStamp stamp;
  uint64_t hash_of_headers;
  uint64_t hash;
};

struct ImageTables {
  FileSpan<AssemblyRecord> assemblies;
  FileSpan<KnownFile> files;
  FileSpan<LinkRecord> links;
  // The first has all the records of the earliest methods, so that a small program reads few blocks of the second.
  std::array<Index, 2> indexes;
  FileSpan<uint32_t> first_calls;  // Of the run that wrote it, in order, by their hashes in an index.
  uint64_t method_count;
};

constexpr std::string_view image_signature = "HUNCHIMG";

// All that code assumes of the process, besides its assemblies.
struct ImageHeader {
  std::array<char, image_signature.size()> signature;
  uint64_t build;
  uint32_t processor_features;
  uint32_t instruction_limits;
  uint64_t may_be_contained;
};

// The tables are read a block at a time, since a run needs little of some images.
constexpr uint32_t table_block_in_bytes = 4096;

struct ImageTrailer {
  ImageTables tables;
  uint32_t tables_start;  // In the file.
  uint32_t block_count;
  uint64_t checksum;  // Of the header, the blocks' checksums and the fields above.
};

}  // namespace hunch::runtime
