// OpenCL's calls are thread-safe, but Oclgrind's are not. scripts/oclgrind.sh preloads this, so
// that they take turns. Oclgrind runs commands inside the calls, so none waits for another thread.
#include <dlfcn.h>

#include <cstdint>
#include <mutex>

namespace {

using Word = std::uintptr_t;

std::recursive_mutex turn;  // Oclgrind's functions call each other

template <class... Words>
Word call_in_turn(const char* name, Words... arguments) {
  const std::lock_guard lock(turn);
  return reinterpret_cast<Word (*)(Words...)>(dlsym(RTLD_NEXT, name))(arguments...);
}

}  // namespace

// Every argument and result in OpenCL is an integer or a pointer, and a callee ignores the words
// that it does not take. So one signature, as long as the longest, serves for all.
#define IN_TURN(name)                                                                          \
  extern "C" Word name(Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h, Word i, \
                       Word j, Word k, Word l, Word m, Word n) {                               \
    return call_in_turn(#name, a, b, c, d, e, f, g, h, i, j, k, l, m, n);                      \
  }

// IN_TURN(NAME) for each function that the tests call.
OPENCL_CALLS
