# A project of its own: configure it with -DCMAKE_PREFIX_PATH=<where pinfeed is installed>.
cmake_minimum_required(VERSION 3.22)
project(pinfeed_examples LANGUAGES CXX)

find_package(pinfeed 0.1 REQUIRED)

add_executable(views views.cpp)
target_link_libraries(views PRIVATE pinfeed::pinfeed)

# The others make OpenCL calls of their own.
find_package(OpenCL REQUIRED)
add_executable(ring ring.cpp)
target_link_libraries(ring PRIVATE pinfeed::pinfeed OpenCL::OpenCL)
add_executable(texture texture.cpp)
target_link_libraries(texture PRIVATE pinfeed::pinfeed OpenCL::OpenCL)

find_package(CLBlast QUIET)
if(CLBlast_FOUND)
  add_executable(train train.cpp)
  target_link_libraries(train PRIVATE pinfeed::pinfeed clblast OpenCL::OpenCL)
else()
  message(WARNING "train needs CLBlast. On Debian or Ubuntu: apt install libclblast-dev")
endif()
