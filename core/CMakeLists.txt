pinfeed_library(core SOURCES file.cpp random.cpp types.cpp)
