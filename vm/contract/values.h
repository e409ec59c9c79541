#pragma once

#include <cstddef>
#include <cstdint>

// The offsets and the constants of the class library's contract, under the names that its rows give them. An offset
// counts from the first field. Include this only in a .cpp, so that a new row rebuilds little.
namespace hunch::vm::contract {

#define TYPE(name)
#define TYPE_IF_USED(name)
#define CALL(text)
#define KNOWN(text)
#define NATIVE(text)
#define QCALL(text)
#define INTRINSIC(text)
#define ALL_INTRINSIC(text)
#define FIELD(text)
#define IN_SOME_RELEASES(row)
#define OFFSET(id, text, value) inline constexpr size_t id = value;
#define CONSTANT(id, name, value) inline constexpr auto id = value;
#define LOADS(id, method, value) inline constexpr auto id = value;

#include "vm/contract/common.inc"

namespace net10 {
#include "vm/contract/net10/contract.inc"
}

namespace net11 {
#include "vm/contract/net11/async.inc"
#include "vm/contract/net11/contract.inc"
}  // namespace net11

#undef TYPE
#undef TYPE_IF_USED
#undef CALL
#undef KNOWN
#undef NATIVE
#undef QCALL
#undef INTRINSIC
#undef ALL_INTRINSIC
#undef FIELD
#undef IN_SOME_RELEASES
#undef OFFSET
#undef CONSTANT
#undef LOADS

}  // namespace hunch::vm::contract
