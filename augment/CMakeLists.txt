file(GLOB operators CONFIGURE_DEPENDS operators/*.cpp)
pinfeed_library(augment
  SOURCES device_finisher.cpp graph.cpp output_format.cpp pad.cpp plan.cpp renderer.cpp
          resample.cpp resample_simd.cpp taps.cpp view_packer.cpp ${operators}
  PUBLIC pinfeed_decoders
  PRIVATE hwy::hwy)
set(jpeg ${PROJECT_SOURCE_DIR}/decoders/device)
pinfeed_embed(pinfeed_augment finish ${jpeg}/layout.h store.cl finish.cl)
pinfeed_embed(pinfeed_augment resize
  ${jpeg}/layout.h ${jpeg}/pixels.cl resize_layout.h store.cl resize.cl)
