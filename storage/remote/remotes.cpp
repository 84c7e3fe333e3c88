#include "storage/remote/remotes.h"

#include "pinfeed/error.h"
#include "storage/url.h"

namespace pinfeed::detail {

void check_settings(const Storage&) {}
struct Remotes::State {};
Remotes::Remotes(const Storage& storage) { check_settings(storage); }
Remotes::~Remotes() = default;
Remote& Remotes::of(const std::string& url) const {
  throw SourceError(shown_path(url) + ": it is a URL, and only local files can be read");
}

}  // namespace pinfeed::detail
