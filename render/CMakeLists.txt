file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
pinfeed_library(render SOURCES ${sources} PUBLIC pinfeed_decoders pinfeed_plan PRIVATE Boost::headers pinfeed::hwy)

set(root ${PROJECT_SOURCE_DIR})
set(jpeg ${root}/decoders/jpeg)
set(passes ${root}/decoders/slot_layout.h ${root}/plan/effect_kinds.h
  ${root}/include/pinfeed/pixel_functions.h effects/levels.h device/pass_layout.h device/store.cl)
pinfeed_embed(pinfeed_render resize
  ${passes} ${jpeg}/arithmetic.h ${jpeg}/device/pixels.cl device/resize.cl)
pinfeed_embed(pinfeed_render effects
  ${passes} ${root}/device/memory/element.h effects/noise.h effects/tables.h effects/filters.h
  effects/warps.h effects/dispatch.h effects/compose.h device/effects.cl device/compose.cl)
pinfeed_embed(pinfeed_render masks
  ${root}/plan/effect_kinds.h ${root}/include/pinfeed/pixel_functions.h effects/warps.h
  targets/mask_layout.h targets/masks.cl)
