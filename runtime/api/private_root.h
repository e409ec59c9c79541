#pragma once

// What libhunch and hunch-exec agree on. It is no part of the API.
//
// hunch-exec makes a private installation of .NET in which libhunch is libcoreclr.so: see runtime/exec/private_root.h.
// A folder of this name at its top holds the library images, and tells libhunch that the user chose it as the runtime
// of whole programs, which get what corerun would give them.
inline constexpr const char* own_folder_in_private_root = "hunch";

// Compiles the library images of that installation, from the profiles in a folder. Returns an exit code. An image
// serves only the build that made it, so corerun's will not do.
extern "C" int precompile_private_root(const char* root, const char* profile_folder);
