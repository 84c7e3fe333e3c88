file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
pinfeed_library(render SOURCES ${sources} PUBLIC pinfeed_decoders pinfeed_plan PRIVATE hwy::hwy)

set(root ${PROJECT_SOURCE_DIR})
set(jpeg ${root}/decoders/jpeg)
set(pixels ${root}/include/pinfeed/pixel_functions.h effects/levels.h)
pinfeed_embed(pinfeed_render finish ${jpeg}/device/layout.h device/store.cl device/finish.cl)
pinfeed_embed(pinfeed_render resize
  ${jpeg}/arithmetic.h ${jpeg}/device/layout.h ${jpeg}/device/pixels.cl
  ${pixels} device/resize_layout.h device/store.cl device/resize.cl)
pinfeed_embed(pinfeed_render effects
  ${jpeg}/device/layout.h ${root}/device/element.h ${root}/plan/effect_kinds.h ${pixels}
  device/store.cl effects/noise.h effects/tables.h effects/filters.h effects/warps.h
  effects/dispatch.h effects/compose.h device/program_layout.h device/effects.cl device/compose.cl)
