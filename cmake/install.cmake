# The package for find_package(pinfeed). It names no absolute path, so it can be moved.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

# A wheel takes all that a plain install gives. In its build, these files need `--component cpp`.
set(component COMPONENT cpp)
if(SKBUILD)
  list(APPEND component EXCLUDE_FROM_ALL)
endif()

list(TRANSFORM folders PREPEND pinfeed_ OUTPUT_VARIABLE libraries)
install(TARGETS pinfeed ${libraries} EXPORT pinfeedTargets
  ARCHIVE ${component}
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/pinfeed TYPE INCLUDE ${component})

if(PINFEED_BENCHMARK)
  # nvJPEG lies outside the system's library folders.
  set_target_properties(pinfeed-bench PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS pinfeed-bench RUNTIME ${component})
endif()

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/pinfeed)
set(version_file ${PROJECT_BINARY_DIR}/pinfeedConfigVersion.cmake)
write_basic_package_version_file(${version_file} COMPATIBILITY SameMajorVersion)
install(EXPORT pinfeedTargets NAMESPACE pinfeed:: DESTINATION ${package_folder} ${component})
install(FILES cmake/pinfeedConfig.cmake cmake/dependencies.cmake ${version_file}
  DESTINATION ${package_folder} ${component})
