# What find_package(pinfeed) runs. The libraries are static, so their users link the dependencies.
if(TARGET pinfeed::pinfeed)
  return()
endif()

# A missing dependency is no error here: the caller may have made pinfeed optional.
function(pinfeed_require found what package)
  if(NOT found)
    set(pinfeed_FOUND FALSE PARENT_SCOPE)
    string(APPEND pinfeed_NOT_FOUND_MESSAGE
      "pinfeed needs ${what}. On Debian or Ubuntu: apt install ${package}\n")
    set(pinfeed_NOT_FOUND_MESSAGE "${pinfeed_NOT_FOUND_MESSAGE}" PARENT_SCOPE)
  endif()
endfunction()

set(pinfeed_FOUND TRUE)
set(pinfeed_NOT_FOUND_MESSAGE "")
include("${CMAKE_CURRENT_LIST_DIR}/dependencies.cmake")
if(pinfeed_FOUND)
  include("${CMAKE_CURRENT_LIST_DIR}/pinfeedTargets.cmake")
endif()
