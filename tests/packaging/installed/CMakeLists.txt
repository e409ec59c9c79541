# A host that uses an installed Hunch. scripts/check_packaging.py builds a copy of it, beside hello_host.c.
cmake_minimum_required(VERSION 3.25)
project(host LANGUAGES C)

find_package(hunch 0.1 REQUIRED)

add_executable(host hello_host.c)
target_link_libraries(host PRIVATE hunch::hunch)
file(GENERATE OUTPUT corerun_path CONTENT $<TARGET_FILE:hunch::corerun>)
