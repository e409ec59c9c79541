#include "runtime/diagnostics/gdb_symbols.h"

#include <mutex>

#include "base/elf_header.h"
#include "runtime/events/event.h"

namespace hunch::runtime {

// gdb knows these two records, and the two names below.
struct GdbEntry {
  GdbEntry* next;
  GdbEntry* previous;
  const uint8_t* file;
  uint64_t size_in_bytes;
};

struct GdbDescriptor {
  enum class Action : uint32_t { None, Register, Unregister };

  uint32_t version = 1;
  Action action = Action::None;
  GdbEntry* changed = nullptr;
  GdbEntry* first = nullptr;
};

[[gnu::used, gnu::visibility("default")]] constinit GdbDescriptor gdb_descriptor asm("__jit_debug_descriptor");

// gdb has a breakpoint here.
[[gnu::visibility("default")]] void tell_gdb() asm("__jit_debug_register_code");
[[gnu::used, gnu::noinline]] void tell_gdb() { asm volatile("nop" ::: "memory"); }

namespace {

constinit std::mutex descriptor_mutex;

// A section .debug_frame, as DWARF 3 has it, which says the same of every instruction.
Payload describe_frame(std::span<const uint8_t> code, GdbSymbols::FixedFrame frame) {
  enum Byte : uint8_t { Nothing = 0, Version = 3, FrameIsAt = 0x0C, SavedAt = 0x80, MinusEight = 0x78, One = 1 };
  // Two groups of seven bits.
  const auto number = [](uint32_t value) { return static_cast<uint16_t>(0x80 | (value & 0x7F) | (value >> 7) << 8); };
  Payload section = Payload::of(uint32_t{0}, UINT32_MAX, Version, Nothing, One, MinusEight, os::return_address_column);
  section.add(FrameIsAt, os::stack_pointer_column, number(frame.word_count * sizeof(void*)));
  section.add(static_cast<uint8_t>(SavedAt | os::return_address_column),
              number(frame.word_count - frame.return_address_index));
  section.pad_to(sizeof(void*));
  section.overwrite(0, static_cast<uint32_t>(section.size() - sizeof(uint32_t)));
  section.add(uint32_t{sizeof(uint32_t) + 2 * sizeof(void*)}, uint32_t{0}, id_of(code.data()), uint64_t{code.size()});
  return section;
}

// An object file whose one symbol covers a section that has no bytes of its own.
std::vector<uint8_t> object_file_for(std::span<const uint8_t> code, const std::string& name, vm::Bytes frames) {
  enum Section : uint16_t { Text = 1, Symbols, Names, Frames, SectionCount };
  constexpr char section_names[] = "\0.text\0.symtab\0.strtab\0.debug_frame";
  struct Start {
    Elf64_Ehdr header;
    Elf64_Shdr sections[SectionCount];
    Elf64_Sym symbols[2];
  } start{elf_header(ET_REL)};
  start.header.e_shoff = offsetof(Start, sections);
  start.header.e_shnum = SectionCount;
  start.header.e_shstrndx = Names;
  start.sections[Text] = {.sh_name = 1,
                          .sh_type = SHT_NOBITS,
                          .sh_flags = SHF_ALLOC | SHF_EXECINSTR,
                          .sh_addr = reinterpret_cast<uintptr_t>(code.data()),
                          .sh_size = code.size()};
  start.sections[Symbols] = {.sh_name = 7,
                             .sh_type = SHT_SYMTAB,
                             .sh_offset = offsetof(Start, symbols),
                             .sh_size = sizeof start.symbols,
                             .sh_link = Names,
                             .sh_info = 1,
                             .sh_entsize = sizeof(Elf64_Sym)};
  start.sections[Names] = {.sh_name = 15,
                           .sh_type = SHT_STRTAB,
                           .sh_offset = sizeof start + frames.size(),
                           .sh_size = sizeof section_names + name.size() + 1};
  start.sections[Frames] = {
      .sh_name = 23, .sh_type = SHT_PROGBITS, .sh_offset = sizeof start, .sh_size = frames.size()};
  start.symbols[1] = {sizeof section_names, ELF64_ST_INFO(STB_GLOBAL, STT_FUNC), 0, Text, 0, code.size()};

  vm::ByteWriter file;
  file.write(start);
  file.append(frames);
  file.write(section_names);
  file.append(vm::as_bytes({name.c_str(), name.size() + 1}));
  return file.take();
}

}  // namespace

// It is in gdb's list while it lives. The mutex is held.
struct GdbSymbols::Symbol {
  explicit Symbol(std::vector<uint8_t> object_file) : file(std::move(object_file)) {
    if (entry.next != nullptr) entry.next->previous = &entry;
    gdb_descriptor.first = &entry;
    announce(GdbDescriptor::Action::Register);
  }
  Symbol(const Symbol&) = delete;
  Symbol& operator=(const Symbol&) = delete;
  ~Symbol() {
    (entry.previous != nullptr ? entry.previous->next : gdb_descriptor.first) = entry.next;
    if (entry.next != nullptr) entry.next->previous = entry.previous;
    announce(GdbDescriptor::Action::Unregister);
  }

  void announce(GdbDescriptor::Action action) {
    gdb_descriptor.changed = &entry;
    gdb_descriptor.action = action;
    tell_gdb();
  }

  const std::vector<uint8_t> file;
  GdbEntry entry{gdb_descriptor.first, nullptr, file.data(), file.size()};
};

GdbSymbols::GdbSymbols() = default;

GdbSymbols::~GdbSymbols() {
  const std::lock_guard lock(descriptor_mutex);
  symbols_.clear();
}

void GdbSymbols::add(std::span<const uint8_t> code, const std::string& name, std::optional<FixedFrame> frame) {
  const Payload frames = frame ? describe_frame(code, *frame) : Payload();
  const std::lock_guard lock(descriptor_mutex);
  if (!symbols_.contains(code.data()))
    symbols_.emplace(code.data(), std::make_unique<Symbol>(object_file_for(code, name, frames.bytes())));
}

void GdbSymbols::remove(const uint8_t* code) {
  const std::lock_guard lock(descriptor_mutex);
  symbols_.erase(code);
}

}  // namespace hunch::runtime
