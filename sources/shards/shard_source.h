#pragma once

#include "pinfeed/source.h"
#include "sources/labels.h"
#include "sources/shards/shard_index.h"
#include "sources/stored_source.h"

namespace pinfeed::detail {

/// The base of the sources whose samples lie in a few large files. A subclass knows its format: how
/// to index a shard, and how to read the sample that a row of the index describes.
class ShardSource : public Source, public StoredSource {
 public:
  std::size_t size() const override { return index_.rows.size(); }
  /// The shard's name, "#" and the sample's place in it.
  std::string name(std::size_t sample) const override;
  std::vector<std::string> columns() const override;
  std::vector<std::string> classes() const override { return labels_.classes(); }
  /// Each sample's class id, which is -1 if it has none.
  std::optional<std::vector<std::int64_t>> labels() const override;
  std::optional<std::size_t> typical_bytes() const override;
  std::uint64_t digest() const override { return digest_; }
  std::uint64_t sample_stamp(std::size_t sample) const override;
  std::string location() const override { return shards_.files.front().original().facts.identity; }
  SampleKey key(std::size_t sample) const override;
  bool needs_fetching_ahead() const override;

  /// Writes the index to a file, for `index=`.
  void publish(const std::filesystem::path& path) const {
    PublishedIndex::write(path, shards_.files, shards_.used);
  }

 protected:
  struct Options {
    std::string image;  ///< for messages
    std::string label;  ///< its column; empty for none
    /// Whether shards that lack the label altogether are unlabelled, and not an error.
    bool label_is_optional = false;
    std::int64_t label_offset = 0;
    std::vector<std::string> classes;
    std::string mask{};  ///< its column; empty for none
    /// Whether each shard's stem names the class of its samples. `label` is empty then.
    bool label_from_shard = false;
  };

  using Indexer = std::function<ShardIndex(Shards&)>;

  ShardSource(const Shards::Spec& spec, const Indexer& index, const Options& options);

  const ShardIndex& index() const { return index_; }
  const ShardFile& shard(const Rows::Row& row) const { return shards_.files[row.part]; }
  /// The column's kind, which is opaque if the source does not offer the column.
  ColumnKind kind_of(std::string_view column) const;
  /// Fills all of `into`, or throws.
  void read_exactly(const Rows::Row& row, std::uint64_t offset, std::span<std::uint8_t> into) const;
  /// Sets the column "label"; call it after the other columns are set. `stated` is the label as it
  /// was just read from the shard. Throws SampleError if the sample has no label, or not the one
  /// that the index has.
  void set_label(const Rows::Row& row, const ShardTable::Label& stated, Sample& sample) const;
  const std::string& label_column() const { return label_; }
  [[noreturn]] void refuse_changed_shard(const Rows::Row& row) const;

 private:
  bool has_classes() const;
  std::int64_t class_of(std::size_t part, std::size_t place) const;
  void check_contents(const Options& options) const;

  Shards shards_;
  ShardIndex index_;
  std::string label_;
  std::int64_t label_offset_;
  /// Under label_from_shard, each shard's class, as a place in labels_.ids(). Otherwise empty.
  std::vector<std::size_t> shard_classes_;
  Labels labels_;
  std::uint64_t digest_ = 0;
  Digest reading_;  // a hash of the options and the columns' kinds, which decide what a row gives
};

/// Makes a `Kind` of ShardSource. If that refuses the shards, what it put in the cache is removed.
template <class Kind, class Options>
std::shared_ptr<Source> open_shards(const std::vector<std::string>& patterns,
                                    const Options& options) {
  NewEntries made;
  try {
    return std::make_shared<Kind>(patterns, options, made);
  } catch (const SourceError&) {
    made.remove_all();
    throw;
  } catch (const std::invalid_argument&) {
    made.remove_all();
    throw;
  }
}

}  // namespace pinfeed::detail
