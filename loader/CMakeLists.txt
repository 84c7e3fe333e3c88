file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
pinfeed_library(loader
  SOURCES ${sources}
  PUBLIC pinfeed_render pinfeed_circular_buffer pinfeed_cache
  PRIVATE Boost::headers nlohmann_json::nlohmann_json Threads::Threads)
# Their time goes into the headers that they share.
set_target_properties(pinfeed_loader PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 16)
