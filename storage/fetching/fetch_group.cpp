#include "storage/fetching/fetch_group.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

namespace pinfeed::detail {
namespace {

/// One request, and the samples that it serves.
struct JoinedRequest {
  /// `next` starts no earlier than this one. A gap is fetched too, if it adds little.
  bool take_in(const Request& next) {
    constexpr std::uint64_t kMostBytes = 8 << 20;
    constexpr std::uint64_t kMostWasted = 16;  // one part in
    const std::uint64_t end = request.offset + request.size;
    const std::uint64_t size = std::max(end, next.offset + next.size) - request.offset;
    const bool joins = request.kind == Request::Kind::range && next.kind == request.kind &&
                       next.fetcher == request.fetcher && next.path == request.path &&
                       next.offset <= end + next.size / kMostWasted && size <= kMostBytes;
    if (joins) request.size = size;
    return joins || request.covers(next);
  }

  Request request;
  std::vector<std::size_t> samples;
  std::shared_ptr<Fetch> fetch{};
};

std::vector<JoinedRequest> join_neighbours(std::vector<Wanted>& samples) {
  std::vector<std::pair<Request*, std::size_t>> requests;
  for (std::size_t sample = 0; sample < samples.size(); ++sample) {
    for (Request& request : samples[sample].requests) requests.emplace_back(&request, sample);
  }
  std::ranges::sort(requests, {}, [](const auto& each) {
    return std::tie(each.first->path, each.first->fetcher, each.first->offset);
  });
  std::vector<JoinedRequest> joined;
  for (const auto& [request, sample] : requests) {
    if (joined.empty() || !joined.back().take_in(*request))
      joined.push_back({std::move(*request), {}});
    joined.back().samples.push_back(sample);
  }
  return joined;
}

}  // namespace

void FetchGroup::add(Wanted wanted) {
  // However small a sample is, its request takes memory too.
  constexpr std::size_t kLeastBytes = 16 << 10;
  std::erase_if(wanted.requests, [](const Request& request) {
    return request.kind == Request::Kind::range && request.size == 0;
  });
  std::size_t added = 0;
  for (const Request& request : wanted.requests) {
    const bool is_unknown = request.kind == Request::Kind::whole && request.size == 0;
    added += is_unknown ? typical_bytes_ : request.size;
  }
  if (wanted.part && parts_.insert(wanted.part.get()).second) added += wanted.part->bytes();
  bytes_ += std::max(added, kLeastBytes);
  samples_.push_back(std::move(wanted));
}

std::vector<Prefetched> FetchGroup::start(bool urgent) && {
  std::vector<JoinedRequest> joined = join_neighbours(samples_);
  std::vector<std::vector<JoinedRequest*>> of_sample(samples_.size());
  for (JoinedRequest& each : joined) {
    for (const std::size_t sample : each.samples) of_sample[sample].push_back(&each);
  }
  std::vector<Prefetched> started(samples_.size());
  for (std::size_t sample = 0; sample < samples_.size(); ++sample) {
    for (JoinedRequest* each : of_sample[sample]) {
      if (!each->fetch) each->fetch = each->request.start(urgent);
      started[sample].fetches.push_back(each->fetch);
    }
    started[sample].part = std::move(samples_[sample].part);
    if (started[sample].part) started[sample].part->fetch_ahead();
  }
  return started;
}

void restart_failed(std::vector<Prefetched>& samples) {
  std::map<std::shared_ptr<Fetch>, std::shared_ptr<Fetch>> successors;
  for (Prefetched& sample : samples) {
    if (sample.part) sample.part->fetch_ahead();
    for (std::shared_ptr<Fetch>& fetch : sample.fetches) {
      if (!fetch->has_failed()) continue;
      std::shared_ptr<Fetch>& successor = successors[fetch];
      if (!successor) successor = fetch->request.start();
      fetch = successor;
    }
  }
}

void keep_only_versions(Wanted& wanted) {
  wanted.part.reset();
  std::erase_if(wanted.requests, [](const Request& request) { return !request.lacks_version(); });
  for (Request& request : wanted.requests)
    request = {request.fetcher, request.path, Request::Kind::info};
}

}  // namespace pinfeed::detail
