cmake_minimum_required(VERSION 3.25)
project(hunch VERSION 0.1.0 DESCRIPTION "A .NET runtime, with a C API for embedding it" LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
option(HUNCH_BUILD_TESTS "Offer the unit tests and the micro benchmarks as targets" ${PROJECT_IS_TOP_LEVEL})
option(HUNCH_INSTALL "Add the rules that install Hunch" ${PROJECT_IS_TOP_LEVEL})
option(HUNCH_WARNINGS_AS_ERRORS "Stop at a compiler's warning" ${PROJECT_IS_TOP_LEVEL})
set(HUNCH_SANITIZERS "" CACHE STRING "What to build with, as -fsanitize= takes it: thread, or address,undefined")
if(PROJECT_IS_TOP_LEVEL AND NOT HUNCH_SANITIZERS AND NOT CMAKE_CROSSCOMPILING)
  set(is_native_product ON)
endif()
option(HUNCH_BUILD_PACK "Build hunch-pack, which needs pugixml" ${is_native_product})
option(HUNCH_PRECOMPILE "Precompile the class library with each build of corerun, if .NET is installed" ${is_native_product})
if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
endif()

# With no build type CMake would not optimise, and every program would start several times slower.
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  add_compile_options(-O2)
  add_compile_definitions(NDEBUG)
endif()

# Each architecture has a folder of its name in base/ and in jit/, and a pattern for CMake's names of its processors.
set(architectures x64 arm64)
set(x64_processors x86_64|AMD64)
set(arm64_processors aarch64|arm64)

set(other_architectures ${architectures})
foreach(architecture ${architectures})
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(${${architecture}_processors})$")
    list(REMOVE_ITEM other_architectures ${architecture})
  endif()
endforeach()
if(other_architectures STREQUAL architectures)
  list(JOIN architectures ", " supported)
  message(FATAL_ERROR "Hunch does not run on ${CMAKE_SYSTEM_PROCESSOR}. Its architectures are ${supported}.")
endif()
list(JOIN other_architectures | any_other_architecture)

find_package(asmjit REQUIRED)
find_package(fmt REQUIRED)
find_package(mimalloc REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)
find_library(HUNCH_MD_LIBRARY libmd.a REQUIRED)
find_library(HUNCH_LZ4_LIBRARY liblz4.a REQUIRED)
find_library(HUNCH_ZLIB_LIBRARY libz.a REQUIRED)
find_path(HUNCH_UTFCPP_FOLDER utf8cpp/utf8.h REQUIRED)
find_path(HUNCH_XXHASH_FOLDER xxhash.h REQUIRED)

# Managed memory is read through many types, and managed code reads our records at fixed offsets.
add_compile_options(-Wall -Wextra $<$<BOOL:${HUNCH_WARNINGS_AS_ERRORS}>:-Werror> -Wno-invalid-offsetof
                    -Wno-missing-field-initializers -fno-strict-aliasing -fno-omit-frame-pointer)
include_directories(${PROJECT_SOURCE_DIR})

# The same objects make corerun and the shared library, which exports only what asks to be.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
add_compile_options(-ffunction-sections -fdata-sections)

# A sanitizer brings its own malloc, and its first finding is fatal. It intercepts calls into the shared C++ library,
# and a library leaves the sanitizer's own functions for the executable to define.
set(allocator mimalloc)
set(self_contained -static-libstdc++ -static-libgcc LINKER:--no-undefined)
if(HUNCH_SANITIZERS)
  set(allocator "")
  set(self_contained "")
  add_compile_options(-fsanitize=${HUNCH_SANITIZERS} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${HUNCH_SANITIZERS})
endif()

# Parsing these again for every file would be half of the build.
set(common_headers <algorithm> <atomic> <condition_variable> <memory> <mutex> <optional> <span> <string>
                   <unordered_map> <vector> <fmt/core.h>)

# One static library for each top-level folder, linked only to those below it.
function(hunch_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/runtime/(api|corerun|exec)/|/(base|jit)/(${any_other_architecture})/[^/]*$")
  add_library(hunch_${name} STATIC ${sources} base/check.h)
  set_target_properties(hunch_${name} PROPERTIES LINKER_LANGUAGE CXX)
  target_link_libraries(hunch_${name} PUBLIC ${ARGN})
  target_precompile_headers(hunch_${name} PRIVATE ${common_headers})
endfunction()

# Reports, diagnostics, checks, the vectoriser and stubs for native calls take little of any run, so they are compiled for size.
file(GLOB seldom_run CONFIGURE_DEPENDS jit/marshal/*.cpp runtime/cache_folder/*.cpp runtime/profiles/*.cpp
     runtime/diagnostics/*.cpp runtime/events/*.cpp base/bundle*.cpp base/elf_file.cpp base/open_library.cpp
     runtime/hosting/bundled_app.cpp runtime/library_image.cpp)
file(GLOB debugger CONFIGURE_DEPENDS runtime/symbols/*.cpp runtime/inspection/*.cpp runtime/debugger/*.cpp
     runtime/corerun/debug*.cpp)
list(APPEND seldom_run ${debugger} runtime/corelib/event_pipe.cpp runtime/tiering/jit_events.cpp runtime/tiering/reports.cpp
     jit/ir/print.cpp jit/ir/verify.cpp jit/regalloc/check_allocation.cpp runtime/tiering/explain.cpp
     runtime/compile_all.cpp runtime/reflection/pseudo_attributes.cpp runtime/reflection/type_guid.cpp
     vm/frames/crash_stack.cpp vm/unloading/describe_holder.cpp jit/passes/flat_loop.cpp jit/passes/loop_lanes.cpp
     jit/passes/loop_terms.cpp jit/passes/vectorize_loops.cpp)
list(APPEND seldom_run vm/execution/stopped_code.cpp vm/objects/object_walk.cpp vm/services/context_activity.cpp
     vm/unloading/work_owner.cpp runtime/api/contexts.cpp runtime/api/library_caches.cpp runtime/api/lifetime.cpp
     runtime/api/main_thread.cpp runtime/api/main_thread_class.cpp runtime/api/profiles.cpp runtime/api/resolvers.cpp)
set_source_files_properties(${seldom_run} PROPERTIES COMPILE_OPTIONS $<$<NOT:$<CONFIG:Debug>>:-Os> SKIP_PRECOMPILE_HEADERS ON)

hunch_layer(base Threads::Threads ${CMAKE_DL_LIBS} ${HUNCH_LZ4_LIBRARY} ${HUNCH_ZLIB_LIBRARY})
hunch_layer(gc hunch_base)
hunch_layer(vm hunch_gc)
hunch_layer(jit hunch_vm asmjit::asmjit)
hunch_layer(runtime hunch_jit)
target_link_libraries(hunch_runtime PRIVATE nlohmann_json::nlohmann_json ${HUNCH_MD_LIBRARY})

# Each shared library costs start-up time and memory, so only libc, libm and mimalloc are shared. mimalloc comes
# before libstdc++ and libc on the link line, which makes it serve malloc.
file(GLOB corerun_sources CONFIGURE_DEPENDS runtime/corerun/*.cpp)
add_executable(corerun ${corerun_sources})
add_executable(hunch::corerun ALIAS corerun)
target_link_libraries(corerun PRIVATE hunch_runtime nlohmann_json::nlohmann_json ${allocator})
include(GNUInstallDirs)
set(installed_runtime ${CMAKE_INSTALL_LIBEXECDIR}/hunch)
file(RELATIVE_PATH runtime_from_programs ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBEXECDIR}/hunch)
target_compile_definitions(corerun PRIVATE HUNCH_VERSION="${PROJECT_VERSION}" HUNCH_INSTALLED_FILES="${runtime_from_programs}")
target_link_options(corerun PRIVATE ${self_contained} LINKER:--build-id,--as-needed,--gc-sections,-O1
                    LINKER:--export-dynamic-symbol=__jit_debug_*)  # gdb finds these even if it is stripped.

# An image is for one build alone. Without .NET there is none, and corerun says so and works all the same.
file(GLOB library_profiles CONFIGURE_DEPENDS runtime/library/*.profile)
foreach(profile IN LISTS library_profiles)
  get_filename_component(name ${profile} NAME)
  configure_file(${profile} precompiled/${name} COPYONLY)
endforeach()
if(HUNCH_PRECOMPILE)
  set_target_properties(corerun PROPERTIES LINK_DEPENDS "${library_profiles}")
  add_custom_command(TARGET corerun POST_BUILD
                     COMMAND ${CMAKE_COMMAND} -E env --unset=HUNCH_CHECKED $<TARGET_FILE:corerun> --precompile-library || true)
endif()

# The library for hosts. It allocates with the host's malloc, and keeps its own copy of the C++ library to itself.
# It is never unloaded, since threads and the fault handler may still point into it.
file(GLOB api_sources CONFIGURE_DEPENDS runtime/api/*.cpp)
set(exports ${PROJECT_SOURCE_DIR}/runtime/api/exports.map)
add_library(hunch SHARED ${api_sources})
add_library(hunch::hunch ALIAS hunch)
set_target_properties(hunch PROPERTIES VERSION 1.${PROJECT_VERSION_MINOR}.${PROJECT_VERSION_PATCH} SOVERSION 1
                                       LINK_DEPENDS ${exports})
# The linker decides what is exported: g++ drops the header's attribute from a definition inside a namespace.
set_target_properties(hunch PROPERTIES CXX_VISIBILITY_PRESET default)
target_compile_options(hunch PRIVATE -fno-semantic-interposition)
target_include_directories(hunch INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/runtime/include>)
target_compile_definitions(hunch PRIVATE HUNCH_VERSION="${PROJECT_VERSION}")
target_link_libraries(hunch PRIVATE hunch_runtime)
target_link_options(hunch PRIVATE ${self_contained} LINKER:--build-id,--as-needed,--gc-sections,-O1
                    LINKER:--version-script=${exports},--wrap=stderr,-z,nodelete)
# Packed relocations are 85 KB smaller. They need glibc 2.36, as the static C++ library already does.
include(CheckLinkerFlag)
check_linker_flag(CXX LINKER:--fatal-warnings,-z,pack-relative-relocs HUNCH_PACKS_RELOCATIONS)
if(HUNCH_PACKS_RELOCATIONS)
  target_link_options(hunch PRIVATE LINKER:-z,pack-relative-relocs)
endif()
target_precompile_headers(hunch PRIVATE ${common_headers})

# hunch-exec runs no managed code itself. It copies the library, which it finds from its own folder.
file(GLOB exec_sources CONFIGURE_DEPENDS runtime/exec/*.cpp)
file(RELATIVE_PATH libraries_from_programs ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
add_executable(hunch-exec ${exec_sources})
add_dependencies(hunch-exec corerun hunch)
target_link_libraries(hunch-exec PRIVATE hunch_runtime)
target_link_options(hunch-exec PRIVATE ${self_contained} LINKER:--as-needed,--gc-sections)
target_compile_definitions(hunch-exec PRIVATE HUNCH_VERSION="${PROJECT_VERSION}" HUNCH_INSTALLED_FILES="${runtime_from_programs}"
                           HUNCH_LIBRARY="$<TARGET_SONAME_FILE_NAME:hunch>" HUNCH_LIBRARY_FOLDER="${libraries_from_programs}")

# Never built: this gives the other back ends compile commands, so that the linter reads them too.
list(TRANSFORM other_architectures REPLACE ".+" "jit/\\0/*.cpp" OUTPUT_VARIABLE patterns)
file(GLOB other_back_end CONFIGURE_DEPENDS ${patterns})
add_library(hunch_other_back_end OBJECT EXCLUDE_FROM_ALL ${other_back_end})
target_link_libraries(hunch_other_back_end PRIVATE hunch_vm asmjit::asmjit)

if(HUNCH_BUILD_PACK)
  add_subdirectory(pack)
endif()
if(HUNCH_INSTALL)
  add_subdirectory(packaging)
endif()
if(HUNCH_BUILD_TESTS)
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
