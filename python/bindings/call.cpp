#include "python/bindings/call.h"

#include <cstdint>

namespace pinfeed::python {

/// An entry in a dict of exceptions, for as long as this lives. The dict is the owner's if there is
/// one: a traceback leads back to the user's objects, and a prefetched batch may never be taken.
class PythonError::Kept {
 public:
  Kept(const py::object& exception, py::handle owner)
      : home_(owner && !owner().is_none() ? py::reinterpret_borrow<py::object>(owner)
                                          : py::object(py::dict())) {
    exceptions()[key()] = exception;
  }
  Kept(const Kept&) = delete;
  Kept& operator=(const Kept&) = delete;
  ~Kept() {
    if (const WithGil gil; gil) {
      const py::error_scope being_raised;
      try {
        exceptions().attr("pop")(key(), py::none());
      } catch (...) {  // then it goes with its owner
      }
    }
  }

  /// None if the owner is gone.
  py::object get() const { return exceptions().attr("get")(key()); }

 private:
  py::int_ key() const { return reinterpret_cast<std::uintptr_t>(this); }

  py::dict exceptions() const {
    if (py::isinstance<py::dict>(home_.get())) return home_.get().cast<py::dict>();
    const py::object owner = home_.get()();
    if (owner.is_none()) return {};
    return owner.attr("__dict__").attr("setdefault")("_undelivered", py::dict());
  }

  SharedObject home_;  // the weak reference, or else a dict of its own
};

PythonError::PythonError(const py::error_already_set& raised, py::handle owner)
    : kept_(std::make_shared<Kept>(raised.value(), owner)) {
  // Before Python 3.12 the traceback travels beside the exception.
  if (raised.trace()) PyException_SetTraceback(raised.value().ptr(), raised.trace().ptr());
}

void PythonError::restore() const {
  const py::object exception = kept_->get();
  if (exception.is_none()) {
    PyErr_SetString(PyExc_ReferenceError, what());
  } else {
    PyErr_SetObject(py::type::handle_of(exception).ptr(), exception.ptr());
  }
}

}  // namespace pinfeed::python
