# hunch-pack, and the part of Hunch that it copies into each folder.
find_package(pugixml REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/pack/(launcher|tool)/[^/]*$")
add_library(hunch_pack STATIC ${sources})
target_link_libraries(hunch_pack PUBLIC hunch_runtime PRIVATE nlohmann_json::nlohmann_json pugixml::pugixml)
target_precompile_headers(hunch_pack PRIVATE ${common_headers} <map> <set> <filesystem>)

# mimalloc comes first, so that it serves the library's malloc too. A search path of the old kind applies to what the
# library loads, and is tried before LD_LIBRARY_PATH.
add_executable(hunch_launcher launcher/main.cpp)
target_link_libraries(hunch_launcher PRIVATE mimalloc hunch)
target_link_options(hunch_launcher PRIVATE -static-libstdc++ -static-libgcc LINKER:--no-as-needed,--disable-new-dtags)
set_target_properties(hunch_launcher PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN")

# The runtime of a single file: as its launcher, and as a library for a smaller launcher to decompress. mimalloc exists
# only as a shared library, so these use the C library's malloc, as a host does.
set(api ${PROJECT_SOURCE_DIR}/runtime/api)
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/launcher/compressed_runtime.map)
add_executable(hunch_single_file launcher/single_file.cpp ${api}/packed_app.cpp)
target_link_options(hunch_single_file PRIVATE LINKER:--export-dynamic-symbol=__jit_debug_*)
add_library(hunch_compressed_runtime MODULE ${api}/packed_app.cpp ${api}/asmjit_stderr.cpp)
set_target_properties(hunch_compressed_runtime PROPERTIES CXX_VISIBILITY_PRESET default LINK_DEPENDS ${exports})
target_link_options(hunch_compressed_runtime PRIVATE LINKER:--version-script=${exports},--wrap=stderr)
foreach(runtime hunch_single_file hunch_compressed_runtime)
  target_link_libraries(${runtime} PRIVATE hunch_runtime)
  target_link_options(${runtime} PRIVATE ${self_contained} LINKER:--build-id,--as-needed,--gc-sections,-O1)
  if(HUNCH_PACKS_RELOCATIONS)
    target_link_options(${runtime} PRIVATE LINKER:-z,pack-relative-relocs)
  endif()
endforeach()

add_executable(hunch_compressed_file launcher/compressed_file.cpp)
target_link_libraries(hunch_compressed_file PRIVATE ${HUNCH_LZ4_LIBRARY} ${CMAKE_DL_LIBS})
target_link_options(hunch_compressed_file PRIVATE ${self_contained} LINKER:--as-needed)

set(packed_runtime ${PROJECT_BINARY_DIR}/packed-runtime)
add_custom_command(
  OUTPUT ${packed_runtime}/launcher
  COMMAND ${CMAKE_COMMAND} -E make_directory ${packed_runtime}
  COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:mimalloc> ${packed_runtime}/$<TARGET_SONAME_FILE_NAME:mimalloc>
  COMMAND ${CMAKE_STRIP} -o ${packed_runtime}/$<TARGET_SONAME_FILE_NAME:hunch> $<TARGET_FILE:hunch>
  COMMAND ${CMAKE_STRIP} -o ${packed_runtime}/single-file-launcher $<TARGET_FILE:hunch_single_file>
  COMMAND ${CMAKE_STRIP} -o ${packed_runtime}/compressed-launcher $<TARGET_FILE:hunch_compressed_file>
  COMMAND ${CMAKE_STRIP} -o ${packed_runtime}/compressed-runtime $<TARGET_FILE:hunch_compressed_runtime>
  COMMAND ${CMAKE_STRIP} -o ${packed_runtime}/launcher $<TARGET_FILE:hunch_launcher>
  DEPENDS hunch hunch_launcher hunch_single_file hunch_compressed_file hunch_compressed_runtime)

add_custom_target(packed_runtime DEPENDS ${packed_runtime}/launcher)
add_executable(hunch-pack tool/main.cpp)
add_dependencies(hunch-pack packed_runtime)
set_target_properties(hunch-pack PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(hunch-pack PRIVATE hunch_pack mimalloc)
target_link_options(hunch-pack PRIVATE LINKER:--gc-sections)
target_compile_definitions(hunch-pack PRIVATE HUNCH_VERSION="${PROJECT_VERSION}"
                                              HUNCH_PACKED_RUNTIME="${runtime_from_programs}")

if(HUNCH_INSTALL)
  install(TARGETS hunch-pack)
  configure_file(${PROJECT_SOURCE_DIR}/packaging/hunch-pack.1.in hunch-pack.1 @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/hunch-pack.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
  install(DIRECTORY ${packed_runtime}/ DESTINATION ${installed_runtime} USE_SOURCE_PERMISSIONS)
endif()
