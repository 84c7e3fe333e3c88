pinfeed_library(storage SOURCES read_file.cpp stamp.cpp PUBLIC pinfeed_core)
