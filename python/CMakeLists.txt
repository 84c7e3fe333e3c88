find_package(Python 3.10 QUIET COMPONENTS Interpreter Development.Module)
pinfeed_require("${Python_FOUND}" "Python 3.10 or later with its headers" python3-dev)
find_package(pybind11 2.13 CONFIG QUIET)
if(NOT pybind11_FOUND)
  message(FATAL_ERROR "pinfeed needs pybind11 2.13 or later: pip install pybind11, "
                      "and set pybind11_DIR to what `python -m pybind11 --cmakedir` prints")
endif()

# pinfeed_extension(NAME FOLDER SOURCES...) makes a Python module that is installed in FOLDER.
function(pinfeed_extension name folder)
  pybind11_add_module(${name} NO_EXTRAS ${ARGN})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_options(${name} PRIVATE -O1)  # glue: it compiles much faster and runs no slower
  target_link_libraries(${name} PRIVATE pinfeed::pinfeed Boost::headers)
  set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
  target_link_options(${name} PRIVATE "LINKER:--version-script=${exports}")
  set_target_properties(${name} PROPERTIES LINK_DEPENDS ${exports})
  install(TARGETS ${name} LIBRARY DESTINATION ${folder})
endfunction()

file(GLOB bindings CONFIGURE_DEPENDS bindings/*.cpp)
pinfeed_extension(_native pinfeed ${bindings})
set_target_properties(_native PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 5)  # pybind11 parses slowly
target_compile_definitions(_native PRIVATE PINFEED_VERSION="${PROJECT_VERSION}")

# Only `pinfeed bench` loads this. It links its own copy of the parts of the library that it calls,
# but the loaders that it measures are _native's.
pinfeed_extension(bench_core pinfeed/_bench bench_core.cpp)
set_target_properties(bench_core PROPERTIES OUTPUT_NAME core)
target_link_libraries(bench_core PRIVATE pinfeed_benchmark)
