file(GLOB operators CONFIGURE_DEPENDS operators/*.cpp)
pinfeed_library(augment
  SOURCES device_finisher.cpp graph.cpp output_format.cpp pad.cpp plan.cpp renderer.cpp
          resample.cpp resample_simd.cpp taps.cpp ${operators}
  PUBLIC pinfeed_decoders
  PRIVATE hwy::hwy)
set_source_files_properties(resample_simd.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
pinfeed_embed(pinfeed_augment finish finish.cl)
