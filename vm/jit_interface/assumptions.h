#pragma once

#include <compare>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "vm/code/value_layout.h"

// The questions whose answers hold only in this process, or only for now. Each takes the compilation's list, and notes
// there what code that uses the answer depends on. These are the compiler's only way to the heap and to statics.
namespace hunch::vm {

class Field;
class LoadContext;
class Method;
class Type;
struct HierarchyFact;

struct Assumption {
  // Brackets name the subject.
  enum class Kind : uint8_t {
    MethodIsInlined,     // [Method] Its module must be loaded, which a program can tell.
    ClassIsGuessed,      // [Type] The code may rest on it, though no IL leads there.
    MethodIsGuessed,     // [Method] Likewise.
    ClassIsInitialized,  // [Type] The code does not check.
    StaticKeepsValue,    // [Field] The code knows what this readonly static holds.
    ContextStaysLoaded,  // [LoadContext] The code guesses a class or a method of it, and nothing else keeps it.
    TokenIsUnresolved,   // [Method] The code throws where the method names something that may load later.
  };

  Kind kind;
  const void* subject;

  auto operator<=>(const Assumption&) const = default;
};

class Assumptions {
 public:
  void add(Assumption assumption) {
    if (list_.empty() || list_.back() != assumption) list_.push_back(assumption);
  }

  // From now on no class counts as initialised, so the code learns nothing of any static.
  void forgo_statics() { forgoes_statics_ = true; }
  bool forgoes_statics() const { return forgoes_statics_; }

  std::span<const Assumption> so_far() const { return list_; }

  // Keeps the context loaded until `settle`, or until this list is destroyed.
  void hold(LoadContext& context);

  // The code of `compiled` is made. From now on that keeps loaded what it guessed, and is compiled again once a
  // missing token may resolve. Returns each assumption once.
  std::vector<Assumption> settle(const Method* compiled);

 private:
  std::vector<Assumption> list_;
  std::vector<std::unique_ptr<LoadContext, void (*)(LoadContext*)>> holds_;
  bool forgoes_statics_ = false;
};

// Whether the class's constructor has run to its end.
bool is_initialized(Assumptions& assumptions, Type* type);

// Whether it has a constructor that has not.
bool needs_initialization(Assumptions& assumptions, Type* type);

// A piece of what a static holds. An object may move, so of a reference there is only its class, or null.
struct StaticValue {
  int64_t bits;
  Type* exact_class;
};
// Nothing unless the field is readonly and its class is initialised.
std::optional<StaticValue> read_readonly_static(Assumptions& assumptions, Field* field, Piece piece);

// About the string, array or delegate that such a field holds. Nothing if its context has died since it was read.
std::optional<int32_t> length_in_static(Assumptions& assumptions, Field* field);
std::optional<Method*> delegate_method_in_static(Assumptions& assumptions, Field* field);

// Whether the code of `compiled` may name what belongs to `context`: that must not stop a plug-in from unloading. If it
// does, it must assume that the context stays loaded.
bool can_keep_loaded(const Method* compiled, const LoadContext& context);
void assume_loaded(Assumptions& assumptions, const Method* compiled, LoadContext& context);

// These also assume that the context of what is guessed stays loaded.
void assume_guessed(Assumptions& assumptions, const Method* compiled, const Type* type);
void assume_guessed(Assumptions& assumptions, const Method* compiled, const Method* target);

void assume_inlined(Assumptions& assumptions, const Method* method);

// What the loaded classes settle of a virtual call. Code depends on it only through idle jumps: see class_hierarchy.h.
struct SoleTarget {
  HierarchyFact* fact;
  Type* witness;  // A class that has the target.
  bool is_sole_class;
};
std::optional<SoleTarget> find_sole_target(const Method* compiled, Method* declaration);
bool still_holds(const HierarchyFact* fact);

}  // namespace hunch::vm
