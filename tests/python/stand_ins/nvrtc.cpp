// NVRTC of version MAJOR, which compiles nothing. From version 13 on it refuses compute
// capability 7.0.
#include <cstddef>

#ifndef MAJOR
#define MAJOR 13
#endif

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

int nvrtcVersion(int* major, int* minor) {
  *major = MAJOR;
  *minor = 0;
  return 0;
}
int nvrtcGetNumSupportedArchs(int* count) {
  *count = 2;
  return 0;
}
int nvrtcGetSupportedArchs(int* known) {
  known[0] = MAJOR < 13 ? 70 : 75;
  known[1] = 90;
  return 0;
}
int nvrtcCompileProgram() { return MAJOR < 13 ? 0 : 5; }

#define DOES_NOTHING(name) \
  int name() { return 0; }
DOES_NOTHING(nvrtcCreateProgram)
DOES_NOTHING(nvrtcDestroyProgram)
DOES_NOTHING(nvrtcGetProgramLogSize)
DOES_NOTHING(nvrtcGetProgramLog)
DOES_NOTHING(nvrtcGetCUBINSize)
DOES_NOTHING(nvrtcGetCUBIN)
DOES_NOTHING(nvrtcGetPTXSize)
DOES_NOTHING(nvrtcGetPTX)
}
// NOLINTEND(readability-identifier-naming)
