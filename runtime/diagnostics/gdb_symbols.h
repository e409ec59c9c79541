#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>

namespace hunch::runtime {

// Names compiled code to gdb, by the "JIT Compilation Interface" of its manual. Once it knows where a function starts,
// gdb reads the prologue, and so can unwind through it. The names are in a core file too.
class GdbSymbols {
 public:
  // For code that calls with no frame pointer of its own. It counts words from the stack pointer.
  struct FixedFrame {
    uint32_t word_count;
    uint32_t return_address_index;
  };

  GdbSymbols();
  GdbSymbols(const GdbSymbols&) = delete;
  GdbSymbols& operator=(const GdbSymbols&) = delete;
  ~GdbSymbols();

  // Any thread. `code` must be removed before its memory is used again.
  void add(std::span<const uint8_t> code, const std::string& name, std::optional<FixedFrame> frame = std::nullopt);
  void remove(const uint8_t* code);

 private:
  struct Symbol;

  std::map<const uint8_t*, std::unique_ptr<Symbol>> symbols_;
};

}  // namespace hunch::runtime
