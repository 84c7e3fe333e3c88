# Compiles a target's sources many to a file, because most of the time goes to the headers that they
# share. So names in anonymous namespaces must be unique within a target.
# Use: -DCMAKE_PROJECT_pinfeed_INCLUDE=<this file>
set(PINFEED_UNITY_TARGETS "." CACHE STRING "A regular expression for the targets to compile so")
set(PINFEED_UNITY_BATCH 0 CACHE STRING "How many sources go into one file; 0 for all of a target")

function(pinfeed_unite folder)
  get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
  list(FILTER targets INCLUDE REGEX "${PINFEED_UNITY_TARGETS}")
  foreach(target ${targets})
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON
                                               UNITY_BUILD_BATCH_SIZE ${PINFEED_UNITY_BATCH})
    get_target_property(sources ${target} SOURCES)
    list(FILTER sources INCLUDE REGEX "\\.cpp$")
    foreach(source ${sources})
      # Highway's foreach_target.h includes its includer again for each CPU: that file stands alone.
      cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY ${folder})
      file(STRINGS ${source} dispatches REGEX "hwy/foreach_target\\.h")
      if(dispatches)
        set_source_files_properties(${source} DIRECTORY ${folder}
                                    PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
      endif()
    endforeach()
  endforeach()
  get_directory_property(children DIRECTORY ${folder} SUBDIRECTORIES)
  foreach(child ${children})
    pinfeed_unite(${child})
  endforeach()
endfunction()

cmake_language(DEFER CALL pinfeed_unite ${PROJECT_SOURCE_DIR})
