#pragma once

#include <cstdint>

namespace hunch::vm {

// What a number in code stands for, when that number differs from one process to the next. Brackets name its subject.
enum class Symbol : uint8_t {
  None,
  Type,               // [class]
  LoadedType,         // [class] Likewise, for code that reads the record or makes an instance. Never of a Constant.
  TypeHandle,         // [class] As CoreLib has it.
  TypeObject,         // [class] Its frozen RuntimeType.
  SuspensionPoint,    // [class] That of a continuation's class.
  Method,             // [method] Which is also a managed function pointer.
  State,              // [method] Its MethodState.
  Native,             // [method] The C++ function that stands for it.
  Import,             // [method] The C function of a P/Invoke.
  ImportCell,         // [method] The word that keeps that function, so that it is bound once.
  Callback,           // [method] What C calls it by.
  Field,              // [field]
  Static,             // [field] Its storage.
  ThreadStaticIndex,  // [field]
  String,             // [frozen string] The subject itself, as for the next two.
  SideExit,           // [SideExit]
  MissCounter,        // [SideExit] That of a loop exit.
  Data,               // Some other record or function of the runtime.
};

// For a symbol whose subject is a class, a method, a field or an exit, the one that stands for that record itself.
constexpr Symbol symbol_of_subject(Symbol symbol) {
  if (symbol == Symbol::MissCounter) return Symbol::SideExit;
  return symbol < Symbol::Method ? Symbol::Type : symbol < Symbol::Field ? Symbol::Method : Symbol::Field;
}

struct Link {
  Symbol symbol = Symbol::None;
  const void* subject = nullptr;

  bool operator==(const Link&) const = default;
};

// The number in this process. It loads or makes whatever that takes, and may throw a Failure.
int64_t value_of(Link link);

}  // namespace hunch::vm
