#include "sources/shards/table.h"

namespace pinfeed::detail {
namespace {

ShardSummary::LabelKind find_label_kind(const std::vector<ShardTable>& tables, ColumnKind kind) {
  using LabelKind = ShardSummary::LabelKind;
  if (kind == ColumnKind::real || kind == ColumnKind::vector) return LabelKind::values;
  std::size_t present = 0;
  std::size_t named = 0;
  std::size_t classed = 0;
  for (const ShardTable& table : tables) {
    present += table.with_label;
    named += std::count(table.is_named.begin(), table.is_named.end(), true);
    classed += table.labels.size() - std::ranges::count(table.labels, kNoLabel);
  }
  // The majority decides, so that one broken label is one bad sample and changes no other.
  if (2 * classed < present) return LabelKind::values;
  return 2 * named > classed ? LabelKind::names : LabelKind::ids;
}

/// Numbers the class names across all shards, and rewrites the tables' labels as those numbers.
/// Returns the names in that order.
std::vector<std::string> number_class_names(std::vector<ShardTable>& tables) {
  std::vector<std::string> names;
  std::map<std::string, std::int64_t> numbers;
  const auto number = [&](const std::string& name) {
    const auto [found, is_new] = numbers.try_emplace(name, names.size());
    if (is_new) names.push_back(name);
    return found->second;
  };
  for (ShardTable& table : tables) {
    std::vector<std::int64_t> renumbered(table.names.size());
    for (const auto& [name, local] : table.names) renumbered[local] = number(name);
    for (std::size_t i = 0; i < table.labels.size(); ++i) {
      std::int64_t& label = table.labels[i];
      if (label == kNoLabel) continue;
      label = table.is_named[i] ? renumbered[label] : number(std::to_string(label));
    }
  }
  return names;
}

}  // namespace

std::optional<std::size_t> ShardTable::note_column(std::string_view name, ColumnKind kind,
                                                   bool is_label, bool is_mask) {
  constexpr std::size_t kMostColumns = 256;
  auto found = columns.find(name);
  if (found == columns.end()) {
    if (columns.size() >= kMostColumns && !is_label && !is_mask) return {};
    found = columns.emplace(name, Column{columns.size(), kind}).first;
  }
  found->second.kind = std::max(found->second.kind, kind);
  if (is_label) ++with_label;
  return found->second.id;
}

void ShardTable::end_sample(const Label& label, std::optional<std::uint64_t> image_bytes) {
  rows.end_row();
  if (image_bytes) ++with_image;
  total_image_bytes += image_bytes.value_or(0);
  const auto* name = std::get_if<std::string>(&label);
  is_named.push_back(name != nullptr);
  if (name != nullptr) {
    labels.push_back(names.try_emplace(*name, names.size()).first->second);
  } else {
    labels.push_back(label.index() == 0 ? kNoLabel : std::get<std::int64_t>(label));
  }
}

void ShardTable::add_to_digest(const Label& label) {
  if (const auto* name = std::get_if<std::string>(&label)) {
    digest.add(*name);
  } else {
    digest.add(label.index() == 0 ? kNoLabel : std::get<std::int64_t>(label));
  }
}

ShardSummary::ShardSummary(std::vector<ShardTable>& tables, std::string_view label) {
  Digest all;
  for (const ShardTable& table : tables) {
    all.add(table.digest.value());
    with_image += table.with_image;
    total_image_bytes += table.total_image_bytes;
    for (const auto& [name, column] : table.columns) {
      columns[name] = std::max(columns[name], column.kind);
    }
  }
  digest = all.value();
  if (const auto found = columns.find(label); !label.empty() && found != columns.end()) {
    labels = find_label_kind(tables, found->second);
    if (labels == LabelKind::ids) found->second = ColumnKind::integer;
  }
  if (labels == LabelKind::names) class_names = number_class_names(tables);
  for (ShardTable& table : tables) {
    for (std::size_t i = 0; labels == LabelKind::ids && i < table.labels.size(); ++i) {
      if (table.is_named[i]) table.labels[i] = kNoLabel;
    }
  }
}

ShardSummary::ShardSummary(std::string_view encoded) {
  IndexCursor in(encoded);
  labels = static_cast<LabelKind>(in.number() % 4);
  digest = in.number();
  with_image = in.number();
  total_image_bytes = in.number();
  for (std::uint64_t left = in.number(); left > 0; --left) {
    const std::string name(in.text());
    columns[name] = static_cast<ColumnKind>(in.number() % 5);
  }
  while (in.more()) class_names.emplace_back(in.text());
}

std::string ShardSummary::encode() const {
  std::string out;
  put_number(out, static_cast<std::uint64_t>(labels));
  put_number(out, digest);
  put_number(out, with_image);
  put_number(out, total_image_bytes);
  put_number(out, columns.size());
  for (const auto& [name, kind] : columns) {
    put_text(out, name);
    put_number(out, static_cast<std::uint64_t>(kind));
  }
  for (const std::string& name : class_names) put_text(out, name);
  return out;
}

}  // namespace pinfeed::detail
