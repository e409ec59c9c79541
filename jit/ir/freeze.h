#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "jit/ir/link.h"

namespace hunch::jit {

class Graph;

// With these two, a frozen graph holds numbers in place of the addresses of the runtime's records.
class LinkWriter {
 public:
  virtual ~LinkWriter() = default;
  virtual uint32_t number_of(Link link) = 0;
};

class LinkReader {
 public:
  struct Entry {
    const void* subject;
    int64_t value;
  };

  virtual ~LinkReader() = default;
  virtual Entry read(uint32_t number) = 0;
};

// A graph as about 15 bytes for each instruction, which outlive its arena. Without `links` they mean nothing to another
// process. Weights, observations and filters are not kept.
std::vector<uint8_t> freeze(const Graph& graph, LinkWriter* links = nullptr);

// Fills an empty graph.
void thaw(Graph& graph, std::span<const uint8_t> frozen, LinkReader* links = nullptr);

}  // namespace hunch::jit
