// The file has its header, the notes, the memory, and last the table of segments, which is known only by then.

#include "runtime/diagnostics/core_file.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/procfs.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "base/architecture.h"
#include "base/bits.h"
#include "base/elf_header.h"
#include "base/os_memory.h"
#include "base/text.h"
#include "runtime/diagnostics/line_reader.h"

namespace hunch::runtime {
namespace {

constexpr size_t most_segments = PN_XNUM - 1;
constexpr size_t longest_written_gap = 64 << 10;  // Of untouched memory. A longer one starts a new segment.

// One entry of /proc/self/smaps.
struct Mapping {
  // start-end permissions offset device inode name
  static Mapping parse(std::string_view line) {
    Mapping mapping{{hexadecimal(take_until(line, '-')), hexadecimal(take_until(line, ' '))}};
    for (const char letter : take_until(line, ' '))
      mapping.permissions |= letter == 'r' ? PF_R : letter == 'w' ? PF_W : letter == 'x' ? PF_X : 0;
    mapping.is_start_of_file = hexadecimal(take_until(line, ' ')) == 0;
    take_until(line, ' ');
    mapping.is_file = take_until(line, ' ') != "0";
    mapping.has_no_other_copy =
        line.ends_with("[vdso]") || ((mapping.permissions & PF_X) != 0 && line.ends_with("(deleted)"));
    return mapping;
  }

  AddressRange range;
  uint32_t permissions;
  bool is_file;
  bool is_start_of_file;
  bool has_no_other_copy;  // Compiled code, for one.
};

class CoreWriter {
 public:
  CoreWriter(int file, const CoreContents& contents) : file_(file), contents_(contents) {}

  bool write(std::span<const FrozenThread> threads, int signal) {
    if (segments_ == nullptr) return false;
    add_notes(threads, signal);
    add_memory();
    Elf64_Ehdr header = elf_header(ET_CORE);
    header.e_phoff = size_ = align_up(size_, alignof(Elf64_Phdr));
    header.e_phnum = segment_count_;
    append(segments_, segment_count_ * sizeof(Elf64_Phdr));
    size_ = 0;
    append(&header, sizeof header);
    errno = error_;
    return error_ == 0;
  }

 private:
  // Memory that cannot be read becomes zeros.
  void append(const void* start, size_t size_in_bytes) {
    const auto* next = static_cast<const char*>(start);
    for (const char* end = next + size_in_bytes; next < end && error_ == 0;) {
      ssize_t count = pwrite(file_, next, end - next, static_cast<off_t>(size_));
      if (count < 0 && errno == EFAULT) count = std::min<ssize_t>(end - next, getpagesize());
      if (count < 0 && errno == EINTR) continue;
      if (count <= 0) error_ = errno;
      next += count;
      size_ += count;
    }
  }

  void add_note(uint32_t type, const void* description, size_t size_in_bytes) {
    constexpr char owner[8] = "CORE";
    const Elf64_Nhdr header{sizeof "CORE", static_cast<uint32_t>(size_in_bytes), type};
    append(&header, sizeof header);
    append(owner, sizeof owner);
    append(description, size_in_bytes);
  }

  void add_notes(std::span<const FrozenThread> threads, int signal) {
    const size_t start = size_;
    for (const FrozenThread& thread : threads) {
      if (thread.context == nullptr) continue;
      elf_prstatus status{};
      status.pr_cursig = static_cast<short>(status.pr_info.si_signo = signal);
      status.pr_pid = thread.id;
      os::copy_registers_for_core(thread.context, thread.thread_pointer, &status.pr_reg);
      add_note(NT_PRSTATUS, &status, sizeof status);
    }
    // It tells a debugger where the executable was loaded.
    std::array<char, 1024> vector;
    const int file = open("/proc/self/auxv", O_RDONLY | O_CLOEXEC);
    add_note(NT_AUXV, vector.data(), std::max<ssize_t>(read(file, vector.data(), vector.size()), 0));
    close(file);
    segments_[segment_count_++] = {.p_type = PT_NOTE, .p_offset = start, .p_filesz = size_ - start, .p_align = 4};
  }

  void add_memory() {
    LineReader lines("/proc/self/smaps");
    Mapping mapping{};
    bool is_touched = false;
    while (const std::optional<std::string_view> line = lines.next()) {
      const bool is_zero = line->ends_with(" 0 kB");
      if (line->substr(0, line->find(' ')).find('-') != std::string_view::npos) {
        mapping = Mapping::parse(*line);
        is_touched = false;
      } else if (line->starts_with("Anonymous:") || line->starts_with("Swap:")) {
        is_touched |= !is_zero;
      } else if (line->starts_with("VmFlags:") && line->find(" dd") == std::string_view::npos) {
        add_mapping(mapping, is_touched);
      }
    }
  }

  void add_mapping(const Mapping& mapping, bool is_touched) {
    const auto overlaps = [&](const AddressRange& other) {
      return other.start < mapping.range.end && mapping.range.start < other.end;
    };
    if ((mapping.permissions & PF_R) == 0 || std::ranges::any_of(contents_.left_out, overlaps)) return;
    if (mapping.has_no_other_copy || (mapping.is_file && (is_touched || contents_.has_mapped_files))) {
      add_segment(mapping.range, mapping.permissions);
    } else if (is_touched) {
      add_touched_pages(mapping);
    } else if (mapping.is_file && mapping.is_start_of_file) {
      add_segment({mapping.range.start, mapping.range.start + getpagesize()}, mapping.permissions);  // Its build id.
    }
  }

  void add_touched_pages(const Mapping& mapping) {
    constexpr uint64_t present_or_swapped = uint64_t{3} << 62;
    const size_t page_size = getpagesize();
    std::array<uint64_t, 256> pages;
    AddressRange run{};
    for (uintptr_t page = mapping.range.start, index = 0; page < mapping.range.end; page += page_size, index++) {
      const auto offset = static_cast<off_t>(page / page_size * sizeof pages[0]);
      if (index % pages.size() == 0 && pread(page_map_, pages.data(), sizeof pages, offset) <= 0)
        pages.fill(present_or_swapped);
      if ((pages[index % pages.size()] & present_or_swapped) == 0) continue;
      if (run.end == 0 || page - run.end > longest_written_gap)
        add_segment(std::exchange(run, {page, page}), mapping.permissions);
      run.end = page + page_size;
    }
    add_segment(run, mapping.permissions);
  }

  void add_segment(AddressRange range, uint32_t permissions) {
    const size_t size = range.end - range.start;
    if (size == 0 || segment_count_ == most_segments) return;
    const size_t page_size = getpagesize();
    size_ = align_up(size_, page_size);
    segments_[segment_count_++] = {PT_LOAD, permissions, size_, range.start, 0, size, size, page_size};
    append(reinterpret_cast<const void*>(range.start), size);
  }

  // The process is dying, so nothing is given back.
  const int file_;
  const CoreContents& contents_;
  const int page_map_ = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
  Elf64_Phdr* const segments_ = static_cast<Elf64_Phdr*>(os::map(most_segments * sizeof(Elf64_Phdr)));
  size_t segment_count_ = 0;
  size_t size_ = sizeof(Elf64_Ehdr);
  int error_ = 0;
};

}  // namespace

bool write_core_file(int file, std::span<const FrozenThread> threads, int signal, const CoreContents& contents) {
  return CoreWriter(file, contents).write(threads, signal);
}

}  // namespace hunch::runtime
