# Stops with the name of the package to install if `found` is false.
function(pinfeed_require found what package)
  if(NOT found)
    message(FATAL_ERROR "pinfeed needs ${what}. On Debian or Ubuntu: apt install ${package}")
  endif()
endfunction()

find_package(Threads REQUIRED)

find_package(JPEG QUIET)
pinfeed_require("${JPEG_FOUND}" "libjpeg-turbo" libjpeg-dev)

find_package(OpenCL QUIET)
pinfeed_require("${OpenCL_FOUND}" "the OpenCL ICD loader" ocl-icd-opencl-dev)
find_path(OPENCL_HPP_DIR CL/opencl.hpp HINTS ${OpenCL_INCLUDE_DIRS})
pinfeed_require("${OPENCL_HPP_DIR}" "OpenCL's C++ bindings" opencl-clhpp-headers)

find_package(Boost CONFIG QUIET)
pinfeed_require("${Boost_FOUND}" "Boost.Lockfree" libboost-dev)

find_package(hwy CONFIG QUIET)
pinfeed_require("${hwy_FOUND}" "Highway 1.0 or later" libhwy-dev)

find_package(ZLIB QUIET)
pinfeed_require("${ZLIB_FOUND}" "zlib" zlib1g-dev)
