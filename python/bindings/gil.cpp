#include "python/bindings/gil.h"

#include <pthread.h>

#include <atomic>
#include <chrono>
#include <thread>

namespace pinfeed::python {
namespace {

// A caller counts itself and then reads the flag; the exit handler does the reverse. So either the
// caller is refused or it is waited for. Atomics, unlike a mutex, are still usable after a fork.
std::atomic<int> gil_callers = 0;
std::atomic<bool> shutting_down = false;

bool admit_caller() {
  ++gil_callers;
  if (!shutting_down) return true;
  --gil_callers;
  return false;
}

void dismiss_callers() {
  const WithoutGil released;
  shutting_down = true;
  while (gil_callers > 0) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    released.check_signals();  // a call may never return
  }
}

/// One more PyGILState_Ensure, undone when the thread ends. It is made with the GIL held.
class LastingThreadState {
 public:
  LastingThreadState() : before_(PyGILState_Ensure()) {}
  LastingThreadState(const LastingThreadState&) = delete;
  LastingThreadState& operator=(const LastingThreadState&) = delete;
  ~LastingThreadState() {
    if (const WithGil gil; gil) PyGILState_Release(before_);
  }

 private:
  PyGILState_STATE before_;
};

}  // namespace

WithGil::WithGil() : held_(admit_caller()) {
  if (!held_) return;
  const bool new_to_python = PyGILState_GetThisThreadState() == nullptr;
  before_ = PyGILState_Ensure();
  if (new_to_python) {
    thread_local const LastingThreadState lasting;
  }
}

WithGil::~WithGil() {
  if (!held_) return;
  PyGILState_Release(before_);
  --gil_callers;
}

SharedObject::SharedObject(py::object object)
    : object_(object.release().ptr(), [](PyObject* last) {
        if (const WithGil gil; gil) Py_DECREF(last);
      }) {}

void bind_gil() {
  py::module_::import("atexit").attr("register")(py::cpp_function(&dismiss_callers));
  pthread_atfork(nullptr, nullptr, [] { gil_callers = 0; });  // a child has none of those threads
}

}  // namespace pinfeed::python
