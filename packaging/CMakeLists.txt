# What `cmake --install` copies, and the archives that CPack makes of it. No installed file names the prefix, so the
# whole tree can be moved.
include(CMakePackageConfigHelpers)

install(TARGETS corerun hunch EXPORT hunch INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS hunch-exec)
install(FILES ${PROJECT_SOURCE_DIR}/runtime/include/hunch.h TYPE INCLUDE)
install(DIRECTORY vscode DESTINATION ${CMAKE_INSTALL_DATADIR}/hunch)

# The image is for one processor and one version of .NET, so no package holds it.
install(FILES ${library_profiles} DESTINATION ${installed_runtime})
if(HUNCH_PRECOMPILE)
  install(CODE "if(\"\$ENV{DESTDIR}\" STREQUAL \"\" AND NOT CMAKE_INSTALL_PREFIX MATCHES _CPack_Packages)
                  execute_process(COMMAND \"\${CMAKE_INSTALL_PREFIX}/${CMAKE_INSTALL_BINDIR}/corerun\" --precompile-library)
                endif()")
endif()

# The library's interface is plain C, so the CMake package has no other package to find.
set(package_directory ${CMAKE_INSTALL_LIBDIR}/cmake/hunch)
install(EXPORT hunch NAMESPACE hunch:: FILE hunch-targets.cmake DESTINATION ${package_directory})
write_basic_package_version_file(hunch-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES hunch-config.cmake ${CMAKE_CURRENT_BINARY_DIR}/hunch-config-version.cmake DESTINATION ${package_directory})

file(RELATIVE_PATH headers_from_libraries ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(hunch.pc.in hunch.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/hunch.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

foreach(command corerun hunch-exec)
  configure_file(${command}.1.in ${command}.1 @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${command}.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endforeach()

# A build has one CPack configuration, and it belongs to the top-level project.
if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_IGNORE_FILES "^${PROJECT_SOURCE_DIR}/(build[^/]*|[.]cache|[.]git)/")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_PACKAGE_FILE_NAME hunch-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT "Hunch" CACHE STRING "The maintainer that the .deb names")
set(CPACK_PACKAGE_DESCRIPTION "Hunch runs unmodified assemblies on the .NET 10 or 11 class library, which must
be installed separately. This package has the corerun, hunch-exec and hunch-pack commands,
and the library and header for hosts.")
set(CPACK_STRIP_FILES ON)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION interpreters)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
# Not a dependency: Debian has no package of .NET, and a copy unpacked in any folder serves as well.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "dotnet-runtime-10.0 | dotnet-runtime-11.0")
configure_file(postinst.in postinst @ONLY)
configure_file(prerm.in prerm @ONLY)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_BINARY_DIR}/postinst ${CMAKE_CURRENT_BINARY_DIR}/prerm)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
