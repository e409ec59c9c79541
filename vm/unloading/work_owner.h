#pragma once

#include <span>

// Whose a thread, a timer or a queued callback is. Nothing records that, and `await Task.Delay` names the script only
// at the far end of several of the class library's objects. So these follow references through such objects, as far as
// the code that waits. Managed mode; they neither collect nor poll.
namespace hunch::vm {

class LoadContext;
struct Object;

// The collectible context whose code `work` would run or resume. Null if there is none, or if it would run other code
// too, besides the class library's.
const LoadContext* find_owner(std::span<Object* const> work);

// Whether `work` holds anything of the context, be it code or data.
bool involves(std::span<Object* const> work, const LoadContext& context);

}  // namespace hunch::vm
