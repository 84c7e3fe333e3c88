# All that the library's folders link. This file is installed, and find_package(pinfeed) runs it too,
# in the user's project. So it stands alone, and reports what is missing only by pinfeed_require.

if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 11)
  pinfeed_require(FALSE "GCC 11 or later, not ${CMAKE_CXX_COMPILER_VERSION}"
                  "g++-12, and set CXX=g++-12")
elseif(CMAKE_CXX_COMPILER_ID STREQUAL Clang AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 14)
  pinfeed_require(FALSE "Clang 14 or later, not ${CMAKE_CXX_COMPILER_VERSION}"
                  "clang-14, and set CXX=clang++-14")
endif()

find_package(Threads QUIET)
pinfeed_require("${Threads_FOUND}" "POSIX threads" libc6-dev)

find_package(JPEG QUIET)
pinfeed_require("${JPEG_FOUND}" "libjpeg-turbo" libjpeg-dev)
if(JPEG_FOUND)
  list(GET JPEG_INCLUDE_DIRS 0 pinfeed_jpeg_folder)
  file(STRINGS "${pinfeed_jpeg_folder}/jpeglib.h" pinfeed_jpeg_crop REGEX jpeg_crop_scanline)
  if(NOT pinfeed_jpeg_crop)
    pinfeed_require(FALSE "libjpeg-turbo, not the libjpeg in ${pinfeed_jpeg_folder}" libjpeg-dev)
  endif()
endif()

# Before libpng, which is not found without it.
find_package(ZLIB QUIET)
pinfeed_require("${ZLIB_FOUND}" "zlib" zlib1g-dev)

find_package(PNG QUIET)
pinfeed_require("${PNG_FOUND}" "libpng" libpng-dev)

# pinfeed_find(NAME HEADER WHAT PACKAGE LIBRARY...) makes the target pinfeed::NAME, for a library
# whose own CMake package few distributions ship.
macro(pinfeed_find name header what package)
  find_path(PINFEED_${name}_INCLUDE_DIR ${header})
  set(pinfeed_found_files ${PINFEED_${name}_INCLUDE_DIR})
  foreach(pinfeed_library_name ${ARGN})
    find_library(PINFEED_${pinfeed_library_name}_LIBRARY ${pinfeed_library_name})
    list(APPEND pinfeed_found_files ${PINFEED_${pinfeed_library_name}_LIBRARY})
  endforeach()
  if(pinfeed_found_files MATCHES "-NOTFOUND")
    pinfeed_require(FALSE "${what}" ${package})
  elseif(NOT TARGET pinfeed::${name})
    list(POP_FRONT pinfeed_found_files)
    add_library(pinfeed::${name} INTERFACE IMPORTED)
    target_include_directories(pinfeed::${name} INTERFACE ${PINFEED_${name}_INCLUDE_DIR})
    target_link_libraries(pinfeed::${name} INTERFACE ${pinfeed_found_files})
  endif()
endmacro()

pinfeed_find(webp webp/demux.h "libwebp and libwebpdemux" libwebp-dev webpdemux webp)
pinfeed_find(deflate libdeflate.h "libdeflate" libdeflate-dev deflate)
pinfeed_find(hwy hwy/highway.h "Highway 0.16 or later" libhwy-dev hwy)
pinfeed_find(isal isa-l/crc.h "ISA-L" libisal-dev isal)
pinfeed_find(zip zip.h "libzip" libzip-dev zip)
pinfeed_find(utf8proc utf8proc.h "utf8proc" libutf8proc-dev utf8proc)
pinfeed_find(lmdb lmdb.h "liblmdb" liblmdb-dev lmdb)
pinfeed_find(snappy snappy-c.h "Snappy" libsnappy-dev snappy)
pinfeed_find(zstd zstd.h "Zstandard" libzstd-dev zstd)
pinfeed_find(curl curl/curl.h "libcurl" libcurl4-openssl-dev curl)
pinfeed_find(crypto openssl/hmac.h "OpenSSL's libcrypto" libssl-dev crypto)
pinfeed_find(pugixml pugixml.hpp "pugixml" libpugixml-dev pugixml)

find_package(OpenCL QUIET)
pinfeed_require("${OpenCL_FOUND}" "the OpenCL ICD loader" ocl-icd-opencl-dev)
find_path(OPENCL_HPP_DIR CL/opencl.hpp HINTS ${OpenCL_INCLUDE_DIRS})
pinfeed_require("${OPENCL_HPP_DIR}" "OpenCL's C++ bindings" opencl-clhpp-headers)

find_package(Boost CONFIG QUIET)
pinfeed_require("${Boost_FOUND}" "Boost.Lockfree" libboost-dev)

find_package(nlohmann_json 3.9 CONFIG QUIET)
pinfeed_require("${nlohmann_json_FOUND}" "nlohmann-json" nlohmann-json3-dev)
