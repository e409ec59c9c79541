# A host that builds Hunch as a subproject. scripts/check_packaging.py builds a copy of it, beside hello_host.c.
cmake_minimum_required(VERSION 3.25)
project(host LANGUAGES C)

include(FetchContent)
FetchContent_Declare(hunch GIT_REPOSITORY ${REPOSITORY} GIT_TAG main)
FetchContent_MakeAvailable(hunch)

add_executable(host hello_host.c)
target_link_libraries(host PRIVATE hunch::hunch)
file(GENERATE OUTPUT corerun_path CONTENT $<TARGET_FILE:hunch::corerun>)
