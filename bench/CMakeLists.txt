find_package(benchmark REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS micro/*.cpp)
add_executable(micro_benchmarks EXCLUDE_FROM_ALL ${sources})
set_target_properties(micro_benchmarks PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(micro_benchmarks PRIVATE hunch_runtime mimalloc hunch_test_support benchmark::benchmark_main)
