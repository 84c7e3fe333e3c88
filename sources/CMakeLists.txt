pinfeed_library(sources SOURCES folder_scan.cpp image_folder.cpp read_file.cpp PUBLIC pinfeed_core)
