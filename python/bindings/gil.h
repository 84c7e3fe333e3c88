// Calling Python from the library's own threads.
//
// Python ends a thread that asks for the GIL during shutdown, which would abort the process or hang
// whoever joins that thread. So an exit handler waits for the calls in flight, and refuses later
// ones.
#pragma once

#include <memory>

#include "python/bindings/bindings.h"

namespace pinfeed::python {

/// Holds the GIL for a scope, on any thread, unless Python is shutting down. A thread keeps its
/// Python state, and so its `threading.local` values, until it ends: join it without the GIL.
class WithGil {
 public:
  WithGil();
  WithGil(const WithGil&) = delete;
  WithGil& operator=(const WithGil&) = delete;
  ~WithGil();

  explicit operator bool() const { return held_; }

 private:
  bool held_;
  PyGILState_STATE before_{};
};

/// A Python object that may be copied and dropped without the GIL. The garbage collector cannot see
/// this reference, so it should not lead back to its owner.
class SharedObject {
 public:
  explicit SharedObject(py::object object);
  /// Needs the GIL.
  py::handle get() const { return object_.get(); }

 private:
  std::shared_ptr<PyObject> object_;
};

}  // namespace pinfeed::python
