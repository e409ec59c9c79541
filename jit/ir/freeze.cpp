// Everything is written as a number, seven bits to a byte. The two classes mirror each other function by function.
#include "jit/ir/freeze.h"

#include <algorithm>
#include <bit>

#include "jit/ir/graph.h"
#include "jit/ir/vector_builder.h"
#include "vm/jit_interface/classes.h"

namespace hunch::jit {

using enum Opcode;

namespace {

// What an operand starts with. Any other is an instruction's id, counted from the last of these.
enum OperandTag : uint32_t { ConstantTag, SlotTag, FirstIdTag };

// What an instruction's payload is, if it has one.
Symbol symbol_of_payload(Opcode opcode) {
  if (opcode == ThreadStatic) return Symbol::Field;
  return opcode == FindTarget || opcode == CountCall ? Symbol::Method : Symbol::Type;
}

class Freezer {
 public:
  explicit Freezer(LinkWriter* links) : links_(links) {}

  std::vector<uint8_t> run(const Graph& graph) {
    put(graph.block_id_limit(), graph.instruction_id_limit(), graph.slot_id_limit());
    put_each(graph.parameter_types, [&](ValueType type) { put(type); });
    put_each(graph.slots, [&](const Slot* slot) {
      put_layout(*slot->layout);
      put(slot->id, slot->is_pinned, slot->is_exposed);
    });
    put_each(graph.blocks, [&](const Block* block) { put_block(block); });
    return std::move(bytes_);
  }

 private:
  void put_number(uint64_t number) {
    for (; number >= 0x80; number >>= 7) bytes_.push_back(number | 0x80);
    bytes_.push_back(number);
  }

  template <typename T>
  static uint64_t as_number(T item) {
    if constexpr (std::is_pointer_v<T>) {
      return reinterpret_cast<uint64_t>(item);
    } else {
      return static_cast<uint64_t>(item);
    }
  }

  void put(auto... items) { (put_number(as_number(items)), ...); }

  void put_each(const auto& items, const auto& put_item) {
    put(items.size());
    for (const auto& item : items) put_item(item);
  }

  void put_link(Symbol symbol, const void* subject) {
    if (!links_ || !subject) return put(subject);
    const bool is_loaded = symbol == Symbol::Type && vm::is_loaded(static_cast<const vm::Type*>(subject));
    put(1 + links_->number_of({is_loaded ? Symbol::LoadedType : symbol, subject}));
  }

  // Returns whether the record's contents must follow, as they do the first time.
  bool put_shared(const void* record) {
    const auto known = std::ranges::find(shared_, record);
    put(known - shared_.begin());
    if (known != shared_.end()) return false;
    shared_.push_back(record);
    return true;
  }

  void put_layout(const vm::ValueLayout& layout) {
    put(layout.size, layout.alignment, layout.is_struct, layout.has_vector);
    for (const auto pieces : {layout.pieces, layout.traced})
      put_each(pieces, [&](vm::Piece piece) { put(piece.offset, piece.scalar); });
  }

  void put_region(const Region* region) {
    if (!put_shared(region)) return;
    put(region->landing_pad->id, region->kind);
    put_link(Symbol::Type, region->caught_type);
    put_region(region->parent);
  }

  void put_frame(const InlineFrame* frame) {
    if (!put_shared(frame)) return;
    put_link(Symbol::Method, frame->method);
    put(frame->caller_il_offset, frame->depth, frame->is_last);
    put_frame(frame->caller);
  }

  void put_site(const CallSite& site) {
    put_link(Symbol::Method, site.method);
    put(site.kind, site.is_droppable, site.passes_result_pointer, site.frames_left);
    put_each(site.results, [&](ValueType type) { put(type); });
    put_each(site.on_stack, [&](bool is_on_stack) { put(is_on_stack); });
  }

  void put_block(const Block* block) {
    put(block->id);
    put_region(block->region);
    put_each(block->predecessors, [&](const Block* predecessor) { put(predecessor->id); });
    put_each(block->successors, [&](const Edge& edge) {
      put(edge.target->id);
      if (block->successors.size() > 1) put(std::bit_cast<uint32_t>(edge.probability));
    });
    for (const Instruction* instruction : *block) put_instruction(instruction);
  }

  void put_instruction(const Instruction* instruction) {
    put(instruction->id, instruction->opcode, instruction->type, instruction->scalar, instruction->condition,
        instruction->flags, instruction->scale, instruction->origin.il_offset);
    // An exit that has been cut holds its record. One that is about to be holds its number.
    const bool holds_record = instruction->is(SideExit) && instruction->next->is(Unreachable);
    put(holds_record ? 0 : instruction->immediate);
    if (instruction->is(SideExit))
      put_link(Symbol::SideExit, holds_record ? reinterpret_cast<const void*>(instruction->immediate) : nullptr);
    put_frame(instruction->origin.frame);
    put_each(instruction->operands(), [&](const Instruction* operand) { put_operand(operand); });
    switch (instruction->opcode) {
      case SideExit:
      case Call: return put_site(*instruction->call);
      case Copy:
      case Clear: return put_layout(*instruction->layout);
      case VectorLiteral:
        for (const uint8_t byte : *static_cast<const VectorBytes*>(instruction->payload)) put(byte);
        return;
      default: return put_link(symbol_of_payload(instruction->opcode), instruction->payload);
    }
  }

  void put_operand(const Instruction* operand) {
    if (operand->is(SlotAddress)) return put(SlotTag, operand->slot->id);
    if (!operand->is_constant()) return put(FirstIdTag + operand->id);
    put(ConstantTag, operand->type, operand->symbol);
    put_link(operand->symbol, operand->payload);
    if (!links_ || !operand->is_symbolic()) put(operand->immediate);
  }

  LinkWriter* links_;
  std::vector<uint8_t> bytes_;
  std::vector<const void*> shared_{nullptr};
};

class Thawer {
 public:
  Thawer(Graph& graph, std::span<const uint8_t> frozen, LinkReader* links)
      : graph_(graph), arena_(graph.arena), links_(links), next_(frozen.data()) {}

  void run() {
    blocks_.resize(get_number());
    instructions_.resize(get_number());
    slots_.resize(get_number());
    graph_.parameter_types = get_each<ValueType>([&](ValueType& type) { get(type); });
    for (uint64_t left = get_number(); left > 0; left--) {
      Instruction* address = graph_.add_slot(*get_layout());
      slots_[get_number()] = address;
      get(address->slot->is_pinned, address->slot->is_exposed);
    }
    for (uint64_t left = get_number(); left > 0; left--) get_block();
  }

 private:
  uint64_t get_number() {
    uint64_t number = 0;
    for (int shift = 0;; shift += 7) {
      number |= uint64_t{*next_ & 0x7FU} << shift;
      if (*next_++ < 0x80) return number;
    }
  }

  template <typename T>
  void get_one(T& item) {
    if constexpr (std::is_pointer_v<T>) {
      item = reinterpret_cast<T>(get_number());
    } else {
      item = static_cast<T>(get_number());
    }
  }

  void get(auto&... items) { (get_one(items), ...); }

  LinkReader::Entry get_link() {
    const uint64_t number = get_number();
    if (links_ && number != 0) return links_->read(number - 1);
    return {reinterpret_cast<const void*>(number), static_cast<int64_t>(number)};
  }

  template <typename T>
  T* get_subject() {
    return static_cast<T*>(const_cast<void*>(get_link().subject));
  }

  template <typename T>
  std::span<T> get_each(const auto& get_item) {
    const std::span<T> items = arena_.array<T>(get_number());
    for (T& item : items) get_item(item);
    return items;
  }

  template <typename T>
  T* get_shared(const auto& get_contents) {
    if (const uint64_t index = get_number(); index < shared_.size()) return static_cast<T*>(shared_[index]);
    T* record = arena_.make<T>();
    shared_.push_back(record);
    get_contents(*record);
    return record;
  }

  // A block or an instruction may be named before it is read.
  Block* get_block_name() {
    Block*& block = blocks_[get_number()];
    return block ? block : block = graph_.make_block(nullptr);
  }

  Instruction* instruction_named(uint64_t id) {
    Instruction*& instruction = instructions_[id];
    return instruction ? instruction : instruction = graph_.make(Phi, ValueType::Void);
  }

  const vm::ValueLayout* get_layout() {
    auto* layout = arena_.make<vm::ValueLayout>();
    get(layout->size, layout->alignment, layout->is_struct, layout->has_vector);
    for (auto* pieces : {&layout->pieces, &layout->traced})
      *pieces = get_each<vm::Piece>([&](vm::Piece& piece) { get(piece.offset, piece.scalar); });
    return layout;
  }

  Region* get_region() {
    return get_shared<Region>([&](Region& region) {
      region.landing_pad = get_block_name();
      get(region.kind);
      region.caught_type = get_subject<vm::Type>();
      region.parent = get_region();
    });
  }

  const InlineFrame* get_frame() {
    return get_shared<InlineFrame>([&](InlineFrame& frame) {
      frame.method = get_subject<vm::Method>();
      get(frame.caller_il_offset, frame.depth, frame.is_last);
      frame.caller = get_frame();
    });
  }

  const CallSite* get_site() {
    auto* site = arena_.make<CallSite>(CallSite{.is_settled = true, .guess = -1});
    site->method = get_subject<vm::Method>();
    get(site->kind, site->is_droppable, site->passes_result_pointer, site->frames_left);
    site->results = get_each<ValueType>([&](ValueType& type) { get(type); });
    site->on_stack = get_each<bool>([&](bool& is_on_stack) { get(is_on_stack); });
    return site;
  }

  void get_block() {
    Block* block = graph_.blocks.emplace_back(get_block_name());
    block->region = get_region();
    for (uint64_t left = get_number(); left > 0; left--) block->predecessors.push_back(arena_, get_block_name());
    const uint64_t successor_count = get_number();
    while (block->successors.size() < successor_count) {
      Block* target = get_block_name();
      const float probability = successor_count > 1 ? std::bit_cast<float>(static_cast<uint32_t>(get_number())) : 1;
      block->successors.push_back(arena_, {target, probability});
    }
    while (!block->is_terminated()) block->insert(get_instruction(), nullptr);
  }

  Instruction* get_instruction() {
    Instruction* instruction = instruction_named(get_number());
    get(instruction->opcode, instruction->type, instruction->scalar, instruction->condition, instruction->flags,
        instruction->scale, instruction->origin.il_offset, instruction->immediate);
    if (instruction->is(SideExit)) instruction->immediate += get_link().value;
    instruction->origin.frame = get_frame();
    const auto operands = get_each<Instruction*>([&](Instruction*& operand) { operand = get_operand(); });
    instruction->operand_storage = operands.data();
    instruction->operand_count = operands.size();
    switch (instruction->opcode) {
      case SideExit:
      case Call: instruction->call = get_site(); break;
      case Copy:
      case Clear: instruction->layout = get_layout(); break;
      case VectorLiteral: instruction->payload = get_vector(); break;
      default: instruction->payload = get_link().subject;
    }
    return instruction;
  }

  const VectorBytes* get_vector() {
    auto* bytes = arena_.make<VectorBytes>();
    for (uint8_t& byte : *bytes) get(byte);
    return bytes;
  }

  Instruction* get_operand() {
    const uint64_t tag = get_number();
    if (tag == SlotTag) return slots_[get_number()];
    if (tag != ConstantTag) return instruction_named(tag - FirstIdTag);
    Instruction constant{};
    get(constant.type, constant.symbol);
    LinkReader::Entry link = get_link();
    if (!links_ || !constant.is_symbolic()) get(link.value);
    return graph_.constant(constant.type, link.value, constant.symbol, link.subject);
  }

  Graph& graph_;
  Arena& arena_;
  LinkReader* links_;
  const uint8_t* next_;
  // These three are by their ids in the graph that was frozen.
  std::vector<Block*> blocks_;
  std::vector<Instruction*> instructions_;
  std::vector<Instruction*> slots_;
  std::vector<void*> shared_{nullptr};
};

}  // namespace

std::vector<uint8_t> freeze(const Graph& graph, LinkWriter* links) { return Freezer(links).run(graph); }

void thaw(Graph& graph, std::span<const uint8_t> frozen, LinkReader* links) { Thawer(graph, frozen, links).run(); }

}  // namespace hunch::jit
