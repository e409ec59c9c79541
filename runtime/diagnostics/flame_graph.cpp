#include "runtime/diagnostics/flame_graph.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"

namespace hunch::runtime {
namespace {

// On top of a stack that has left managed code. No method has so high a number.
constexpr FrameId native_code = FrameTable::missed_guess - 1;

// In pixels.
constexpr double graph_width = 1200;
constexpr double narrowest_box = 0.5;
constexpr double letter_width = 7.3;
constexpr int margin = 10;
constexpr int heading_height = 50;
constexpr int row_height = 17;

// A name in metadata may be any bytes at all.
std::string escaped(std::string_view text) {
  std::u16string result;
  for (const char16_t unit : to_utf16(text)) {
    const bool is_allowed = unit >= u' ' && unit < 0xFFFE;
    if (unit == u'&' || unit == u'<' || unit == u'>') {
      result += unit == u'&' ? u"&amp;" : unit == u'<' ? u"&lt;" : u"&gt;";
    } else {
      result += is_allowed ? unit : u'\uFFFD';
    }
  }
  return to_utf8(result);
}

std::string cut_to_fit(const std::string& text, double width) {
  const auto room = static_cast<size_t>(std::max(width - 4, 0.0) / letter_width);
  return text.size() <= room ? text : room < 4 ? "" : text.substr(0, room - 2) + "..";
}

}  // namespace

class FlameGraph::Drawing {
 public:
  explicit Drawing(const FlameGraph& graph) : graph_(graph) {
    if (graph.root_.sample_count != 0) add({"all", "all", "#c8c8c8", &graph.root_}, margin, 0);
  }

  std::string finish(std::string_view title) const {
    const int height = heading_height + row_count_ * row_height + margin;
    return fmt::format(
        R"svg(<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 {0} {1} {2}" font-family="monospace" font-size="12">
<rect y="{0}" width="100%" height="100%" fill="white"/>
<text x="{3}" y="{4}" font-size="16">{5}</text>
<text x="{3}" y="{6}">{7} samples of busy threads. Red is a call whose guesses missed, and blue is outside managed code. Point at a box for more.</text>
{8}</svg>
)svg",
        margin - height, graph_width + 2 * margin, height, margin, margin - height + 20, escaped(title),
        margin - height + 38, graph_.root_.sample_count, boxes_);
  }

 private:
  struct Box {
    std::string label;
    std::string description;
    std::string color;
    const Node* node;
  };

  double width_of(const Node& node) const { return graph_width * node.sample_count / graph_.root_.sample_count; }

  Box box_of(FrameId frame, const Node& node, const Box& caller) const {
    if (frame == native_code) return {"native code", "native code, the runtime or the compiler", "#9cc3e6", &node};
    if ((frame & FrameTable::missed_guess) != 0) {
      const std::string label = fmt::format("missed guess at IL_{:04x}", frame & ~FrameTable::missed_guess);
      return {label, label + " of " + caller.label, "#f0483e", &node};
    }
    const MethodName name = graph_.frames_.name_of(frame);
    const size_t hash = std::hash<std::string>()(name.brief);
    return {name.brief, name.owner + "." + name.name + name.signature.substr(name.signature.find("  (") + 2),
            fmt::format("#f5{:02x}{:02x}", 170 + hash % 56, 70 + hash / 56 % 60), &node};
  }

  // The rows grow upwards from y = 0.
  void add(const Box& box, double left, int row) {
    const double width = width_of(*box.node);
    const int top = -(row + 1) * row_height;
    row_count_ = std::max(row_count_, row + 1);
    boxes_ += fmt::format(R"svg(<g><title>{}: {} samples, {:.1f}%</title>)svg"
                          R"svg(<rect x="{:.1f}" y="{}" width="{:.1f}" height="{}" fill="{}"/>)svg"
                          R"svg(<text x="{:.1f}" y="{}">{}</text></g>{})svg",
                          escaped(box.description), box.node->sample_count, 100 * width / graph_width, left, top,
                          width - narrowest_box / 2, row_height - 1, box.color, left + 3, top + 12,
                          escaped(cut_to_fit(box.label, width)), '\n');
    std::multimap<std::string, Box> callees;
    for (const auto& [frame, callee] : box.node->callees) {
      if (width_of(callee) < narrowest_box) continue;
      const Box made = box_of(frame, callee, box);
      callees.emplace(made.label, made);
    }
    for (const auto& [label, callee] : callees) {
      add(callee, left, row + 1);
      left += width_of(*callee.node);
    }
  }

  const FlameGraph& graph_;
  std::string boxes_;
  int row_count_ = 0;
};

void FlameGraph::take(const Sampler::Sample& sample) {
  if (!sample.is_busy) return;
  std::vector<FrameId> stack = frames_.resolve(sample.addresses, FrameTable::Misses::Shown);
  std::ranges::reverse(stack);
  if (!sample.is_managed) stack.push_back(native_code);
  Node* node = &root_;
  node->sample_count++;
  for (const FrameId frame : stack) {
    node = &node->callees[frame];
    node->sample_count++;
  }
}

std::string FlameGraph::draw(std::string_view title) const { return Drawing(*this).finish(title); }

}  // namespace hunch::runtime
