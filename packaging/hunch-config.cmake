# Defines hunch::hunch, the library for hosts, and hunch::corerun, the command.
include("${CMAKE_CURRENT_LIST_DIR}/hunch-targets.cmake")
