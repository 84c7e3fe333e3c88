file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
pinfeed_library(plan SOURCES ${sources} PUBLIC pinfeed_core)
# Their time goes into the headers that they share.
set_target_properties(pinfeed_plan PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 16)
