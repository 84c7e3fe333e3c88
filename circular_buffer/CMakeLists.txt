pinfeed_library(circular_buffer SOURCES circular_buffer.cpp staging.cpp PUBLIC pinfeed_device)
