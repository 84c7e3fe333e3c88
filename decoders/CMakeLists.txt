pinfeed_library(decoders
  SOURCES encoded_image.cpp jpeg_header.cpp jpeg_host.cpp orientation.cpp
  PUBLIC pinfeed_device
  PRIVATE JPEG::JPEG)
