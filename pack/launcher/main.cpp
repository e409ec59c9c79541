// A packed app's executable. The runtime is in the library beside it, which a host can load too.

#include "runtime/api/packed_app.h"

int main(int argc, char** argv) { return launch_packed_app(argc, argv); }
