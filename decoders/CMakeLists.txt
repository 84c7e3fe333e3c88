file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
pinfeed_library(decoders
  SOURCES ${sources}
  PUBLIC pinfeed_device
  PRIVATE JPEG::JPEG PNG::PNG ZLIB::ZLIB pinfeed::deflate pinfeed::webp pinfeed::hwy)
pinfeed_embed(pinfeed_decoders jpeg_decoder
  slot_layout.h jpeg/arithmetic.h jpeg/scan/seek_index.h jpeg/device/layout.h jpeg/device/unstuff.cl
  jpeg/device/lookups.cl jpeg/device/huffman.cl jpeg/device/index.cl jpeg/device/seek.cl
  jpeg/device/idct.cl)
