file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
pinfeed_library(sources
  SOURCES ${sources}
  PUBLIC pinfeed_storage
  PRIVATE nlohmann_json::nlohmann_json pinfeed::isal pinfeed::lmdb ZLIB::ZLIB
    pinfeed::deflate pinfeed::snappy pinfeed::zstd)
# Their time goes into the headers that they share.
set_target_properties(pinfeed_sources PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 16)
