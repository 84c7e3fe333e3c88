#include "loader/order/checkpoint.h"

#include <nlohmann/json.hpp>
#include <stdexcept>

#include "core/hashing/digest.h"
#include "core/spelling/number.h"
#include "core/text.h"
#include "loader/fetching/sweep.h"
#include "pinfeed/error.h"

namespace pinfeed::detail {
namespace {

using nlohmann::json;

constexpr std::uint64_t kCheckpointVersion = 1;
constexpr std::size_t kProbes = 8;

std::string probe(const Recipe& recipe, std::size_t index) {
  Sample sample;
  sample.keeps_depth = recipe.is_raw();
  try {
    recipe.source->read(index, sample);
  } catch (const SampleError&) {
    return {};
  }
  Digest digest;
  digest.add({reinterpret_cast<const char*>(sample.bytes.data()), sample.bytes.size()});
  if (const auto label = sample.columns.find("label"); label != sample.columns.end()) {
    if (const auto* id = std::get_if<std::int64_t>(&label->second)) digest.add(*id);
  }
  return text(std::hex, digest.value() >> 32);
}

[[noreturn]] void refuse_state(const std::string& why) {
  throw std::invalid_argument("load_state_dict: " + why);
}

std::uint64_t as_count(const json& value, const char* key) {
  if (!value.is_number_unsigned() || value.get<std::uint64_t>() > INT64_MAX) {
    refuse_state(text("its '", key, "' is not a count"));
  }
  return value.get<std::uint64_t>();
}

std::uint64_t count_in(const json& state, const char* key) { return as_count(state.at(key), key); }

void require_same(const json& state, const Fingerprint& expected) {
  constexpr const char* kRemedy = ". To go on with this one, call set_epoch instead";
  const json& dataset = state.at("dataset");
  if (const std::uint64_t samples = count_in(dataset, "samples"); samples != expected.samples) {
    refuse_state(text("it was saved with another dataset, of ", samples, " samples and not ",
                      expected.samples, kRemedy));
  }
  bool same = dataset.at("digest") == expected.digest;
  for (std::size_t i = 0; i < expected.probes.size(); ++i) {
    const auto saved = dataset.at("probes").at(i).get<std::string>();
    same &= saved.empty() || expected.probes[i].empty() || saved == expected.probes[i];
  }
  if (!same) refuse_state(text("it was saved with another dataset of the same length", kRemedy));
  if (const auto sampler = state.at("sampler").get<std::string>(); sampler != expected.sampler) {
    refuse_state(text("it was saved with another sampler, '", sampler, "' and not '",
                      expected.sampler, "'", kRemedy));
  }
}

/// Cursor::taken, for a position within an epoch.
std::vector<std::uint64_t> taken_from_buckets(const json& saved, const Buckets& buckets,
                                              std::uint64_t position) {
  if (saved.at("digest") != buckets.digest()) {
    refuse_state(
        "an image is in another bucket than when it was saved, because the image or "
        "exif_orientation has changed. To go on regardless, call set_epoch instead");
  }
  std::vector<std::uint64_t> taken;
  for (const json& count : saved.at("taken")) taken.push_back(as_count(count, "buckets.taken"));
  bool fits = taken.size() == buckets.count();
  std::uint64_t sum = 0;
  for (std::size_t i = 0; fits && i < taken.size(); ++i) {
    fits = taken[i] <= buckets.samples_in(i);
    sum += taken[i];
  }
  if (!fits || sum != position)
    refuse_state("its 'buckets.taken' does not fit these buckets and its 'position'");
  return taken;
}

}  // namespace

Fingerprint Fingerprint::of(const Recipe& recipe) {
  const Source& source = *recipe.source;
  Fingerprint made{source.size(), text(std::hex, source.digest()), {}, recipe.sampling.identity()};
  made.buckets = recipe.sampling.buckets();
  Sweep sweep(source, kProbes,
              [&](std::size_t i) { return i * (source.size() - 1) / (kProbes - 1); });
  while (std::optional<Sweep::Turn> turn = sweep.next()) {
    const UsingFetches using_fetches(turn->prefetched.fetches);
    try {
      const std::string hash = probe(recipe, turn->index);
      made.probes.push_back(hash == probe(recipe, turn->index) ? hash : "");
    } catch (const SourceError&) {  // an outage is when a checkpoint is needed most
      made.probes.emplace_back();
      made.is_whole = false;
    }
  }
  return made;
}

// The seed is text, because many JSON readers round large numbers.
std::string Checkpoint::to_json(const Fingerprint& fingerprint) const {
  json state{{"version", kCheckpointVersion},
             {"seed", text(seed)},
             {"epoch", next.epoch},
             {"position", next.position},
             {"sampler", fingerprint.sampler},
             {"dataset",
              {{"samples", fingerprint.samples},
               {"digest", fingerprint.digest},
               {"probes", fingerprint.probes}}}};
  if (fingerprint.buckets != nullptr) {
    std::vector<std::uint64_t> taken = next.taken;
    taken.resize(fingerprint.buckets->count());
    state["buckets"] = {{"digest", fingerprint.buckets->digest()}, {"taken", taken}};
  }
  return state.dump(-1, ' ', true, json::error_handler_t::replace);
}

Checkpoint Checkpoint::from_json(std::string_view text_of_it, const Fingerprint& expected) {
  try {
    const json state = json::parse(text_of_it);
    if (const std::uint64_t version = count_in(state, "version"); version != kCheckpointVersion) {
      refuse_state(text("it has format version ", version, ", and this pinfeed reads ",
                        kCheckpointVersion, ": upgrade pinfeed"));
    }
    require_same(state, expected);
    Checkpoint checkpoint{0, {count_in(state, "epoch"), count_in(state, "position")}};
    if (Cursor& next = checkpoint.next; expected.buckets != nullptr && next.position > 0)
      next.taken = taken_from_buckets(state.at("buckets"), *expected.buckets, next.position);
    const auto seed = spelled_number<std::uint64_t>(state.at("seed").get<std::string>());
    if (!seed) refuse_state("its 'seed' is not a number");
    checkpoint.seed = *seed;
    return checkpoint;
  } catch (const json::exception& error) {
    const std::string_view what = error.what();  // after the library's own "[code] "
    refuse_state(text("this is not what state_dict gave: ", what.substr(what.find(' ') + 1)));
  }
}

}  // namespace pinfeed::detail
