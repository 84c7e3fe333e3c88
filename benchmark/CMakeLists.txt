find_package(nlohmann_json 3.9 CONFIG QUIET)
pinfeed_require("${nlohmann_json_FOUND}" "nlohmann-json" nlohmann-json3-dev)

pinfeed_library(benchmark
  SOURCES bare_decoder.cpp dataset.cpp file_server.cpp libjpeg_feed.cpp loader_feed.cpp
          measure.cpp process_tree.cpp read_feed.cpp recipes.cpp report.cpp ring_feeds.cpp run.cpp
          settings.cpp table.cpp threaded_feed.cpp
  PUBLIC pinfeed::pinfeed
  PRIVATE JPEG::JPEG OpenCL::OpenCL Threads::Threads nlohmann_json::nlohmann_json)
pinfeed_embed(pinfeed_benchmark recipes ${PROJECT_SOURCE_DIR}/python/pinfeed/_recipes.json)
target_include_directories(pinfeed_benchmark INTERFACE ${PROJECT_SOURCE_DIR})

if(PINFEED_BENCHMARK)
  find_package(CLI11 CONFIG QUIET)
  pinfeed_require("${CLI11_FOUND}" "CLI11" libcli11-dev)
  add_executable(pinfeed-bench main.cpp)
  target_link_libraries(pinfeed-bench PRIVATE pinfeed_benchmark CLI11::CLI11)

  # Only the program links nvJPEG, so that the Python package never needs CUDA's libraries. NVIDIA's
  # wheels have only the versioned file names, and FindCUDAToolkit does not look in them.
  set(cuda_folders PATHS ENV CUDA_HOME /usr/local/cuda PATH_SUFFIXES include lib64 lib)
  find_path(NVJPEG_INCLUDE_DIR nvjpeg.h ${cuda_folders})
  find_library(NVJPEG_LIBRARY NAMES nvjpeg libnvjpeg.so.13 libnvjpeg.so.12 ${cuda_folders})
  find_path(CUDART_INCLUDE_DIR cuda_runtime_api.h ${cuda_folders})
  find_library(CUDART_LIBRARY cudart_static ${cuda_folders})
  if(NVJPEG_INCLUDE_DIR AND NVJPEG_LIBRARY AND CUDART_INCLUDE_DIR AND CUDART_LIBRARY)
    message(STATUS "pinfeed-bench compares with nvJPEG: ${NVJPEG_LIBRARY}")
    target_sources(pinfeed-bench PRIVATE nvjpeg_feed.cpp)
    target_include_directories(pinfeed-bench SYSTEM PRIVATE
      ${NVJPEG_INCLUDE_DIR} ${CUDART_INCLUDE_DIR})
    target_link_libraries(pinfeed-bench PRIVATE
      ${NVJPEG_LIBRARY} ${CUDART_LIBRARY} Threads::Threads ${CMAKE_DL_LIBS} rt)
  else()
    message(STATUS "nvJPEG or CUDA's runtime was not found: pinfeed-bench goes without nvJPEG")
  endif()
endif()
