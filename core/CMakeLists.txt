pinfeed_library(core SOURCES cache.cpp file.cpp random.cpp types.cpp PRIVATE ZLIB::ZLIB)
