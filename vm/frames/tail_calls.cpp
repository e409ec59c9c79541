#include "vm/frames/tail_calls.h"

#include "vm/code/code_services.h"
#include "vm/frames/frame_walker.h"
#include "vm/loader/world.h"
#include "vm/threads/thread_details.h"

namespace hunch::vm {

uint64_t* prepare_tail_call(TailCallRelay* relay) {
  Thread& thread = Thread::current();
  CodeServices& code = *thread.world().code;
  if (!relay->code.load(std::memory_order_acquire)) {
    relay->code.store(code.provider.compile_relay(*relay), std::memory_order_release);
  }
  FrameWalker frame(code.space, thread.stack.exit);
  frame.advance();
  std::vector<uint64_t>& parcel = thread.details().tail_call_parcel;
  if (parcel.size() < relay->parcel_words) parcel.resize(relay->parcel_words);
  parcel[0] = !frame.is_done() && frame.code().entry_kind == EntryKind::Relay ? 1 : 0;
  return parcel.data();
}

}  // namespace hunch::vm
