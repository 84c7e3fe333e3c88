file(GLOB globbed CONFIGURE_DEPENDS effects/*.cpp operators/*.cpp)
pinfeed_library(augment
  SOURCES describe.cpp device_finisher.cpp graph.cpp outline.cpp output_format.cpp pad.cpp plan.cpp
          renderer.cpp resample.cpp resample_simd.cpp taps.cpp view_packer.cpp warp.cpp
          ${globbed}
  PUBLIC pinfeed_decoders
  PRIVATE hwy::hwy)
set(jpeg ${PROJECT_SOURCE_DIR}/decoders/device)
set(pixels ${PROJECT_SOURCE_DIR}/include/pinfeed/pixel_functions.h effects/levels.h)
pinfeed_embed(pinfeed_augment finish ${jpeg}/layout.h store.cl finish.cl)
pinfeed_embed(pinfeed_augment resize
  ${jpeg}/../jpeg_arithmetic.h ${jpeg}/layout.h ${jpeg}/pixels.cl
  ${pixels} resize_layout.h store.cl resize.cl)
pinfeed_embed(pinfeed_augment effects
  ${jpeg}/layout.h ${PROJECT_SOURCE_DIR}/device/element.h ${pixels} store.cl
  effects/noise.h effects/tables.h effects/filters.h effects/warps.h effects/dispatch.h
  effects/compose.h effects/program_layout.h effects/effects.cl effects/compose.cl)
