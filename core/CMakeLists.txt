pinfeed_library(core
  SOURCES cache.cpp file.cpp local_ranks.cpp random.cpp types.cpp unicode.cpp warnings.cpp
  PRIVATE ZLIB::ZLIB pinfeed::utf8proc)
