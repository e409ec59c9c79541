#pragma once

#include <cstdint>
#include <span>

#include "vm/code/code.h"
#include "vm/code/stubs.h"
#include "vm/frames/frames.h"
#include "vm/types/lookup_table.h"

// What machine code itself reads, writes and calls: the running thread, the look-up tables and the stubs' functions.
namespace hunch::vm {

class CodeServices;
class LoadContext;

// Where something lies in a Thread, which says what each is.
struct ThreadField {
  int32_t offset;
  uint8_t size_in_bytes;
};

namespace thread_fields {
extern const ThreadField allocation_cursor, allocation_limit;
extern const ThreadField old_range, watched_range, cards;  // A range is two words: its start, and then its size.
extern const ThreadField young_size, changed_offset;
extern const ThreadField mode, poll_requested, poll_limit, stack_limit, stack_floor, host_call_depth;
extern const ThreadField exit_frame_pointer, exit_return_address, exit_registers, entry;
extern const ThreadField runtime_stub, helper_arguments;  // The first of three words.
extern const ThreadField pending_exception, unwind_target;
extern const ThreadField statics, static_count;
extern const ThreadField first_step_cell;

ThreadField world();
}  // namespace thread_fields

constexpr uint32_t managed_thread_mode = 0;
constexpr uint32_t native_thread_mode = 1;

// Where the address of the current Thread is, from the processor's thread pointer.
int32_t current_thread_offset();

const void* safepoint_function();  // void(), for a thread that is back from native mode and is wanted.
const void* unwind_function();     // Takes nothing, throws the pending exception, and returns where to resume.

// Whether all the method's code will be within reach, and only the CodeProvider changes its entry word.
bool can_be_called_directly(const Method* method);

// Copies code that is no method's to executable memory, which lasts as long as `owner`, or as the world if that is
// null.
const uint8_t* install_stub(CodeServices& code, std::span<const uint8_t> bytes, LoadContext* owner);
void patch_stub(CodeServices& code, const uint8_t* start, CodePatch patch);
Stubs& stubs_of(CodeServices& code);

}  // namespace hunch::vm
