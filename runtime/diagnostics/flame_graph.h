#pragma once

#include <map>
#include <string>

#include "runtime/events/frame_table.h"
#include "runtime/events/sampler.h"

namespace hunch::runtime {

// Counts the stacks of threads that are at work, and draws them as an SVG picture with no script. A box is as wide as
// its share of the samples, and stands on its caller's. A call that its guesses missed has a red box of its own.
class FlameGraph final : public Sampler::Sink {
 public:
  explicit FlameGraph(FrameTable& frames) : frames_(frames) {}

  void take(const Sampler::Sample& sample) override;
  bool asks_who_is_busy() const override { return true; }

  // It is no longer a sink.
  std::string draw(std::string_view title) const;

 private:
  struct Node {
    size_t sample_count = 0;
    std::map<FrameId, Node> callees;
  };

  class Drawing;

  FrameTable& frames_;
  Node root_;
};

}  // namespace hunch::runtime
