pinfeed_library(device
  SOURCES buffer_pool.cpp choice.cpp convert.cpp device.cpp host.cpp kernel.cpp mover.cpp program.cpp
          tensor.cpp tuning.cpp
          cuda/backend.cpp cuda/driver.cpp cuda/nvrtc.cpp
          opencl/backend.cpp opencl/platforms.cpp
  PUBLIC pinfeed_core
  PRIVATE OpenCL::OpenCL Threads::Threads ${CMAKE_DL_LIBS})
target_include_directories(pinfeed_device SYSTEM PRIVATE ${OPENCL_HPP_DIR})
pinfeed_embed(pinfeed_device prelude prelude.cl)
pinfeed_embed(pinfeed_device convert element.h convert.cl)
pinfeed_embed(pinfeed_device move move.cl)
