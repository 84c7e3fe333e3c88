// What indexing learns: from one shard, and from all of them.
#pragma once

#include <limits>
#include <map>
#include <optional>
#include <variant>
#include <vector>

#include "core/hashing/digest.h"
#include "sources/index/rows.h"

namespace pinfeed::detail {

/// The kinds of value, from narrow to wide. A column has the widest that any of its values needs.
/// An opaque column is not offered to the user.
enum class ColumnKind { integer, real, vector, text, opaque };

/// Every read brings all the columns, so they must be small beside an image.
constexpr std::size_t kLargestColumnBytes = 16 << 10;
constexpr std::int64_t kNoLabel = std::numeric_limits<std::int64_t>::min();

struct ShardTable {
  /// No class, a class id, or a class name.
  using Label = std::variant<std::monostate, std::int64_t, std::string>;
  struct Column {
    std::size_t id;
    ColumnKind kind;
  };

  /// Records that a sample has this column, and returns the column's id in this shard. The number
  /// of columns is limited, since some shards make up names for each sample. Past the limit only
  /// the label and the mask get an id.
  std::optional<std::size_t> note_column(std::string_view name, ColumnKind kind, bool is_label,
                                         bool is_mask = false);
  /// Ends a sample, whose row has been appended to rows.bytes.
  void end_sample(const Label& label, std::optional<std::uint64_t> image_bytes);
  /// Adds a sample's label to `digest`. Call it once for each sample.
  void add_to_digest(const Label& label);

  RowWriter rows;
  Digest digest;
  bool packed = false;
  std::map<std::string, Column, std::less<>> columns;
  std::size_t with_label = 0;
  std::size_t with_image = 0;
  std::uint64_t total_image_bytes = 0;
  /// For each sample: kNoLabel, its class id, or, if `is_named`, the number of its name.
  std::vector<std::int64_t> labels;
  std::vector<bool> is_named;
  std::map<std::string, std::int64_t> names;
  /// What to tell the user once all the shards are indexed, or "".
  std::string warning;
};

struct ShardSummary {
  enum class LabelKind { none, ids, names, values };

  /// Sums up the tables, and rewrites their labels as class ids or as places in `class_names`.
  ShardSummary(std::vector<ShardTable>& tables, std::string_view label);
  explicit ShardSummary(std::string_view encoded);
  std::string encode() const;

  LabelKind labels = LabelKind::none;
  std::uint64_t digest = 0;
  std::uint64_t with_image = 0;
  std::uint64_t total_image_bytes = 0;
  std::map<std::string, ColumnKind, std::less<>> columns;
  std::vector<std::string> class_names;
};

}  // namespace pinfeed::detail
