file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
pinfeed_library(sources
  SOURCES ${sources}
  PUBLIC pinfeed_core
  PRIVATE nlohmann_json::nlohmann_json ZLIB::ZLIB)
