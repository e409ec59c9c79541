#pragma once

// Set to 1, it makes a packed app compile its image again, in place of running.
inline constexpr const char* rebuild_image_variable = "HUNCH_REBUILD_IMAGE";

// Runs the assembly that lies beside this executable and has its name, and ends the process. Returns an exit code only
// if it cannot start. This is for the launcher that is packed with the library, and is no part of the API.
extern "C" int launch_packed_app(int argc, char** argv);

// The same for an executable that is a bundle.
extern "C" int launch_single_file(int argc, char** argv);
