#pragma once

#include <cstddef>
#include <memory>
#include <unordered_set>
#include <vector>

#include "storage/fetching/fetch.h"

namespace pinfeed::detail {

/// What is on its way for one sample. Read the sample under UsingFetches(fetches).
struct Prefetched {
  Fetches fetches;
  std::shared_ptr<SharedPart> part;
};

/// Samples that are fetched together, so that neighbouring ranges of a file take one request.
class FetchGroup {
 public:
  /// `typical_bytes` stands for the size of a file that is not known.
  explicit FetchGroup(std::size_t typical_bytes) : typical_bytes_(typical_bytes) {}

  void add(Wanted wanted);
  /// About the memory that the replies will take.
  std::size_t bytes() const { return bytes_; }

  /// Starts the requests, those of earlier samples first. It returns an entry for each sample.
  std::vector<Prefetched> start(bool urgent = false) &&;

 private:
  std::size_t typical_bytes_;
  std::vector<Wanted> samples_;
  std::unordered_set<const SharedPart*> parts_;
  std::size_t bytes_ = 0;
};

/// Starts again whatever has failed, in case the fault has passed.
void restart_failed(std::vector<Prefetched>& samples);

/// Leaves only what it takes to learn the versions of a sample's files.
void keep_only_versions(Wanted& wanted);

}  // namespace pinfeed::detail
