find_package(GTest REQUIRED)

add_library(hunch_test_support STATIC EXCLUDE_FROM_ALL support/corerun.cpp support/paths.cpp)
target_link_libraries(hunch_test_support PUBLIC hunch_base)
target_compile_options(hunch_test_support PRIVATE -O0)
target_compile_definitions(hunch_test_support PUBLIC HUNCH_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                                                     HUNCH_BUILD_DIR="${PROJECT_BINARY_DIR}")

# One executable for each layer, which sees only that layer and those below it. `unit_tests` builds them all.
add_custom_target(unit_tests)
foreach(layer base gc vm jit runtime pack)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${layer}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/tests/runtime/api/|/tests/jit/(${any_other_architecture})/")
  if(NOT sources OR NOT TARGET hunch_${layer})
    continue()
  endif()
  add_executable(${layer}_tests EXCLUDE_FROM_ALL ${sources})
  set_target_properties(${layer}_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  set(tested hunch_${layer})
  if(layer STREQUAL jit)
    # The archive alone, without the VM that it usually brings: jit/support/fake_vm.cpp stands in.
    set(tested $<TARGET_FILE:hunch_jit> asmjit::asmjit)
    add_dependencies(jit_tests hunch_jit)
  endif()
  target_link_libraries(${layer}_tests PRIVATE ${tested} hunch_test_support GTest::gmock_main)
  # The code under test is optimised; the tests themselves only need to compile quickly.
  target_compile_options(${layer}_tests PRIVATE -O0)
  target_precompile_headers(${layer}_tests PRIVATE <gmock/gmock.h> <fmt/core.h>)
  add_dependencies(unit_tests ${layer}_tests)
endforeach()

# These tests run the executable.
add_dependencies(runtime_tests corerun)
if(HUNCH_BUILD_PACK)
  add_dependencies(pack_tests corerun hunch-pack)
endif()

# The C API's tests are a host like any other: they see only the shared library.
file(GLOB sources CONFIGURE_DEPENDS runtime/api/*.cpp)
add_executable(api_tests EXCLUDE_FROM_ALL ${sources})
set_target_properties(api_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(api_tests PRIVATE hunch hunch_test_support GTest::gmock_main)
target_compile_options(api_tests PRIVATE -O0)
target_precompile_headers(api_tests PRIVATE <gmock/gmock.h> <fmt/core.h>)
add_dependencies(api_tests corerun)
add_dependencies(unit_tests api_tests)

# libFuzzer's target, which needs clang and HUNCH_SANITIZERS: see `./dev fuzz --images`.
add_executable(fuzz_images EXCLUDE_FROM_ALL fuzz/images/mutator.cpp fuzz/images/target.cpp)
set_target_properties(fuzz_images PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(fuzz_images PRIVATE hunch_runtime)
target_link_options(fuzz_images PRIVATE -fsanitize=fuzzer)
if(HUNCH_SANITIZERS MATCHES "fuzzer")
  # That layer only starts the runtime. And what the JIT compares is not bytes of the image, so tracing it is no guide.
  target_compile_options(hunch_runtime PRIVATE -O0 -fno-sanitize=fuzzer-no-link,undefined)
  target_compile_options(hunch_jit PRIVATE -fno-sanitize-coverage=trace-cmp)
  target_compile_options(hunch_gc PRIVATE -fno-sanitize=fuzzer-no-link,undefined)
  target_compile_options(fuzz_images PRIVATE -fno-sanitize=fuzzer-no-link)
endif()
