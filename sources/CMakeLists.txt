file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
pinfeed_library(sources SOURCES ${sources} PUBLIC pinfeed_core PRIVATE ZLIB::ZLIB)
pinfeed_library(sources SOURCES ${sources} PUBLIC pinfeed_core)
target_link_libraries(pinfeed_sources PRIVATE nlohmann_json::nlohmann_json)
