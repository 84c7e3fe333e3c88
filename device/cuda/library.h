#pragma once

#include <dlfcn.h>

#include "core/text.h"
#include "pinfeed/error.h"

namespace pinfeed::detail {

/// A function that is looked up by name in a library loaded at run time. It returns a status.
template <class... Parameters>
struct Symbol {
  Symbol(void* library, const char* symbol)
      : name(symbol), call(reinterpret_cast<int (*)(Parameters...)>(dlsym(library, symbol))) {
    if (call == nullptr) throw DeviceError(text("NVIDIA's libraries are too old: no ", symbol));
  }

  const char* name;
  int (*call)(Parameters...);
};

}  // namespace pinfeed::detail
