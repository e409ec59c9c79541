// The start of a single-file app, to which hunch-pack adds the app's files. It has the runtime within it, less the C
// API.

#include "base/bundle_format.h"
#include "runtime/api/packed_app.h"

// hunch-pack fills this in. It is sought among the writable data.
[[gnu::used, gnu::retain]] constinit hunch::BundleMark bundle_mark;

int main(int argc, char** argv) { return launch_single_file(argc, argv); }
