// The usual index stores a numeric label as a number, which is compact but loses its spelling
// ("007" becomes 7). Where the spelling may matter, the shards get a second index, in which every
// label is a class name.
#include "sources/shards/tar/tar_index.h"

#include <algorithm>
#include <sstream>
#include <unordered_map>

#include "core/messages/warnings.h"
#include "core/spelling/lower.h"
#include "core/text.h"
#include "sources/labels.h"
#include "sources/shards/tar/tar.h"
#include "sources/shards/tar/tar_samples.h"

namespace pinfeed::detail {
namespace {

using LabelKind = ShardSummary::LabelKind;
using LabelType = WebDatasetOptions::LabelType;

std::vector<std::string> image_extensions(const WebDatasetOptions& options) {
  std::vector<std::string> extensions;
  std::istringstream given(options.image);
  for (std::string one; std::getline(given, one, ';');) extensions.push_back(as_extension(one));
  return extensions;
}

ShardFormat tar_format(const WebDatasetOptions& options, bool numbers_are_names) {
  TarChoices choices;
  choices.images = image_extensions(options);
  choices.label = as_extension(options.label);
  choices.label_is_class = choices.label == "cls" || !options.classes.empty() ||
                           numbers_are_names || options.label_type == LabelType::ids;
  choices.numbers_are_names = numbers_are_names;
  std::string key = numbers_are_names        ? "tar of names "
                    : choices.label_is_class ? "tar of classes "
                                             : "tar ";
  choices.mask = as_extension(options.mask);
  if (!choices.mask.empty()) put_text(key.insert(0, "masked "), choices.mask);
  put_text(key, options.image);
  put_text(key, choices.label);
  return {key, choices.label, is_tar_header, [choices](ShardWindow& window, ShardTable& table) {
            scan_tar_samples(window, choices, table);
          }};
}

std::optional<std::int64_t> as_id(std::string_view name) {
  const std::optional<Value> id = member_number(name, ColumnKind::integer);
  return id ? std::optional(std::get<std::int64_t>(*id)) : std::nullopt;
}

bool has_a_number(const std::vector<std::string>& names) {
  return std::ranges::any_of(names, [](const std::string& name) {
    return member_number(name, ColumnKind::real).has_value();
  });
}

/// Where the other labels are names, the usual index gives no class to a label such as "1.5".
bool has_a_sample_without_class(const ShardIndex& index) {
  return std::ranges::any_of(index.parts, [](const ShardIndex::Part& part) {
    for (std::size_t i = 0; i < part.labels.size() / 8; ++i) {
      if (static_cast<std::int64_t>(word_at(part.labels, i)) == kNoLabel) return true;
    }
    return false;
  });
}

/// Whether two of the first samples have one id in members of different sizes, as "007" and "07"
/// do.
bool spells_an_id_twice(const ShardIndex& index, std::string_view label) {
  constexpr std::size_t kMostSamples = 20'000;
  std::unordered_map<std::uint64_t, std::uint64_t> sizes;
  for (std::size_t i = 0; i < std::min(index.rows.size(), kMostSamples); ++i) {
    const Rows::Row row = index.rows[i];
    const ShardIndex::Part& part = index.parts[row.part];
    for (const TarSample::Member& member : TarSample(row.bytes).members) {
      if (!member.column || part.columns.at(*member.column) != label) continue;
      const auto [known, is_new] = sizes.try_emplace(word_at(part.labels, row.place), member.size);
      if (known->second != member.size) return true;
    }
  }
  return false;
}

void warn_of_shared_ids(const std::vector<std::string>& spelled, std::string_view where) {
  std::unordered_map<std::int64_t, std::string_view> spellings;
  for (const std::string& name : spelled) {
    const std::optional<std::int64_t> id = as_id(name);
    if (!id) continue;
    const auto [first, is_new] = spellings.try_emplace(*id, name);
    if (!is_new) return warn_of_one_id(first->second, name, where);
  }
}

/// Whether numeric labels are class names, when some of the user's `classes` are numerals too. They
/// are if each is among the classes and they cannot all be ids. Otherwise they are ids, with a
/// warning if that is in doubt.
bool are_names(const std::vector<std::string>& spelled, const Labels& given,
               std::string_view where) {
  bool all_names = true;
  bool all_ids = true;
  std::string two_ways;
  for (const std::string& name : spelled) {
    const std::optional<std::int64_t> named = given.find(name);
    const std::optional<std::int64_t> id = as_id(name);
    const bool is_id = id && *id >= kNoClass && *id < std::ssize(given.classes());
    all_names = all_names && named;
    all_ids = all_ids && is_id;
    if (named && is_id && named != id) two_ways = name;
  }
  if (all_names && !all_ids) return true;
  if (!two_ways.empty() && (all_names || !all_ids)) {
    warn(
        text(where, ": the label '", two_ways, "' is read as a class id, but is also the name of ",
             "another class; pass label_type='class' if the labels are names, or label_type='id'"));
  }
  return false;
}

}  // namespace

std::string as_extension(std::string_view given) {
  return lower(given.substr(given.starts_with('.') ? 1 : 0));
}

void check_tar_options(const WebDatasetOptions& options) {
  const std::string label = as_extension(options.label);
  for (const std::string_view packed : {"npy", "npz", "pth", "pyd", "pkl", "pickle", "ten", "mp"}) {
    if (last_extension(label) != packed) continue;
    throw std::invalid_argument(text("label is '", options.label, "', a binary format; a label ",
                                     "must be a number or text. FromSequence can unpack others"));
  }
  if (const std::string mask = as_extension(options.mask); !mask.empty()) {
    const bool is_image = std::ranges::count(image_extensions(options), mask) != 0;
    if (is_image || mask == label) {
      throw std::invalid_argument(text("mask is '", printable(options.mask), "', and so is ",
                                       is_image ? "image" : "label", "; they must differ"));
    }
  }
  if (options.label_from == WebDatasetOptions::LabelFrom::shard &&
      (options.label_type != LabelType::automatic || (!label.empty() && label != "cls"))) {
    throw std::invalid_argument("label_from is 'shard', which goes with no label or label_type");
  }
  if (label.empty() && options.label_type != LabelType::automatic) {
    throw std::invalid_argument("label_type needs a label");
  }
}

ShardIndex index_tars(Shards& shards, const WebDatasetOptions& options, NewEntries& made) {
  const auto by_names = [&] { return index_shards(shards, tar_format(options, true), made); };
  if (options.label_type == LabelType::classes) return by_names();

  ShardIndex usual = index_shards(shards, tar_format(options, false), made);
  const LabelKind kind = usual.summary.labels;
  const std::string& where = shards.files.front().name();
  if (kind == LabelKind::none) return usual;
  if (options.label_type == LabelType::ids) {
    if (kind == LabelKind::ids) return usual;
    throw std::invalid_argument(
        text("label_type is 'id', but the labels of ", printable(where), " are not integers"));
  }
  if (kind == LabelKind::names) {
    if (options.classes.empty()) warn_of_odd_names(usual.summary.class_names, where);
    const bool lost = has_a_number(usual.summary.class_names) || has_a_sample_without_class(usual);
    if (!lost) return usual;
    ShardIndex named = by_names();
    named.names_in_digest = usual.summary.class_names;
    return named;
  }
  if (has_a_number(options.classes)) {
    ShardIndex named = by_names();
    const Labels given({}, options.classes, where);
    if (named.summary.labels == LabelKind::names &&
        are_names(named.summary.class_names, given, where)) {
      return named;
    }
  } else if (kind == LabelKind::ids && spells_an_id_twice(usual, as_extension(options.label))) {
    warn_of_shared_ids(by_names().summary.class_names, where);
  }
  return usual;
}

}  // namespace pinfeed::detail
