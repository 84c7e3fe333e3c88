# Stops with the name of the package to install if `found` is false.
function(pinfeed_require found what package)
  if(NOT found)
    message(FATAL_ERROR "pinfeed needs ${what}. On Debian or Ubuntu: apt install ${package}")
  endif()
endfunction()

# pinfeed_library(NAME SOURCES ... [PUBLIC ...] [PRIVATE ...]) makes a folder's target, pinfeed_NAME.
function(pinfeed_library name)
  cmake_parse_arguments(ARG "" "" "SOURCES;PUBLIC;PRIVATE" ${ARGN})
  add_library(pinfeed_${name} STATIC ${ARG_SOURCES})
  target_compile_features(pinfeed_${name} PUBLIC cxx_std_20)
  target_include_directories(pinfeed_${name}
    PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
    PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR}/embedded)
  target_link_libraries(pinfeed_${name} PUBLIC ${ARG_PUBLIC} PRIVATE ${ARG_PRIVATE})
endfunction()

# pinfeed_embed(TARGET NAME FILES...) joins kernel files into one string literal, for
# `#include "NAME.inc"`.
function(pinfeed_embed target name)
  set(output ${PROJECT_BINARY_DIR}/embedded/${name}.inc)
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -DOUTPUT=${output} "-DFILES=${ARGN}"
            -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
    DEPENDS ${ARGN} ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    VERBATIM)
  target_sources(${target} PRIVATE ${output})
endfunction()
