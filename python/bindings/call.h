// Python's exceptions on their way through the library.
#pragma once

#include <exception>
#include <memory>

#include "pinfeed/error.h"
#include "python/bindings/gil.h"

namespace pinfeed::python {

/// It is raised again as it was.
class PythonError : public std::exception {
 public:
  /// `owner` is null, or a weak reference to the object that is to keep the exception meanwhile.
  PythonError(const py::error_already_set& raised, py::handle owner);
  const char* what() const noexcept override { return "a Python function raised an exception"; }
  /// Needs the GIL.
  void restore() const;

 private:
  class Kept;
  std::shared_ptr<const Kept> kept_;
};

/// Runs `body` with the GIL. What Python raises in it comes out as a PythonError.
template <class Body>
auto call_python(const Body& body, py::handle owner = {}) {
  const WithGil gil;
  if (!gil) throw Error("a Python function cannot be called: the interpreter is shutting down");
  try {
    return body();
  } catch (const py::error_already_set& raised) {
    throw PythonError(raised, owner);
  }
}

/// A way into the user's code: a functools.partial whose first argument is a weak reference to the
/// source or operator that holds that code. The user's objects may hold the loader, so only that
/// owner, which the garbage collector can see into, refers to them or to what they raise.
class UserFunction {
 public:
  explicit UserFunction(const py::function& partial)
      : partial_(partial), owner_(partial.attr("args")[py::int_(0)]) {}

  /// As call_python, and `body` gets the function.
  template <class Body>
  void with(const Body& body) const {
    call_python([&] { body(partial_.get()); }, owner_.get());
  }

 private:
  SharedObject partial_;
  SharedObject owner_;
};

}  // namespace pinfeed::python
