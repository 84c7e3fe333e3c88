// The parser asks whether a cell names a file one cell at a time, which is slow on a server. So it
// is first told that no remote file exists. The cells that it asked about are then looked up
// together, and it runs again if any of them was there after all.
#include "sources/listing/file_lookups.h"

#include <exception>
#include <map>
#include <stdexcept>
#include <utility>

#include "core/messages/warnings.h"

namespace pinfeed::detail::listing {
namespace {

/// Most lookups are for the first rows. This much of a long listing is parsed first, to answer
/// those without parsing the whole of it again and again.
constexpr std::size_t kListingStartBytes = 1 << 16;

class Lookups {
 public:
  explicit Lookups(const FileFinder& finder) : finder_(finder) {}

  bool exists(std::string_view cell) {
    if (is_url(cell)) return false;
    if (!is_url(finder_.path(cell))) return finder_.probe({cell}).front().size.has_value();
    if (cell.empty() || cell.ends_with('/') || cell.size() > kLongestKey) return false;
    const auto [answer, is_new] = answers_.try_emplace(std::string(cell), false);
    if (is_new) guessed_.push_back(answer->first);
    return answer->second;
  }

  /// Looks up the cells that were taken for missing, and returns whether they all are.
  bool guesses_hold() {
    const std::vector<std::string_view> cells = std::exchange(guessed_, {});
    bool hold = true;
    for (std::size_t done = 0, count = 64; hold && done < cells.size(); done += count, count *= 8) {
      const auto some = std::span(cells).subspan(done, std::min(count, cells.size() - done));
      hold = look_up({some.begin(), some.end()});
      // Forget the remaining guesses, which the next parse may not ask about.
      for (std::size_t i = done + some.size(); !hold && i < cells.size(); ++i) {
        answers_.erase(std::string(cells[i]));
      }
    }
    return hold;
  }

  /// If the storage answered no lookup, that is the likely cause of whatever else went wrong.
  void rethrow_if_all_failed() const {
    if (failure_ && !was_answered_) std::rethrow_exception(failure_);
  }

 private:
  static constexpr std::size_t kLongestKey = 1024;

  /// Records whether each cell names a file, and returns true if none does.
  bool look_up(const std::vector<std::string_view>& cells) {
    const std::vector<Store::Probe> probes = finder_.probe(cells);
    for (std::size_t i = 0; i < cells.size(); ++i) {
      answers_[std::string(cells[i])] = probes[i].size.has_value();
      was_answered_ = was_answered_ || !probes[i].failure;
      if (!failure_) failure_ = probes[i].failure;
    }
    return std::ranges::none_of(probes, [](const auto& probe) { return probe.size.has_value(); });
  }

  const FileFinder& finder_;
  std::map<std::string, bool> answers_;
  std::vector<std::string_view> guessed_;  // keys of answers_
  std::exception_ptr failure_;
  bool was_answered_ = false;
};

/// The outcome of one parse: a listing, or the error that refused it.
struct Attempt {
  std::optional<Listing> listing;
  std::exception_ptr refusal;
  std::vector<std::string> warnings;
};

Attempt parse_until_sure(std::string_view bytes, const FileListOptions& options, Lookups& lookups) {
  for (;;) {
    Attempt attempt;
    try {
      const HeldWarnings held(attempt.warnings);
      attempt.listing = parse_listing(std::string(bytes), options,
                                      [&](std::string_view cell) { return lookups.exists(cell); });
    } catch (const SourceError&) {
      attempt.refusal = std::current_exception();
    } catch (const std::invalid_argument&) {
      attempt.refusal = std::current_exception();
    }
    if (lookups.guesses_hold()) return attempt;
  }
}

}  // namespace

Listing parse_with_lookups(std::string bytes, const FileListOptions& options,
                           const FileFinder& finder) {
  Lookups lookups(finder);
  if (!is_url(finder.path("id"))) {
    return parse_listing(std::move(bytes), options,
                         [&](std::string_view cell) { return lookups.exists(cell); });
  }
  if (bytes.size() > 16 * kListingStartBytes) {
    parse_until_sure(std::string_view(bytes).substr(0, kListingStartBytes), options, lookups);
  }
  Attempt attempt = parse_until_sure(bytes, options, lookups);
  if (!attempt.listing) {
    lookups.rethrow_if_all_failed();
    std::rethrow_exception(attempt.refusal);
  }
  std::ranges::for_each(attempt.warnings, warn);
  return std::move(*attempt.listing);
}

}  // namespace pinfeed::detail::listing
