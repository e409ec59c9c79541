#include "jit/passes/vectorize_loops.h"

#include <algorithm>
#include <list>
#include <unordered_map>

#include "jit/analysis/aliasing.h"
#include "jit/passes/editing.h"
#include "jit/passes/loop_copying.h"
#include "jit/passes/loop_lanes.h"
#include "jit/passes/loop_terms.h"
#include "jit/policy/tuning.h"

namespace hunch::jit {

using enum Opcode;
using enum Condition;

namespace {

// An index on the first trip, as a value and a constant distance from it. Linear ones do not wrap.
std::pair<const Instruction*, int64_t> split_index(const Term* index) {
  const Instruction* value = index ? index->first : nullptr;
  int64_t distance = 0;
  while (value && (value->is(Widen) || (value->is(Add) && value->operand(1)->is_integer()))) {
    distance += value->is(Add) ? value->operand(1)->immediate % tuning::max_vector_trips : 0;
    value = value->operand(0);
  }
  if (value && value->is_integer()) return {nullptr, distance + value->immediate % tuning::max_vector_trips};
  return {value, distance};
}

// The loop belongs to the outermost method that has a part of it.
Origin origin_of(const Loop& loop) {
  const auto depth = [](const Block* block) {
    return block->last->origin.frame ? block->last->origin.frame->depth : UINT32_MAX;
  };
  return std::ranges::min(loop.blocks, {}, depth)->last->origin;
}

class Vectorizer {
 public:
  Vectorizer(Graph& graph, const Loop& loop, const Loops& loops, const Dominators& dominators)
      : graph_(graph),
        loop_(loop),
        loops_(loops),
        gate_(graph, loop, loops),
        body_(graph),
        flat_(flatten_loop(gate_, loop, loops, dominators)),
        width_(size_of(graph.vector_type) / flat_.narrowest) {
    body_.origin = gate_.origin;
  }

  uint32_t width() const { return width_; }

  // Makes the new blocks, apart from the graph. Returns why they should not be used, if there is a reason.
  std::string_view build() {
    if (flat_.direction == 0 && flat_.reductions.empty())
      gate_.refuse("it goes through no memory and works nothing out");
    if (!(trips_of(loop_, loops_) >= static_cast<float>(width_))) gate_.refuse("it makes too few trips");
    if (!gate_.refusal.empty()) return gate_.refusal;
    gate_.require(AboveEqual, flat_.trips, graph_.i64(width_));
    test_overlaps();
    build_loop();
    if (!is_worthwhile()) gate_.refuse("it would be no faster");
    return gate_.refusal;
  }

  void insert() {
    Block* header = loop_.header;
    for (Block* entry : entries_of(loop_, loops_)) {
      for (size_t i = 0; i < entry->successors.size(); i++) {
        if (entry->successor(i) == header) redirect_edge(graph_, entry, i, gate_.blocks[0]);
      }
    }
    Block* resume = gate_.add_block();
    body_.jump(resume);
    body_.move_to(gate_.blocks.emplace_back(gate_.bypass));
    body_.jump(resume);
    size_t number = 0;
    for (Instruction* phi = header->first; phi->is(Phi); phi = phi->next) {
      Instruction* twin = graph_.make(Phi, phi->type, {finals_.at(phi), gate_.starts[number++]});
      twin->origin = phi->origin;
      resume->insert(twin, nullptr);
      graph_.append_operand(phi, twin);
    }
    body_.move_to(resume);
    body_.jump(header);
    graph_.blocks.insert(graph_.blocks.end(), gate_.blocks.begin(), gate_.blocks.end());
  }

 private:
  struct Accumulator {
    LaneFit fit;
    const Term* counted;  // If it counts the trips in which this mask is set. It is then an I32, and not a vector.
    Instruction* slot;
  };

  uint32_t size_of_place(const LoopPlace& place) const { return size_of(place.access->scalar); }

  void test_overlaps() {
    for (const LoopPlace& place : flat_.places) {
      const Instruction* access = place.access;
      starts_.push_back(
          place.index ? gate_.element_address(place.base->first, place.index->first, access->scale, access->immediate)
                      : gate_.address(place.base->first, access->immediate));
    }
    const Aliasing aliasing(graph_);
    for (size_t later = 0; later < flat_.places.size(); later++) {
      for (size_t earlier = 0; earlier < later; earlier++) {
        const LoopPlace& a = flat_.places[earlier];
        const LoopPlace& b = flat_.places[later];
        if (!a.is_written && !b.is_written) continue;
        if (a.is_stream && b.is_stream && size_of_place(a) == size_of_place(b)) {
          keep_in_step(earlier, later);
        } else if ((a.is_stream && b.is_stream) || aliasing.may_overlap(location_of(a.access), location_of(b.access))) {
          keep_apart(earlier, later);
        }
      }
    }
  }

  // Two streams that move together. All reads come before all writes, so no write may lie a little ahead of a read.
  void keep_in_step(size_t earlier, size_t later) {
    const bool reads_first = !flat_.places[earlier].is_written;
    const size_t written = reads_first ? later : earlier;
    const size_t other = reads_first ? earlier : later;
    const LoopPlace& a = flat_.places[written];
    const LoopPlace& b = flat_.places[other];
    const int64_t size = size_of_place(a);
    // The distances in bytes that would matter. A read that follows must miss its own trip's write too, and the order
    // of two writes is not kept either way.
    const int64_t least = reads_first ? 1 : b.is_written ? 1 - size * width_ : 1 - size;
    const int64_t most = size * width_ - 1;
    const auto [a_root, a_index] = split_index(a.index);
    const auto [b_root, b_index] = split_index(b.index);
    if (a.base->first == b.base->first && a_root == b_root && a.access->scale == b.access->scale) {
      const int64_t ahead =
          flat_.direction * ((a_index - b_index) * a.access->scale + a.access->immediate - b.access->immediate);
      if (ahead >= least && ahead <= most) return gate_.refuse("a trip reads or writes what an earlier one wrote");
      if (a.index == b.index) return;
    }
    Instruction* ahead = flat_.direction > 0 ? distance(other, written) : distance(written, other);
    gate_.require(Above, gate_.binary(Sub, ahead, graph_.i64(least)), graph_.i64(most - least));
  }

  Instruction* distance(size_t from, size_t to) {
    return gate_.emit(Sub, ValueType::I64, {starts_[to], starts_[from]});
  }

  // All that the two cover in the whole run.
  void keep_apart(size_t a, size_t b) {
    Instruction* gap = distance(a, b);
    Instruction* spans = graph_.i64(0);
    for (const size_t number : {a, b}) {
      const LoopPlace& place = flat_.places[number];
      Instruction* size = graph_.i64(size_of_place(place));
      Instruction* span = place.is_stream ? gate_.binary(Mul, flat_.trips, size) : size;
      spans = gate_.binary(Add, spans, span);
      // From the lowest byte of `a` to the end of `b`.
      if (number == b) gap = gate_.binary(Add, gap, flat_.direction > 0 ? span : size);
      if (number == a && flat_.direction < 0) gap = gate_.binary(Add, gap, gate_.binary(Sub, span, size));
    }
    gate_.require(AboveEqual, gate_.binary(Sub, gap, graph_.i64(1)), gate_.binary(Sub, spans, graph_.i64(1)));
  }

  Accumulator make_accumulator(const Reduction& reduction, const LaneBuilder& lanes) {
    const Term* part = reduction.part;
    const bool is_choice = part->shape == Shape::Varying && part->opcode == Select &&
                           part->operands[1]->is_integer(1) && part->operands[2]->is_integer(0);
    const Term* mask = reduction.opcode != Add ? nullptr
                       : part->is_mask         ? part
                       : is_choice             ? part->operands[0]
                                               : nullptr;
    const bool counts = mask && lanes.size_for_mask(mask) < 4;
    LaneFit fit{std::max(size_of(reduction.scalar), flat_.narrowest), reduction.is_unsigned};
    if (reduction.opcode != Add && !reduction.is_unsigned) fit = fit_of(part->range, flat_.narrowest);

    const Scalar scalar = counts ? Scalar::I32 : scalar_of(graph_.vector_type);
    Instruction* slot = graph_.add_slot(vm::layout_of(scalar));
    const int64_t identity = identity_of(reduction.opcode, fit.size, fit.is_unsigned);
    gate_.store(scalar, slot, 0, counts ? graph_.i32(0) : lanes.vectors(fit.size).constant(identity));
    return {fit, counts ? mask : nullptr, slot};
  }

  Instruction* accumulate(const Reduction& reduction, const Accumulator& accumulator, LaneBuilder& lanes) {
    if (accumulator.counted) {
      const uint32_t size = lanes.size_for_mask(accumulator.counted);
      Instruction* count = body_.load(Scalar::I32, accumulator.slot);
      for (Instruction* mask : lanes.mask_of(accumulator.counted, size))
        count = body_.binary(Add, count, body_.emit(PopCount, ValueType::I32, {lanes.vectors(size).sign_bits(mask)}));
      return count;
    }
    const VectorBuilder vectors = lanes.vectors(accumulator.fit.size, accumulator.fit.is_unsigned);
    Instruction* part = nullptr;
    for (Instruction* vector : lanes.lanes_of(reduction.part, accumulator.fit.size))
      part = part ? combine_lanes(vectors, reduction.opcode, part, vector) : vector;
    return combine_lanes(vectors, reduction.opcode, body_.load(scalar_of(graph_.vector_type), accumulator.slot), part);
  }

  Instruction* has_any(const Term* mask, LaneBuilder& lanes) {
    const uint32_t size = lanes.size_for_mask(mask);
    Instruction* any = nullptr;
    for (Instruction* vector : lanes.mask_of(mask, size))
      any = any ? lanes.vectors(size).emit(LaneOr, {any, vector}) : vector;
    return lanes.vectors(size).has_any_bit(any);
  }

  // Another thread may own the elements that the loop would leave alone. So each lane is stored by itself, and one that
  // is masked off goes to a buffer. Working out `values` has read all that it needs.
  void store_some(size_t number, const Lanes& values, LaneBuilder& lanes) {
    const LoopPlace& place = flat_.places[number];
    const uint32_t size = size_of_place(place);
    const Lanes& masks = lanes.mask_of(place.mask, size);
    Instruction* address = lanes.address_of(number);
    Block* done = nullptr;
    if (const float chance = place.probability * static_cast<float>(width_);
        chance < tuning::max_chance_to_skip_stores) {
      Instruction* any = has_any(place.mask, lanes);
      Block* some = gate_.add_block();
      some->weight = chance;
      done = gate_.add_block();
      body_.branch(NotEqual, any, graph_.i32(0), some, done, chance);
      body_.move_to(some);
    }
    Instruction* buffer = graph_.add_slot(*graph_.arena.make<vm::ValueLayout>(size * width_, 8U, true));
    buffer->slot->is_exposed = true;
    const VectorBuilder vectors = lanes.vectors(size, true);
    for (uint32_t i = 0; i < width_; i++) {
      const uint32_t lane = i % vectors.lane_count();
      Instruction* bit = body_.binary(And, vectors.sign_bits(masks[i / vectors.lane_count()]), graph_.i32(1U << lane));
      Instruction* target = graph_.make(Select, address->type, {bit, graph_.i32(0), address, buffer});
      target->condition = NotEqual;
      body_.store(vectors.lane, body_.add(target), int64_t{i} * size,
                  vectors.extract(values[i / vectors.lane_count()], lane));
    }
    if (!done) return;
    body_.jump(done);
    body_.move_to(done);
  }

  void store_streams(const std::vector<Lanes>& values, LaneBuilder& lanes) {
    for (size_t number = 0; number < values.size(); number++) {
      if (flat_.places[number].mask) {
        store_some(number, values[number], lanes);
        continue;
      }
      for (size_t i = 0; i < values[number].size(); i++) {
        body_.store(scalar_of(graph_.vector_type), lanes.address_of(number),
                    static_cast<int64_t>(i * size_of(graph_.vector_type)), values[number][i]);
      }
    }
  }

  void build_loop() {
    Instruction* counter = graph_.add_slot(vm::layout_of(Scalar::I32));
    gate_.store(Scalar::I32, counter, 0, graph_.i32(0));
    Instruction* end = gate_.binary(And, gate_.emit(Truncate, ValueType::I32, {flat_.trips}),
                                    graph_.i32((2 * tuning::max_vector_trips - 1) & -int64_t{width_}));
    Block* ready = gate_.block();
    first_of_loop_ = gate_.blocks.size();
    Block* top = gate_.add_block();
    Block* finish = graph_.make_block(nullptr);
    body_.move_to(top);
    Instruction* trip = body_.load(Scalar::I32, counter);
    LaneBuilder lanes(gate_, body_, flat_, trip, starts_);
    const float last_chance = static_cast<float>(width_) / trips_of(loop_, loops_) / 2;
    if (flat_.leaves) {
      Instruction* leaves = has_any(flat_.leaves, lanes);
      Block* stays = gate_.add_block();
      body_.branch(NotEqual, leaves, graph_.i32(0), finish, stays, last_chance);
      body_.move_to(stays);
    }

    std::vector<Lanes> values;
    for (const LoopPlace& place : flat_.places) {
      values.push_back(place.value ? lanes.lanes_of(place.value, size_of_place(place)) : Lanes());
      if (place.mask) lanes.mask_of(place.mask, size_of_place(place));
    }
    std::vector<Accumulator> accumulators;
    for (const Reduction& reduction : flat_.reductions) {
      const Accumulator& accumulator = accumulators.emplace_back(make_accumulator(reduction, lanes));
      Instruction* next = accumulate(reduction, accumulator, lanes);
      body_.store(scalar_of(next->type), accumulator.slot, 0, next);
    }
    store_streams(values, lanes);
    Instruction* next = body_.binary(Add, trip, graph_.i32(width_));
    body_.store(Scalar::I32, counter, 0, next);
    body_.branch(Less, next, end, top, finish, 1 - (flat_.leaves ? 1.0F : 2.0F) * last_chance);
    gate_.move_to(ready);
    gate_.jump(top);
    end_of_loop_ = gate_.blocks.size();

    body_.move_to(gate_.blocks.emplace_back(finish));
    finish_loop(body_.load(Scalar::I32, counter), accumulators, lanes);
  }

  Instruction* total_of(const Reduction& reduction, const Accumulator& accumulator, const LaneBuilder& lanes) {
    const auto [size, is_unsigned] = accumulator.fit;
    Instruction* part = body_.load(accumulator.slot->slot->layout->pieces[0].scalar, accumulator.slot);
    if (!accumulator.counted) {
      part = lanes.vectors(size, is_unsigned)
                 .reduce(part, [&](const VectorBuilder& halves, Instruction* a, Instruction* b) {
                   return combine_lanes(halves, reduction.opcode, a, b);
                 });
    }
    Instruction* start = reduction.start;
    if (start->type == ValueType::I64) part = body_.widen(part, is_unsigned ? Flag::Unsigned : Flag::None);
    if (reduction.opcode < LaneMin) return body_.narrow(reduction.scalar, body_.binary(reduction.opcode, start, part));
    const Condition less = reduction.is_unsigned ? Below : Less;
    return reduction.opcode == LaneMin ? body_.select(less, part, start, part, start)
                                       : body_.select(less, start, part, part, start);
  }

  // Works out where the loop itself is to start. The accumulators mean nothing until a vector of trips has been done.
  void finish_loop(Instruction* trips, std::span<const Accumulator> accumulators, const LaneBuilder& lanes) {
    if (flat_.leaves) {
      Block* some = gate_.add_block();
      body_.branch(NotEqual, trips, graph_.i32(0), some, gate_.bypass, tuning::vector_gate_probability);
      body_.move_to(some);
    }
    for (const auto& [phi, counter] : flat_.counters) {
      Instruction* count = phi->type == ValueType::I32 ? trips : body_.widen(trips, Flag::Unsigned);
      Instruction* distance = body_.binary(Mul, count, graph_.constant(count->type, counter->step));
      finals_[phi] = is_traced(phi->type) ? body_.element_address(counter->first, distance, 1, 0)
                                          : body_.binary(Add, counter->first, distance);
    }
    for (size_t i = 0; i < accumulators.size(); i++) {
      const Reduction& reduction = flat_.reductions[i];
      Instruction* total = finals_[reduction.phi] = total_of(reduction, accumulators[i], lanes);
      if (reduction.phi) continue;
      Block* changed = gate_.add_block();
      Block* done = gate_.add_block();
      body_.branch(NotEqual, total, reduction.start, changed, done);
      body_.move_to(changed);
      body_.store(reduction.scalar, starts_[reduction.place], 0, total);
      body_.jump(done);
      body_.move_to(done);
    }
  }

  bool is_worthwhile() const {
    float once = 0;
    float each_trip = 0;
    for (size_t i = 0; i < gate_.blocks.size(); i++) {
      const Block* block = gate_.blocks[i];
      for (const Instruction* instruction : *block) {
        const bool goes = instruction->is(Phi) || instruction->is(Address) || instruction->is(Widen) ||
                          (instruction->operand_count > 0 && instruction->operand(0)->is(SlotAddress));
        (i >= first_of_loop_ && i < end_of_loop_ ? each_trip : once) += goes ? 0 : block->weight;
      }
    }
    const auto width = static_cast<float>(width_);
    const float saved =
        (trips_of(loop_, loops_) - width / 2) * (flat_.cost * tuning::max_vector_cost_share - each_trip / width);
    return saved > once && each_trip <= tuning::max_vector_loop_size;
  }

  Graph& graph_;
  const Loop& loop_;
  const Loops& loops_;
  LoopGate gate_;
  Builder body_;
  const FlatLoop flat_;
  const uint32_t width_;
  std::vector<Instruction*> starts_;  // The first address of each place.
  std::unordered_map<const Instruction*, Instruction*> finals_;
  size_t first_of_loop_ = 0;  // Among the gate's blocks.
  size_t end_of_loop_ = 0;
};

}  // namespace

bool vectorize_loops(Graph& graph) {
  if (graph.vector_type == ValueType::Void) return false;
  const Dominators dominators(graph);
  const Loops loops(graph, dominators);
  const std::vector<const Loop*> candidates = loops_worth_copying(loops);
  for (const Loop& loop : loops) {
    if (!loop.is_innermost || loop.header->is_cold || loop.header->weight < tuning::min_weight_to_copy ||
        std::ranges::count(candidates, &loop) != 0)
      continue;
    const bool is_short = trips_of(loop, loops) < tuning::min_trips_to_copy;
    graph.loop_notes.push_back({origin_of(loop), 0, is_short ? "it makes too few trips" : "it is too large"});
  }
  // The new blocks wait until all are made, so that the analyses stay true.
  std::list<Vectorizer> chosen;
  for (const Loop* loop : candidates) {
    const size_t slot_count = graph.slots.size();
    Vectorizer& vectorizer = chosen.emplace_back(graph, *loop, loops, dominators);
    const std::string_view refusal = vectorizer.build();
    graph.loop_notes.push_back({origin_of(*loop), refusal.empty() ? vectorizer.width() : 0, refusal});
    if (refusal.empty()) continue;
    chosen.pop_back();
    graph.slots.resize(slot_count);
  }
  for (Vectorizer& vectorizer : chosen) vectorizer.insert();
  return !chosen.empty();
}

}  // namespace hunch::jit
