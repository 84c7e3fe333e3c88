find_package(nlohmann_json 3.9 CONFIG QUIET)
pinfeed_require("${nlohmann_json_FOUND}" "nlohmann-json" nlohmann-json3-dev)

pinfeed_library(benchmark
  SOURCES bare_decoder.cpp dataset.cpp libjpeg_feed.cpp loader_feed.cpp measure.cpp
          process_tree.cpp progress_bar.cpp report.cpp ring_feeds.cpp run.cpp settings.cpp table.cpp
  PUBLIC pinfeed::pinfeed
  PRIVATE JPEG::JPEG OpenCL::OpenCL Threads::Threads nlohmann_json::nlohmann_json)
target_include_directories(pinfeed_benchmark INTERFACE ${PROJECT_SOURCE_DIR})

if(PINFEED_BENCHMARK)
  find_package(CLI11 CONFIG QUIET)
  pinfeed_require("${CLI11_FOUND}" "CLI11" libcli11-dev)
  add_executable(pinfeed-bench main.cpp)
  target_link_libraries(pinfeed-bench PRIVATE pinfeed_benchmark CLI11::CLI11)
endif()
