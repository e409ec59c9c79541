#include "jit/passes/step_pointers.h"

#include <algorithm>

#include "jit/analysis/hot_loops.h"
#include "jit/analysis/induction.h"
#include "jit/passes/editing.h"
#include "jit/policy/tailoring.h"

namespace hunch::jit {

using enum Opcode;

namespace {

struct Access {
  Instruction* instruction;
  int64_t distance;  // Of its index from the counter.

  int64_t offset() const { return distance * instruction->scale + instruction->immediate; }
};

// The accesses that one pointer serves, in the order in which every trip makes them.
struct Walk {
  Induction counter;
  std::vector<Access> accesses;

  const Instruction* first() const { return accesses[0].instruction; }
};

// An index that has passed a bounds check cannot have wrapped since the last one.
bool moves_evenly(const Access& access, const Induction& counter, const Dominators& dominators) {
  if (access.instruction->has(Flag::InBounds)) return true;
  return counter.step > 0 && access.distance >= 0 && range_of(counter.start).least >= 0 &&
         never_wraps(counter, dominators);
}

void note_access(Instruction* access, const Loop& loop, const Dominators& dominators, std::vector<Walk>& walks) {
  const Instruction* index = access->index();
  if (!index->is(Widen) || !index->has(Flag::Unsigned)) return;
  Instruction* phi = index->operand(0);
  const bool is_offset = phi->is(Add) && phi->operand(1)->is_integer();
  const Access found{access, is_offset ? phi->operand(1)->immediate : 0};
  if (is_offset) phi = phi->operand(0);
  const std::optional<Induction> counter = phi->is(Phi) && phi->block == loop.header ? induction_of(phi) : std::nullopt;
  if (!counter || !counter->start || std::abs(counter->step) > tuning::longest_pointer_step ||
      std::abs(found.distance) > tuning::longest_pointer_step || !moves_evenly(found, *counter, dominators))
    return;
  const auto walk = std::ranges::find_if(walks, [&](const Walk& known) {
    return known.counter.phi == phi && known.first()->operand(0) == access->operand(0) &&
           known.first()->scale == access->scale;
  });
  if (walk != walks.end()) return walk->accesses.push_back(found);
  if (walks.size() < tuning::max_stepped_pointers) walks.push_back({*counter, {found}});
}

// Without the builder, which would fold the addresses into one another.
Instruction* insert_address(Graph& graph, Instruction* position, std::initializer_list<Instruction*> operands,
                            int64_t offset) {
  const bool is_managed = is_traced((*operands.begin())->type);
  Instruction* address = graph.make(Address, is_managed ? ValueType::Byref : ValueType::I64, operands);
  address->immediate = offset;
  address->origin = position->origin;
  position->block->insert(address, position);
  return address;
}

void give_pointer(Graph& graph, const HotLoop& hot, const Walk& walk) {
  const Instruction* first = walk.first();
  Builder before(graph, hot.entry->last);
  Instruction* index =
      before.widen(before.binary(Add, walk.counter.start, graph.i32(walk.accesses[0].distance)), Flag::Unsigned);
  Instruction* start = insert_address(graph, hot.entry->last, {first->operand(0), index}, first->immediate);
  start->scale = first->scale;
  Block* header = hot.loop->header;
  Instruction* phi = graph.make(Phi, start->type, {start, start});
  phi->origin = first->origin;
  header->insert(phi, header->first);

  const int64_t next_trip = walk.accesses[0].offset() + walk.counter.step * first->scale;
  Instruction* pointer = phi;
  for (size_t i = 0; i < walk.accesses.size(); i++) {
    Instruction* access = walk.accesses[i].instruction;
    const int64_t next = i + 1 < walk.accesses.size() ? walk.accesses[i + 1].offset() : next_trip;
    const int64_t step = next - walk.accesses[i].offset();
    access->set_operand(0, pointer);
    access->operand_count--;
    access->immediate = 0;
    if (step != 0) pointer = insert_address(graph, access->next, {pointer}, step);
  }
  phi->set_operand(1 - header->index_of_predecessor(hot.entry), pointer);
}

}  // namespace

bool step_pointers(Graph& graph) {
  const Dominators dominators(graph);
  const Loops loops(graph, dominators);
  bool changed = false;
  for (const HotLoop& hot : find_hot_loops(loops)) {
    std::vector<Walk> walks;
    for (const Block* block : hot.loop->blocks) {
      if (!runs_every_trip(block, *hot.loop, dominators)) continue;
      for (Instruction* access : *block) {
        const bool is_indexed = (access->is(Load) || access->is(Store)) && access->index();
        if (is_indexed && is_defined_outside(access->operand(0), *hot.loop, loops))
          note_access(access, *hot.loop, dominators, walks);
      }
    }
    for (const Walk& walk : walks) give_pointer(graph, hot, walk);
    changed |= !walks.empty();
  }
  return changed;
}

}  // namespace hunch::jit
