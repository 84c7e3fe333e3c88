file(GLOB sources CONFIGURE_DEPENDS *.cpp)
pinfeed_library(cache
  SOURCES ${sources}
  PUBLIC pinfeed_decoders pinfeed_sources
  PRIVATE Threads::Threads)
# Their time goes into the headers that they share.
set_target_properties(pinfeed_cache PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 16)
