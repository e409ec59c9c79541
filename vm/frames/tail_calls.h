#pragma once

#include <atomic>
#include <cstdint>

// A tail call is a jump if its arguments fit in the room that its caller was given. Otherwise they need a frame to
// lie in, and a relay provides it: code that starts at the call's IL, takes the arguments from a parcel, and makes an
// ordinary call. The method packs the parcel and jumps to the relay. If a relay had called it, it leaves that frame
// too, so a chain of tail calls has one relay at most.
//
// There is no safepoint between packing and unpacking, so the collector never sees a parcel.
namespace hunch::vm {

class Method;

struct TailCallRelay {
  std::atomic<const void*> code;  // First, so that this record can be called like a Method.
  Method* method;
  uint32_t il_offset;
  uint32_t parcel_words;
};

// A parcel's first word says whether the caller's caller is a relay. The arguments follow.
constexpr uint32_t parcel_header_words = 1;

// Compiles the relay if need be, and returns the calling thread's parcel.
uint64_t* prepare_tail_call(TailCallRelay* relay);

}  // namespace hunch::vm
