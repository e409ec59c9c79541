#pragma once

// What .NET demands of a TypeDef row and of its MethodDef rows, each taken by itself. These throw a TypeLoad failure.
namespace hunch::vm {

class Type;

// Its base class and its layout suit the kind of type that it is.
void check_kind(Type* definition);

// Each method's flags agree with each other, with its signature and with its type.
void check_methods(Type* definition);

}  // namespace hunch::vm
