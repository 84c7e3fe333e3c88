file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
pinfeed_library(core
  SOURCES ${sources}
  PRIVATE Threads::Threads ZLIB::ZLIB pinfeed::isal pinfeed::utf8proc)
