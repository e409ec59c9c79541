#include "jit/ir/fold_rules.h"
#include "jit/policy/tuning.h"
#include "vm/jit_interface/classes.h"
#include "vm/jit_interface/layouts.h"

namespace hunch::jit {

using enum Opcode;

namespace {

// Adds `count * scale` to the displacement, if the sum fits an instruction's.
bool add_displacement(Instruction* access, int64_t count, int64_t scale) {
  if (!fits_int32(count) || !fits_int32(access->immediate + count * scale)) return false;
  access->immediate += count * scale;
  return true;
}

void set_index(Graph& graph, Instruction* access, Instruction* index, uint8_t scale) {
  graph.append_operand(access, index);
  access->scale = scale;
}

bool is_integer_sum(const Instruction* value) {
  return value->is(Add) && value->type == ValueType::I64 && value->operand(0)->type == ValueType::I64 &&
         value->operand(1)->type == ValueType::I64;
}

bool absorb_index(Instruction* access, Instruction* index) {
  const size_t position = access->operand_count - 1;
  if (index->is_integer() && add_displacement(access, index->immediate, access->scale)) {
    access->operand_count--;
    access->scale = 0;
    return true;
  }
  // [base + (i + 2) * 4] => [base + i * 4 + 8]
  if (is_integer_sum(index) && index->operand(1)->is_integer() &&
      add_displacement(access, index->operand(1)->immediate, access->scale)) {
    access->set_operand(position, index->operand(0));
    return true;
  }
  // [base + (i << 2)] => [base + i * 4]
  if (has_constant(index, ShiftLeft)) {
    const auto count = static_cast<uint64_t>(index->operand(1)->immediate);
    if (count > 3 || access->scale << count > 8) return false;
    access->scale <<= count;
    access->set_operand(position, index->operand(0));
    return true;
  }
  return false;
}

bool absorb_base(Graph& graph, Instruction* access, Instruction* base) {
  if (base->is(Address)) {
    const bool is_whole = !access->index() && access->immediate == 0;
    if ((base->index() && access->index()) || !add_displacement(access, base->immediate, 1)) return false;
    if (is_whole && base->has(Flag::InBounds) && !access->is(Store)) access->set(Flag::InBounds);
    if (base->index()) set_index(graph, access, base->index(), base->scale);
  } else if (!is_integer_sum(base)) {
    return false;
  } else if (base->operand(1)->is_integer()) {
    if (!add_displacement(access, base->operand(1)->immediate, 1)) return false;
  } else {
    if (access->index()) return false;
    set_index(graph, access, base->operand(1), 1);
  }
  access->set_operand(0, base->operand(0));
  return true;
}

bool fold_address(Instruction* address) {
  Instruction* base = address->operand(0);
  if (address->immediate == 0 && !address->index()) return fold_to(address, base);
  // Neither the frame nor a constant address moves.
  if (address->type == ValueType::Byref && base->is_floating() && base->type == ValueType::I64) {
    address->type = ValueType::I64;
    return true;
  }
  return false;
}

// "abc"[1] => 'b'
bool fold_literal_character(Graph& graph, Instruction* load) {
  const Instruction* base = load->operand(0);
  if (!base->is_constant() || base->symbol != Symbol::String || load->index() || load->scalar != Scalar::U16) {
    return false;
  }
  const std::u16string_view text = vm::text_of_frozen(base->immediate);
  const uint64_t offset = load->immediate - vm::offsets::string_chars;
  return offset % 2 == 0 && offset / 2 < text.size() && fold_to(load, graph.i32(text[offset / 2]));
}

// CoreLib reads these two words of a MethodTable, which never change once it has loaded.
bool fold_type_header(Graph& graph, Instruction* load) {
  const Instruction* base = load->operand(0);
  if (!base->is_constant() || base->symbol != Symbol::Type || load->index() || !vm::is_loaded(base->class_type))
    return false;
  const vm::InstanceShape shape = vm::shape_of(base->class_type);
  if (load->scalar == Scalar::U16 && load->immediate == 0) return fold_to(load, graph.i32(shape.flags & 0xFFFF));
  if (load->scalar != Scalar::I32 || (load->immediate != 0 && load->immediate != 4)) return false;
  return fold_to(load, graph.i32(load->immediate == 0 ? shape.flags : shape.base_size));
}

// A small store cuts its value down by itself.
bool fold_stored_value(Instruction* store) {
  const Instruction* value = store->operand(1);
  if (!value->is(Narrow) || size_of(value->scalar) < size_of(store->scalar)) return false;
  store->set_operand(1, value->operand(0));
  return true;
}

}  // namespace

bool fold_access(Graph& graph, Instruction* instruction) {
  if (instruction->has(Flag::ChecksNull)) return false;
  if (Instruction* index = instruction->index(); index && absorb_index(instruction, index)) return true;
  if (absorb_base(graph, instruction, instruction->operand(0))) return true;
  if (instruction->is(Address)) return fold_address(instruction);
  if (instruction->is(Store)) return fold_stored_value(instruction);
  return fold_literal_character(graph, instruction) || fold_type_header(graph, instruction);
}

// Frames and statics are scanned by every collection. A frozen object keeps its barrier, since it may be in an annex.
bool fold_barrier(Instruction* instruction) {
  if (!instruction->has(Flag::Barrier)) return false;
  const Instruction* base = instruction->operand(0);
  for (int depth = 0; base->is(Address) && depth < tuning::max_address_depth; depth++) base = base->operand(0);
  const bool is_root = base->is(SlotAddress) || (base->is_constant() && base->symbol == Symbol::Static);
  const Instruction* value = instruction->operand(1);
  if (!is_root && (instruction->is(Copy) || !value->is_constant() || value->immediate != 0)) return false;
  instruction->clear(Flag::Barrier);
  return true;
}

bool fold_null_check(Instruction* instruction) {
  const Instruction* pointer = instruction->operand(0);
  if (is_never_null(pointer)) return fold_away(instruction);
  // An access near a null byref must throw too. It absorbs the Address, so the check is best made on the base.
  Instruction* base = instruction->operand(0);
  for (int depth = 0;
       base->is(Address) && base->operand(0)->type == ValueType::Byref && !base->operand(0)->is_constant(); depth++) {
    if (depth == tuning::max_address_depth) return false;
    base = base->operand(0);
  }
  if (base != pointer) {
    instruction->set_operand(0, base);
    return true;
  }
  // Likewise for a pointer, but only a short way past it: null and a long offset make a plain address.
  const int64_t offset = is_integer_sum(pointer) && pointer->operand(1)->is_integer() ? pointer->operand(1)->immediate
                         : pointer->is(Address) && pointer->type == ValueType::I64 && !pointer->index()
                             ? pointer->immediate
                             : 0;
  if (offset <= 0 || offset >= unmapped_bytes) return false;
  instruction->set_operand(0, pointer->operand(0));
  return true;
}

bool is_never_null(const Instruction* pointer) {
  // An object is checked before its fields or elements are addressed. A byref, such as a span's, need not be.
  for (int depth = 0; pointer->is(Address) && !pointer->has(Flag::NotNull); depth++) {
    pointer = pointer->operand(0);
    if (pointer->is_integer() || depth == tuning::max_address_depth) return false;
    if (pointer->type == ValueType::Ref) return true;
    if (!pointer->has(Flag::NotNull) && !is_traced(pointer->type) && !pointer->is_floating()) return false;
  }
  if (pointer->has(Flag::NotNull)) return true;
  switch (pointer->opcode) {
    case Constant: return pointer->immediate != 0;
    case SlotAddress:
    case FramePointer:
    case Catch:
    case ThreadStatic:
    case TypeOf:
    case NewObject:
    case NewVector:
    case FindTarget: return true;
    default: return false;
  }
}

}  // namespace hunch::jit
