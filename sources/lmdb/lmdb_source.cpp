// liblmdb is used only to make the index. Samples are then read from their places in the file, as a
// shard's are, so that no thread needs a transaction and a file that shrinks raises no signal.
#include <cstring>

#include "core/text.h"
#include "pinfeed/sources/lmdb.h"
#include "sources/lmdb/datum.h"
#include "sources/lmdb/entries.h"
#include "sources/lmdb/pages.h"
#include "sources/shards/shard_source.h"
#include "storage/local/read_file.h"
#include "storage/local/stamp.h"

namespace pinfeed {
namespace detail {
namespace {

ShardFormat lmdb_format(bool label_is_class) {
  const auto scan_file = [=](const ShardFile& file, ShardWindow& window, ShardTable& table) {
    scan_lmdb_entries(file.original().facts.identity, window, label_is_class, table);
  };
  const auto is_never_unpacked = [](std::string_view) { return true; };
  return {label_is_class ? "lmdb of classes" : "lmdb", "label", is_never_unpacked, {}, scan_file};
}

class Lmdb : public ShardSource {
 public:
  Lmdb(const std::vector<std::string>& file, const LmdbOptions& options, NewEntries& made)
      : ShardSource({file, nullptr, {}, ""},
                    [&](Shards& shards) {
                      return index_shards(shards, lmdb_format(!options.classes.empty()), made);
                    },
                    {"image", "label", true, 0, options.classes}),
        file_(shard(index().rows[0]).original()),
        headers_(headers_at_opening()) {
    if (Stamp(file_.facts.identity).value != file_.facts.version) refuse_as_written_to();
  }

  std::string name(std::size_t sample) const override {
    return file_.facts.name + "#" + shown_key(LmdbRow::decode(index().rows[sample].bytes).key);
  }

  void locate(std::size_t sample, Wanted& wanted) const override {
    const Rows::Row row = index().rows[sample];
    const ByteRange value = LmdbRow::decode(row.bytes).value;
    if (value.size != 0) shard(row).want(value.offset, value.size, wanted);
  }

  void read(std::size_t sample_index, Sample& sample) const override {
    const Rows::Row row = index().rows[sample_index];
    const LmdbRow entry = LmdbRow::decode(row.bytes);
    check_sample_size("the value", entry.value.size);
    thread_local std::vector<std::uint8_t> planes;
    const bool is_planar = entry.form == LmdbRow::Form::planar_datum;
    if (is_planar && planes.size() < entry.value.size) planes.resize(entry.value.size);
    const std::span<std::uint8_t> value =
        is_planar ? std::span(planes).first(entry.value.size) : sample.allocate(entry.value.size);
    read_exactly(row, entry.value.offset, value);
    require_no_commit();

    ShardTable::Label label;
    if (entry.form == LmdbRow::Form::labelled_image) {
      label = std::string(entry.text);
      sample.columns["label"] = std::string(entry.text);
    } else if (entry.form != LmdbRow::Form::image) {
      const Datum datum = readable_datum(value);
      if (is_planar != (datum.is_raw() && datum.channels != 1)) refuse_changed_shard(row);
      label = std::int64_t{datum.label.value_or(0)};
      const std::span<const std::uint8_t> data = value.subspan(datum.data.offset, datum.data.size);
      if (datum.is_raw()) sample.raw = RawImage{{datum.height, datum.width}, datum.channels};
      sample.bytes = data;
      if (is_planar) interleave_bgr_planes(data, datum.channels, sample.allocate(data.size()));
    }
    set_label(row, label, sample);
  }

 private:
  /// Keys may be binary, as integers are.
  static std::string shown_key(std::string_view key) {
    const bool is_text = std::ranges::none_of(key, [](unsigned char each) { return each < ' '; });
    return is_text ? std::string(key) : percent_encoded(key);
  }

  static Datum readable_datum(std::span<const std::uint8_t> value) {
    ShardWindow window({reinterpret_cast<const char*>(value.data()), value.size()});
    const std::optional<Datum> datum = Datum::parse(window, {0, value.size()});
    if (!datum) throw SampleError("its value is not a Datum, as the others are");
    if (const std::string fault = datum->fault(); !fault.empty()) throw SampleError(fault);
    return *datum;
  }

  std::string headers_at_opening() const {
    ShardWindow window(file_.facts.size, file_.stream());
    try {
      return lmdb_headers(window);
    } catch (const ShardDamage&) {  // they were sound when the index was made
      refuse_as_written_to();
    }
  }

  /// A writer reuses pages, so after its commits a value's old place may hold another image, and
  /// nothing in the value shows that. The headers do, so they are read after every value.
  void require_no_commit() const {
    thread_local std::vector<std::uint8_t> now;
    now.resize(headers_.size());
    if (file_.read(0, now) != now.size() ||
        std::memcmp(now.data(), headers_.data(), now.size()) != 0) {
      refuse_as_written_to();
    }
  }

  [[noreturn]] void refuse_as_written_to() const {
    throw SourceError(text(file_.facts.name, ": the database was written to after it was opened; ",
                           "open it again once the writer has finished"));
  }

  const StoredFile& file_;
  std::string headers_;
};

}  // namespace
}  // namespace detail

std::shared_ptr<Source> lmdb(const std::filesystem::path& path, const LmdbOptions& options) {
  using detail::text;
  if (detail::is_url(path.string())) {
    throw SourceError(
        text(detail::shown_path(path.string()), ": liblmdb reads only local files; ",
             "download the database, or store the images as shards, which may be URLs"));
  }
  if (path.empty()) throw SourceError("the database's path is empty");
  std::error_code failure;
  const std::filesystem::path file = is_directory(path, failure) ? path / "data.mdb" : path;
  if (!is_regular_file(file, failure)) {
    throw SourceError(text(file.string(), ": ", failure ? failure.message() : "it is not a file",
                           "; an LMDB database is a file, or a folder that has data.mdb"));
  }
  return detail::open_shards<detail::Lmdb>({file.string()}, options);
}

}  // namespace pinfeed
