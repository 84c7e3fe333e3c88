# Compiles each target's sources as one file, which the sanitizer builds and clang-tidy need to stay
# quick. So names in anonymous namespaces must be unique within a target.
# Use: -DCMAKE_PROJECT_pinfeed_INCLUDE=<this file>
set(CMAKE_UNITY_BUILD ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 16)

# Highway's foreach_target.h includes its includer again for each CPU, so such a file stands alone.
function(pinfeed_keep_highway_apart folder)
  get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
  foreach(target ${targets})
    get_target_property(sources ${target} SOURCES)
    list(FILTER sources INCLUDE REGEX "\\.cpp$")
    foreach(source ${sources})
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
    pinfeed_keep_highway_apart(${child})
  endforeach()
endfunction()

cmake_language(DEFER CALL pinfeed_keep_highway_apart ${PROJECT_SOURCE_DIR})
