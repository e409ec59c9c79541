#pragma once

#include <string>

#include "base/result.h"
#include "runtime/cache_folder/descriptor.h"

// The cache holds code that we will run, so nobody else may have had a say in it.
//
// The root and all that is used in it belong to the effective user, and neither the group nor others can write to
// them. That is checked on open descriptors, and no link is followed below the root.
//
// Whoever controls a folder or a link on the way to the root could swap in another of the user's folders. So each
// belongs to the user or to the superuser, and a folder that strangers can write to must be sticky, as /tmp is. This
// also keeps the superuser from making files in another user's home.
namespace hunch::runtime {

enum class IfMissing : uint8_t { Fail, Create };

// `path` is absolute. Gives no descriptor if the folder is missing, and an Error if it cannot or must not be used.
Result<Descriptor> open_trusted_root(const std::string& path, IfMissing if_missing);

// These give no descriptor in either case.
Descriptor open_trusted_folder(const Descriptor& parent, const std::string& name, IfMissing if_missing);
Descriptor open_trusted_file(const Descriptor& parent, const std::string& name, int flags);

}  // namespace hunch::runtime
