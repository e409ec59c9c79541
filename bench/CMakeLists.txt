find_package(benchmark REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS micro/*.cpp)
add_executable(micro_benchmarks EXCLUDE_FROM_ALL ${sources})
set_target_properties(micro_benchmarks PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(micro_benchmarks PRIVATE hunch_runtime mimalloc hunch_test_support benchmark::benchmark_main)

# A host of its own, which opens libhunch.so and libcoreclr.so as it runs.
file(GLOB sources CONFIGURE_DEPENDS micro/embedding/*.cpp)
add_executable(embedding_benchmarks EXCLUDE_FROM_ALL ${sources})
set_target_properties(embedding_benchmarks PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_include_directories(embedding_benchmarks PRIVATE ${PROJECT_SOURCE_DIR}/runtime/include)
target_link_libraries(embedding_benchmarks PRIVATE hunch_test_support benchmark::benchmark)
add_dependencies(embedding_benchmarks hunch)
