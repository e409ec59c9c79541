#include "tests/jit/support/random_program.h"

#include <fmt/core.h>

#include <random>
#include <vector>

#include "jit/ir/print.h"

namespace hunch::jit {

namespace {

using Name = std::string;

constexpr std::string_view prologue = R"(slot $i0 {4 i32@0}
slot $i1 {4 i32@0}
slot $i2 {4 i32@0}
slot $i3 {4 i32@0}
slot $small {1 u8@0}
slot $fuel {4 i32@0}
slot $o0 {8 ref@0}
slot $o1 {8 ref@0}
slot $a0 {8 ref@0}
slot $a1 {8 ref@0}
slot $s0 {8 i32@0 i32@4}
slot $s1 {8 i32@0 i32@4}
slot $byref {8 byref@0}
entry:
  %p0: i32 = parameter #0
  %p1: i32 = parameter #1
  %p2: i32 = parameter #2
  poll
  store.i32 [$i0], %p0
  store.i32 [$i1], %p1
  store.i32 [$i2], %p2
  store.i32 [$fuel], 60
  store.byref [$byref], $s1
)";

// Arguments are evaluated in an order that depends on the compiler, so each step that emits is a statement of its own.
class Generator {
 public:
  explicit Generator(uint32_t seed) : random_(seed), text_(prologue) {}

  std::string run() {
    for (const char* slot : {"$o0", "$o1"}) emit("store.ref [{}], {}", slot, new_object());
    for (const char* slot : {"$a0", "$a1"}) emit("store.ref [{}], {}", slot, new_array());
    // Optimisation in earnest needs loops that nothing else upsets, so some programs are little more than one.
    if (chance(3)) {
      guess();
      loop(1);
    } else {
      statements(0);
    }
    if (chance(2)) emit("call.direct {}", object());
    Name sum = "0";
    for (const char* place : {"$i0", "$i1", "$i2", "$i3", "$s0", "$s1 + 4"}) {
      const Name term = value("i32", "load.i32 [{}]", place);
      sum = value("i32", "add {}, {}", value("i32", "mul {}, 31", sum), term);
    }
    emit("return {}", sum);
    return text_;
  }

 private:
  uint32_t below(uint32_t limit) { return random_() % limit; }
  bool chance(uint32_t one_in) { return below(one_in) == 0; }
  Name pick(std::initializer_list<const char*> choices) { return choices.begin()[below(choices.size())]; }
  Name fresh(char prefix) { return fmt::format("{}{}", prefix, next_name_++); }

  template <typename... Arguments>
  void emit(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    text_ += "  " + fmt::format(format, std::forward<Arguments>(arguments)...) + "\n";
  }
  template <typename... Arguments>
  Name value(const char* type, fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    const Name name = fresh('%');
    emit("{}: {} = {}", name, type, fmt::format(format, std::forward<Arguments>(arguments)...));
    return name;
  }
  void start(const Name& label) { text_ += label + (pads_.empty() ? ":\n" : ": pad " + pads_.back() + "\n"); }
  void fall_into(const Name& label) {
    emit("jump -> {}", label);
    start(label);
  }
  void branch(const Name& test, const Name& if_true, const Name& if_false) {
    const double probability = std::stod(pick({"0", "1", "1", "0.5", "0.9", "0.1", "0.9995"}));
    emit("branch.{} -> {} {}, {} {}", test, if_true, probability, if_false, 1 - probability);
  }

  Name constant() {
    return chance(8) ? pick({"2147483647", "-2147483648", "2147483646", "255", "31"})
                     : pick({"0", "1", "1", "2", "3", "-1", "7"});
  }
  Name variable() { return pick({"$i0", "$i1", "$i2", "$i3"}); }
  Name object() { return value("ref", "load.ref [{}]", pick({"$o0", "$o1"})); }
  Name array() { return value("ref", "load.ref [{}]", pick({"$a0", "$a1"})); }
  Name checked(const Name& pointer) {
    emit("null_check {}", pointer);
    return pointer;
  }
  Name length(const Name& array) { return value("i32", "length {}", checked(array)); }
  Name new_object() {
    return chance(2) ? value("ref", "call.direct") : value("ref", "new_object <{}>", pick({"Cat", "Dog"}));
  }
  Name new_array() {
    const Name count = value("i32", "and {}, 15", pick({"%p2", "%p2", "%p2", "9"}));
    return value("ref", "new_vector <int[]> {}", value("i64", "widen {}", count));
  }

  Name element() {
    const Name base = array();
    Name index = counters_.empty() || chance(8) ? value("i32", "and {}, 3", integer(2))
                                                : value("i32", "load.i32 [{}]", counters_[below(counters_.size())]);
    if (chance(10)) index = value("i32", "add {}, {}", index, pick({"1", "-1"}));
    emit("bounds_check {}, {}", index, length(base));
    return fmt::format("{} + {} * 4 + 16", base, value("i64", "widen {}", index));
  }

  // The flags and address of an I32 in memory.
  Name place() {
    switch (below(6)) {
      case 0:
      case 1: return " [" + element() + "]";
      case 2:
      case 3: {
        const Name base = checked(object());
        return fmt::format(".field [{} + {}]", base, pick({"16", "20"}));
      }
      case 4: return " [" + pick({"$s0", "$s0 + 4", "$s1", "$s1 + 4"}) + "]";
      default: return " [" + value("byref", "load.byref [$byref]") + "]";
    }
  }

  Name arithmetic(int depth) {
    const Name left = integer(depth + 1);
    if (chance(8)) return value("i32", "{} {}, {}", pick({"div", "rem", "div.unsigned", "rem.unsigned"}), left, "7");
    if (chance(8)) return value("i32", "narrow.{} {}", pick({"i8", "u8", "i16", "u16"}), left);
    const Name right = integer(depth + 1);
    return value("i32", "{} {}, {}",
                 pick({"add", "add", "sub", "mul", "and", "or", "xor", "shl", "shr", "shr.unsigned"}), left, right);
  }

  Name integer(int depth) {
    switch (below(depth > 1 ? 5 : 12)) {
      case 0:
      case 1: return constant();
      case 2:
        if (!counters_.empty()) return value("i32", "load.i32 [{}]", counters_.back());
        [[fallthrough]];
      case 3:
      case 4: return value("i32", "load.i32 [{}]", variable());
      case 5:
      case 6: return value("i32", "load.i32{}", place());
      case 7: return chance(2) ? length(array()) : value("i32", "load.{} [{}]", pick({"u8", "i8"}), "$small");
      case 8: return value("i32", "compare.{}", test(depth + 1));
      default: return arithmetic(depth);
    }
  }

  Name test(int depth) {
    switch (below(8)) {
      case 0: {
        const Name left = object();
        return fmt::format("eq {}, {}", left, chance(3) ? object() : "null");
      }
      case 1:
      case 2: {
        const Name type = value("i64", "type_of {}", checked(object()));
        return fmt::format("eq {}, type<{}>", type, pick({"Cat", "Dog"}));
      }
      case 3: return fmt::format("ne {}, 0", value("i32", "load.u8 [$small]"));
      default: {
        Name left = integer(depth + 1);
        Name right = integer(depth + 1);
        if (chance(8)) {
          left = value("i64", "{} {}", pick({"widen", "widen.unsigned"}), left);
          right = value("i64", "{} {}", pick({"widen", "widen.unsigned"}), right);
        }
        return fmt::format("{} {}, {}", condition_names[below(10)], left, right);
      }
    }
  }

  void assignment() {
    const Name number = integer(0);
    switch (below(16)) {
      case 0: return emit("store.u8 [$small], {}", chance(2) ? number : pick({"0", "1"}));
      case 1: {
        const Name fresh_object = chance(2) ? new_object() : object();
        return emit("store.ref [{}], {}", pick({"$o0", "$o1"}), fresh_object);
      }
      case 2: {
        const Name other = chance(2) ? new_array() : array();
        return emit("store.ref [{}], {}", pick({"$a0", "$a1"}), other);
      }
      case 3: return emit("call.direct {}", chance(2) ? number : chance(4) ? Name("$s0") : object());
      case 4: return rare_assignment();
      case 5:
      case 6:
      case 7: return emit("store.i32{}, {}", place(), number);
      default: return emit("store.i32 [{}], {}", variable(), number);
    }
  }

  void rare_assignment() {
    const Name animal = checked(object());
    switch (below(8)) {
      case 0: return emit("copy {{8 i32@0 i32@4}} {}", pick({"$s0, $s1", "$s1, $s0"}));
      case 1: return emit("copy {{8 i32@0 i32@4}} {}, $s0", value("byref", "address [{} + 16]", animal));
      case 2:
        return emit("clear {{8 i32@0 i32@4}} {}",
                    chance(2) ? Name("$s1") : value("byref", "address [{} + 16]", animal));
      case 3:
        return emit("store.byref [$byref], {}",
                    value("byref", "address [{}]", chance(2) ? animal + " + 20" : element()));
      case 4: return emit("store.ref.barrier.field [{} + 8], {}", animal, object());
      case 5: return emit("store.ref [$o1], {}", value("ref", "load.ref.field [{} + 8]", animal));
      case 6: return emit("store.ref [$o0], {}", value("ref", "try_cast <Cat> {}", animal));
      default: return emit("throw_if.{}", test(1));
    }
  }

  void choice(int depth) {
    const Name labels[] = {fresh('b'), fresh('b'), fresh('b')};
    if (chance(8)) {
      emit("switch {} -> {}, {}, {}, {}", integer(1), labels[0], labels[2], labels[0], labels[1]);
    } else {
      branch(test(0), labels[0], labels[1]);
    }
    for (int side = 0; side < 2; side++) {
      start(labels[side]);
      if (chance(12)) {
        emit("call.direct.never_returns {}\n  unreachable", object());
        start(fresh('b'));
      } else if (chance(4)) {
        emit("call.direct {}", integer(2));
      } else if (!chance(4)) {
        statements(depth + 1);
      }
      emit("jump -> {}", labels[2]);
    }
    start(labels[2]);
    if (pads_.empty()) goto_targets_.push_back(labels[below(3)]);
  }

  // A guessed call: the inlined side reads the object or makes another, and the real call is rare.
  void guess() {
    const Name labels[] = {fresh('b'), fresh('b'), fresh('b')};
    const bool makes_object = chance(4);
    const Name result = makes_object ? pick({"$o0", "$o1"}) : variable();
    const char* type = makes_object ? "ref" : "i32";
    const Name receiver = checked(object());
    const Name seen = value("i64", "type_of {}", receiver);
    emit("branch.eq {}, type<{}> -> {} 1, {} 0", seen, pick({"Cat", "Dog"}), labels[0], labels[1]);
    start(labels[0]);
    const Name field = value("i32", "load.i32.field [{} + 20]", receiver);
    const Name inlined =
        makes_object ? value("ref", "new_object <Cat>") : value("i32", "add {}, {}", field, integer(2));
    if (makes_object || chance(3)) emit("store.i32.field [{} + 16], {}", makes_object ? inlined : receiver, integer(2));
    emit("store.{} [{}], {}\n  jump -> {}", type, result, inlined, labels[2]);
    start(labels[1]);
    emit("store.{} [{}], {}", type, result, value(type, "call.virtual {}", receiver));
    fall_into(labels[2]);
  }

  void spend_fuel(const Name& next, const Name& exit) {
    const Name fuel = value("i32", "sub {}, 1", value("i32", "load.i32 [$fuel]"));
    emit("store.i32 [$fuel], {}", fuel);
    emit("branch.gt {}, 0 -> {} 0.999, {} 0.001", fuel, next, exit);
  }

  void loop(int depth) {
    const Name counter = "$" + fresh('c');
    text_.insert(0, "slot " + counter + " {4 i32@0}\n");
    const Name header = fresh('b');
    const Name body = fresh('b');
    const Name exit = fresh('b');
    const bool is_falling = chance(4);
    // A plain loop ends by itself. The others may wrap around or miss their limit, and so run on fuel.
    const bool is_plain = !chance(3);
    const Name first = is_falling              ? value("i32", "sub {}, 1", length(array()))
                       : is_plain || chance(2) ? "0"
                                               : integer(1);
    emit("store.i32 [{}], {}", counter, first);
    fall_into(header);
    emit("poll");
    const Name limit = !is_plain && chance(2) ? integer(2) : is_falling ? "0" : length(array());
    const Name index = value("i32", "load.i32 [{}]", counter);
    const Name condition = is_plain ? (is_falling ? "ge" : "lt") : pick({"lt", "le", "ge", "gt", "ult", "ne"});
    emit("branch.{} {}, {} -> {} 0.99, {} 0.01", condition, index, limit, body, exit);
    start(body);
    counters_.push_back(counter);
    statements(depth + 1);
    counters_.pop_back();
    const Name step = (is_falling ? "-" : "") + (is_plain ? "1" : pick({"1", "2", "1000000000"}));
    emit("store.i32 [{}], {}", counter, value("i32", "add {}, {}", value("i32", "load.i32 [{}]", counter), step));
    if (is_plain) {
      emit("jump -> {}", header);
    } else {
      spend_fuel(header, exit);
    }
    start(exit);
  }

  void protect(int depth) {
    const Name pad = fresh('b');
    const Name after = fresh('b');
    pads_.push_back(pad);
    fall_into(fresh('b'));
    statements(depth + 1);
    pads_.pop_back();
    emit("jump -> {}", after);
    start(pad);
    value("ref", "catch");
    statements(depth + 2);
    fall_into(after);
  }

  void go_back() {
    if (goto_targets_.empty() || !pads_.empty()) return;
    const Name next = fresh('b');
    spend_fuel(goto_targets_[below(goto_targets_.size())], next);
    start(next);
  }

  void statements(int depth) {
    for (uint32_t count = depth == 0 ? 5 : 1 + below(3); count > 0; count--) {
      const uint32_t kind = depth > 3 ? 99 : below(12 + 6 * depth);
      if (kind < 4) {
        choice(depth);
      } else if (kind < (depth < 2 ? 7U : 4U)) {
        loop(depth);
      } else if (kind < 8 && (kind == 7 || chance(4))) {
        protect(depth);
      } else if (kind == 8 && chance(3)) {
        go_back();
      } else if (kind >= 9 && kind < 12 + 2U * depth) {
        guess();
      } else {
        assignment();
      }
    }
  }

  std::mt19937 random_;
  std::string text_;
  int next_name_ = 0;
  std::vector<Name> pads_;
  std::vector<Name> counters_;
  std::vector<Name> goto_targets_;
};

}  // namespace

std::string random_program(uint32_t seed) { return Generator(seed).run(); }

}  // namespace hunch::jit
