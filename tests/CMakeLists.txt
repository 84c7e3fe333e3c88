find_package(GTest CONFIG QUIET)
pinfeed_require("${GTest_FOUND}" "GoogleTest" libgtest-dev)

set(PINFEED_TEST_FOLDERS "*" CACHE STRING "The folders of tests/ to build, as a list of patterns")
list(TRANSFORM PINFEED_TEST_FOLDERS APPEND /*_test.cpp OUTPUT_VARIABLE patterns)
file(GLOB sources CONFIGURE_DEPENDS ${patterns} support/*.cpp)
add_executable(pinfeed-tests ${sources})
target_include_directories(pinfeed-tests PRIVATE ${PROJECT_SOURCE_DIR})
# The time goes into the library, and optimising GoogleTest's macros doubles the build. So does
# checking them for undefined behaviour.
target_compile_options(pinfeed-tests PRIVATE -O0 -fno-sanitize=undefined)
target_link_libraries(pinfeed-tests PRIVATE
  pinfeed::pinfeed GTest::gtest JPEG::JPEG OpenCL::OpenCL pinfeed::hwy)
# device/image2d_test.cpp stands between the library and these, to play a driver that lacks images.
target_link_options(pinfeed-tests PRIVATE LINKER:--wrap=clGetDeviceInfo LINKER:--wrap=clCreateImage)

add_test(NAME pinfeed-tests COMMAND pinfeed-tests)
set_tests_properties(pinfeed-tests PROPERTIES TIMEOUT 600)

# scripts/oclgrind.sh builds this. The target shows it to clang-tidy.
add_library(pinfeed-turns OBJECT EXCLUDE_FROM_ALL device/one_call_at_a_time.cpp)
target_compile_definitions(pinfeed-turns PRIVATE "OPENCL_CALLS=IN_TURN(clFinish)")

# scripts/fuzz.sh builds the fuzzers. This target shows them to clang-tidy.
file(GLOB fuzzers CONFIGURE_DEPENDS fuzz/*_fuzzer.cpp)
add_library(pinfeed-fuzzer OBJECT EXCLUDE_FROM_ALL ${fuzzers})
# Each defines this function, so a unity file must give it another name in each.
set_target_properties(pinfeed-fuzzer PROPERTIES UNITY_BUILD_UNIQUE_ID LLVMFuzzerTestOneInput)
target_include_directories(pinfeed-fuzzer PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(pinfeed-fuzzer PRIVATE pinfeed::pinfeed)

# The Python tests build these stand-ins for drivers. This target shows them to clang-tidy.
file(GLOB stand_ins CONFIGURE_DEPENDS python/stand_ins/*.cpp)
add_library(pinfeed-stand-ins OBJECT EXCLUDE_FROM_ALL ${stand_ins})
set_source_files_properties(${stand_ins} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_compile_definitions(pinfeed-stand-ins PRIVATE MAJOR=13)
