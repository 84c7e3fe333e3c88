pinfeed_library(device
  SOURCES choice.cpp device.cpp host.cpp
          cuda/backend.cpp cuda/driver.cpp cuda/nvrtc.cpp
          opencl/backend.cpp opencl/images.cpp opencl/platforms.cpp
          kernels/kernel.cpp kernels/mover.cpp kernels/program.cpp kernels/tuning.cpp
          memory/buffer_pool.cpp memory/convert.cpp memory/image2d.cpp memory/tensor.cpp
  PUBLIC pinfeed_core
  PRIVATE OpenCL::OpenCL Threads::Threads ${CMAKE_DL_LIBS})
target_include_directories(pinfeed_device SYSTEM PRIVATE ${OPENCL_HPP_DIR})
pinfeed_embed(pinfeed_device prelude kernels/prelude.cl)
pinfeed_embed(pinfeed_device move kernels/move.cl)
pinfeed_embed(pinfeed_device convert memory/element.h memory/convert.cl)
pinfeed_embed(pinfeed_device texels memory/element.h memory/texels.cl)
