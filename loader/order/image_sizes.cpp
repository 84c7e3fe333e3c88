// The cached index has two sections, each with a word for each sample: the version of its key, and
// its height and width.
#include "loader/order/image_sizes.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <utility>

#include "core/finally.h"
#include "core/hashing/digest.h"
#include "core/messages/progress.h"
#include "core/messages/warnings.h"
#include "core/text.h"
#include "decoders/encoded_image.h"
#include "decoders/values/value_image.h"
#include "loader/fetching/sweep.h"
#include "pinfeed/error.h"
#include "sources/index/encoding.h"
#include "sources/index/index.h"
#include "sources/stored_source.h"

namespace pinfeed::detail {
namespace {

/// Calls `visit` for each turn of a sweep, on several threads. The Sample is room for a read.
void visit_in_parallel(std::string_view verb, Sweep&& sweep,
                       const std::function<void(const Sweep::Turn&, Sample&)>& visit) {
  constexpr std::size_t kMostThreads = 16;
  Progress progress(text(verb, " ", sweep.count(), " images for AspectBuckets"), sweep.count());
  progress.run(std::min(sweep.count(), kMostThreads), [&](std::size_t) {
    const Finally done([&] { sweep.stop(); });  // so that one thread's failure ends the others
    Sample sample;
    while (std::optional<Sweep::Turn> turn = sweep.next()) {
      std::vector<std::string> said_again_in_the_epoch;
      const HeldWarnings held(said_again_in_the_epoch);
      const UsingFetches using_fetches(turn->prefetched.fetches);
      try {
        visit(*turn, sample);
      } catch (const SampleError&) {  // the epoch reports it, in its turn
      }
      progress.advance(1);
    }
  });
}

struct SizeReader {
  const Source& source;
  DecodeOptions decoding;
  bool raw;

  /// The options that sizes depend on.
  std::string settings() const {
    return text(decoding.exif_orientation, decoding.allow_truncated, raw);
  }

  Size size_of(std::size_t index, Sample& sample) const {
    sample.clear();
    sample.keeps_depth = raw;
    source.read(index, sample);
    return raw ? ValueImage(sample.bytes, decoding, sample.raw).size()
               : EncodedImage(sample.bytes, decoding, sample.raw).size();
  }

  void fill_unknown(ImageSizes& sizes) const {
    std::vector<std::size_t> unknown;
    for (std::size_t i = 0; i < sizes.size(); ++i) {
      if (sizes[i] == Size{}) unknown.push_back(i);
    }
    visit_in_parallel("measuring",
                      {source, unknown.size(), [&](std::size_t i) { return unknown[i]; }},
                      [&](const Sweep::Turn& turn, Sample& sample) {
                        sizes[turn.index] = size_of(turn.index, sample);
                      });
  }

  /// Whether a few evenly spaced samples still have these sizes.
  bool confirms(const ImageSizes& sizes) const {
    if (sizes.size() != source.size()) return false;
    ImageSizes found(std::min<std::size_t>(sizes.size(), 64));
    const auto index = [&](std::size_t i) { return i * sizes.size() / found.size(); };
    visit_in_parallel("checking", {source, found.size(), index},
                      [&](const Sweep::Turn& turn, Sample& sample) {
                        found[turn.number] = size_of(turn.index, sample);
                      });
    for (std::size_t i = 0; i < found.size(); ++i) {
      if (found[i] != sizes[index(i)]) return false;
    }
    return true;
  }
};

ImageSizes stored_sizes(const SizeReader& reader, const StoredSource& stored) {
  std::vector<SampleKey> keys(reader.source.size());
  visit_in_parallel(
      "checking", {reader.source, keys.size(), std::identity(), Sweep::Reading::versions},
      [&](const Sweep::Turn& turn, Sample&) { keys[turn.index] = stored.key(turn.index); });
  Digest places;  // so that subsets of one dataset do not replace each other's index
  std::string versions;
  for (const SampleKey& key : keys) {
    places.add(key.place);
    put_word(versions, key.version);
  }

  ImageSizes sizes(keys.size());
  // Even a stale index is right about the samples that have not changed.
  const auto take_unchanged = [&](const Index& index) {
    if (index.size() != 2 || index[0].size() != versions.size()) return false;
    for (std::size_t i = 0; i < keys.size(); ++i) {
      if (word_at(index[0], i) != keys[i].version) continue;
      const std::uint64_t sides = word_at(index[1], i);
      sizes[i] = {static_cast<int>(sides >> 32), static_cast<int>(sides & UINT32_MAX)};
    }
    return index[0] == versions;
  };
  bool built = false;
  const auto build = [&] {
    built = true;
    reader.fill_unknown(sizes);
    std::string sides;
    for (const Size size : sizes)
      put_word(sides, static_cast<std::uint64_t>(size.height) << 32 | size.width);
    return BuiltIndex{Index({versions, std::move(sides)})};
  };
  cached_index(text("sizes ", reader.settings(), " ", places.value(), " ", stored.location()),
               take_unchanged, build);
  // A sample may have been bad for a reason that has passed, such as a missing decoder.
  if (!built) reader.fill_unknown(sizes);
  return sizes;
}

/// A Python Loader opens several native ones on one source, which need not each read all of it.
std::shared_ptr<const ImageSizes> shared_sizes(const SizeReader& reader) {
  static std::mutex mutex;
  static std::map<std::pair<const Source*, std::string>, std::weak_ptr<const ImageSizes>> in_use;
  const std::pair key(&reader.source, reader.settings());

  std::unique_lock lock(mutex);
  std::erase_if(in_use, [](const auto& entry) { return entry.second.expired(); });
  std::shared_ptr<const ImageSizes> known = in_use[key].lock();
  lock.unlock();
  if (known && reader.confirms(*known)) return known;

  auto sizes = std::make_shared<ImageSizes>(reader.source.size());
  reader.fill_unknown(*sizes);
  lock.lock();
  in_use[key] = sizes;
  return sizes;
}

}  // namespace

std::shared_ptr<const ImageSizes> image_sizes(const Source& source, DecodeOptions decoding,
                                              Color color) {
  decoding.max_pixels = UINT64_MAX;  // so that one index serves any limit
  const SizeReader reader{source, std::move(decoding), color == Color::raw};
  const StoredSource* stored = StoredSource::of(source);
  if (stored == nullptr) return shared_sizes(reader);
  return std::make_shared<ImageSizes>(stored_sizes(reader, *stored));
}

}  // namespace pinfeed::detail
