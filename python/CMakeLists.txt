find_package(Python 3.10 QUIET COMPONENTS Interpreter Development.Module)
pinfeed_require("${Python_FOUND}" "Python 3.10 or later with its headers" python3-dev)
find_package(pybind11 2.13 CONFIG QUIET)
if(NOT pybind11_FOUND)
  message(FATAL_ERROR "pinfeed needs pybind11 2.13 or later: pip install pybind11, "
                      "and set pybind11_DIR to what `python -m pybind11 --cmakedir` prints")
endif()

file(GLOB bindings CONFIGURE_DEPENDS bindings/*.cpp)
pybind11_add_module(_native NO_EXTRAS ${bindings})
set_target_properties(_native PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 5)  # pybind11 parses slowly
target_include_directories(_native PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_options(_native PRIVATE -O1)  # glue: it compiles much faster and runs no slower
target_link_libraries(_native PRIVATE pinfeed::pinfeed pinfeed_benchmark Boost::headers)
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_options(_native PRIVATE "LINKER:--version-script=${exports}")
set_target_properties(_native PROPERTIES LINK_DEPENDS ${exports})
install(TARGETS _native LIBRARY DESTINATION pinfeed)
target_compile_definitions(_native PRIVATE PINFEED_VERSION="${PROJECT_VERSION}")
