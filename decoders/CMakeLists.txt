pinfeed_library(decoders
  SOURCES encoded_image.cpp jpeg_header.cpp jpeg_host.cpp orientation.cpp raw.cpp
          png.cpp png_chunks.cpp png_metadata.cpp webp.cpp
          scan/description.cpp scan/unstuff.cpp
          baseline/blocks.cpp baseline/decoder.cpp baseline/tables.cpp
          device/device_decoder.cpp device/scan_packer.cpp
  PUBLIC pinfeed_device
  PRIVATE JPEG::JPEG PNG::PNG ZLIB::ZLIB pinfeed::webp hwy::hwy)
pinfeed_embed(pinfeed_decoders jpeg_decoder
  jpeg_arithmetic.h device/layout.h device/lookups.cl device/huffman.cl device/index.cl device/idct.cl)
