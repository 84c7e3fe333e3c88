cmake_minimum_required(VERSION 3.22)
project(pinfeed VERSION 0.2.0 LANGUAGES CXX)

option(PINFEED_TESTS "Build the C++ tests" OFF)
option(PINFEED_BENCHMARK "Build pinfeed-bench" ${PROJECT_IS_TOP_LEVEL})
option(PINFEED_INSTALL "Install the CMake package" ${PROJECT_IS_TOP_LEVEL})
option(PINFEED_PYTHON "Build the Python extension" OFF)
set(PINFEED_SANITIZE "" CACHE STRING "A value for -fsanitize, such as thread or address,undefined")

if(NOT CMAKE_BUILD_TYPE AND PROJECT_IS_TOP_LEVEL)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# A fused multiply-add rounds differently, and seeded output must be the same on every CPU.
add_compile_options(-Wall -Wextra -ffp-contract=off)
if(PINFEED_SANITIZE)
  add_compile_options(-fsanitize=${PINFEED_SANITIZE} -fno-sanitize-recover=all -g1)
  add_link_options(-fsanitize=${PINFEED_SANITIZE})
endif()

include(cmake/targets.cmake)
include(cmake/dependencies.cmake)

set(folders core device circular_buffer decoders plan render storage sources cache loader)
foreach(folder ${folders})
  add_subdirectory(${folder})
endforeach()

if(PINFEED_SANITIZE)  # the rest can go unoptimised, which builds much faster
  target_compile_options(pinfeed_decoders PRIVATE -O1)
  target_compile_options(pinfeed_render PRIVATE -O1)
endif()

add_library(pinfeed INTERFACE)
target_link_libraries(pinfeed INTERFACE pinfeed_loader)
# The body of a user's PINFEED_KERNEL must round on the host as it does on a device.
target_compile_options(pinfeed INTERFACE $<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=off>)
add_library(pinfeed::pinfeed ALIAS pinfeed)

if(PINFEED_BENCHMARK OR PINFEED_PYTHON)
  add_subdirectory(benchmark)
endif()
if(PINFEED_PYTHON)
  add_subdirectory(python)
endif()
if(PINFEED_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(PINFEED_INSTALL)
  include(cmake/install.cmake)
endif()
