#pragma once

#include <cstddef>

#include "pinfeed/error.h"
#include "pinfeed/source.h"
#include "sources/stored_source.h"
#include "storage/fetching/fetch_group.h"

namespace pinfeed::detail {

/// How far fetching runs ahead of reading.
constexpr std::size_t kFetchAheadBytes = std::size_t{256} << 20;

/// Says what the samples of any source will ask of storage. Safe on any thread.
class SampleLocator {
 public:
  explicit SampleLocator(const Source& source)
      : stored_(StoredSource::of_any_part(source)),
        needs_fetching_ahead_(stored_ != nullptr && stored_->needs_fetching_ahead()),
        typical_bytes_(stored_ != nullptr ? source.typical_bytes().value_or(128 << 10) : 0) {}

  bool can_locate() const { return stored_ != nullptr; }
  bool needs_fetching_ahead() const { return needs_fetching_ahead_; }
  FetchGroup new_group() const { return FetchGroup(typical_bytes_); }

  /// Local files are left out, unless `with_local`.
  Wanted locate(std::size_t index, bool with_local = false) const try {
    Wanted wanted;
    if (needs_fetching_ahead_ || with_local) stored_->locate(index, wanted);
    std::erase_if(wanted.requests, [&](const Request& request) {
      return !with_local && !request.fetcher->is_remote();
    });
    return wanted;
  } catch (const Error&) {  // reading the sample reports it, in its turn
    return {};
  }

 private:
  const StoredSource* stored_;
  bool needs_fetching_ahead_;
  std::size_t typical_bytes_;
};

}  // namespace pinfeed::detail
