file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
pinfeed_library(storage
  SOURCES ${sources}
  PUBLIC pinfeed_core
  PRIVATE Threads::Threads pinfeed::curl pinfeed::crypto pinfeed::pugixml pinfeed::zip
          pinfeed::deflate)
