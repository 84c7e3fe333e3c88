#include <stdexcept>
#include <utility>

#include "core/text.h"
#include "pinfeed/sources/shards.h"
#include "sources/shards/shard_source.h"
#include "sources/shards/tar/tar.h"
#include "sources/shards/tar/tar_index.h"
#include "sources/shards/tar/tar_samples.h"
#include "storage/local/read_file.h"

namespace pinfeed {
namespace detail {
namespace {

bool is_named_like_a_tar(std::string_view name) {
  return name.ends_with(".tar") || name.ends_with(".tar.gz") || name.ends_with(".tgz");
}

class WebDataset : public ShardSource {
 public:
  WebDataset(const std::vector<std::string>& shards, const WebDatasetOptions& options,
             NewEntries& made)
      : ShardSource(
            {shards, is_named_like_a_tar, options.storage, options.index},
            [&](Shards& files) { return index_tars(files, options, made); },
            {image_phrase(options), as_extension(options.label),
             as_extension(options.label) == "cls", 0, options.classes, as_extension(options.mask),
             options.label_from == WebDatasetOptions::LabelFrom::shard}),
        image_(image_phrase(options)),
        mask_(as_extension(options.mask)) {}

  TargetSpec target_spec() const override {
    if (mask_.empty()) return {};
    return {.companions = {{"mask"}}};
  }

  std::string name(std::size_t sample) const override {
    const Rows::Row row = index().rows[sample];
    return std::string(shard(row).name()).append("/").append(IndexCursor(row.bytes).text());
  }

  void locate(std::size_t sample, Wanted& wanted) const override {
    const Rows::Row row = index().rows[sample];
    for (const Run& run : runs_of(needed_members(row).members))
      shard(row).want(run.offset, run.size, wanted);
  }

  void read(std::size_t sample_index, Sample& sample) const override {
    const Rows::Row row = index().rows[sample_index];
    const TarSample stored = needed_members(row);
    const auto is_mask = [&](const Member& member) { return is_the_mask(row, member); };
    const auto image =
        std::ranges::find_if(stored.members, [](const Member& member) { return !member.column; });
    if (image == stored.members.end()) refuse_lack_of(image_);
    if (!mask_.empty() && std::ranges::none_of(stored.members, is_mask)) {
      refuse_lack_of(text("mask '", mask_, "'"));
    }

    const std::vector<const std::uint8_t*> starts = fetch(row, stored.members, sample);
    const auto header_of = [&](std::size_t i) {
      return std::string_view(reinterpret_cast<const char*>(starts[i]) - kTarBlock, kTarBlock);
    };
    const std::string_view image_header = header_of(image - stored.members.begin());
    if (tar_header_hash(image_header) != stored.image_header_hash) refuse_changed_shard(row);
    ShardTable::Label label;
    for (std::size_t i = 0; i < starts.size(); ++i) {
      const Member& member = stored.members[i];
      if (!member.column) {
        sample.bytes = {starts[i], member.size};
        continue;
      }
      const std::string_view column = column_name(row, member);
      if (!is_header_of(header_of(i), member.size, column, image_header)) refuse_changed_shard(row);
      if (is_mask(member)) {
        sample.companions.resize(1);
        // A copy, because the memory of the read may be a slot's, lent for the image alone.
        std::copy_n(starts[i], member.size, sample.companions[0].allocate(member.size).data());
        continue;
      }
      const std::string_view content(reinterpret_cast<const char*>(starts[i]), member.size);
      set_column(column, content, sample);
      if (column == label_column()) label = as_label(without_blanks(content));
    }
    set_label(row, label, sample);
  }

 private:
  using Member = TarSample::Member;

  /// Some neighbouring members and their headers, which are read in one call.
  struct Run {
    std::uint64_t offset;
    std::uint64_t size;
  };

  /// Groups members into runs. There is only one run, unless something large lies between members.
  static std::vector<Run> runs_of(const std::vector<Member>& members) {
    constexpr std::size_t kWidestGap = 16 << 10;
    std::vector<Run> runs;
    for (const Member& member : members) {
      if (runs.empty() || member.offset - (runs.back().offset + runs.back().size) > kWidestGap) {
        runs.push_back({member.offset - kTarBlock, 0});
      }
      runs.back().size = member.offset + member.size - runs.back().offset;
    }
    return runs;
  }

  bool is_the_mask(const Rows::Row& row, const Member& member) const {
    return !mask_.empty() && member.column && column_name(row, member) == mask_;
  }

  /// A sample's row, without the members whose columns are not offered.
  TarSample needed_members(const Rows::Row& row) const {
    TarSample stored(row.bytes);
    std::erase_if(stored.members, [&](const Member& member) {
      return member.column && !is_the_mask(row, member) &&
             kind_of(column_name(row, member)) == ColumnKind::opaque;
    });
    return stored;
  }

  [[noreturn]] static void refuse_lack_of(std::string_view member) {
    throw SampleError(text("it has no ", member, " (a sample's members must be files, not links, ",
                           "and lie together, as with tar --sort=name)"));
  }

  static std::string image_phrase(const WebDatasetOptions& options) {
    return options.image.empty() ? "image" : text("image '", options.image, "'");
  }

  ShardTable::Label as_label(std::string_view content) const {
    if (content.empty()) return {};
    const bool has_ids = index().summary.labels == ShardSummary::LabelKind::ids;
    const auto id = has_ids ? member_number(content, ColumnKind::integer) : std::nullopt;
    return id ? ShardTable::Label(std::get<std::int64_t>(*id)) : std::string(content);
  }

  std::string_view column_name(const Rows::Row& row, const Member& member) const {
    const auto& names = index().parts[row.part].columns;
    require_in_index(*member.column < names.size());
    return names[*member.column];
  }

  /// Reads the members and their headers. Returns where each one's data is.
  std::vector<const std::uint8_t*> fetch(const Rows::Row& row, const std::vector<Member>& members,
                                         Sample& sample) const {
    const std::vector<Run> runs = runs_of(members);
    std::size_t total = 0;
    for (const Run& run : runs) total += run.size;
    check_sample_size("the sample", total);

    std::vector<const std::uint8_t*> starts;
    std::uint8_t* room = sample.allocate(total).data();
    auto member = members.begin();
    for (const Run& run : runs) {
      read_exactly(row, run.offset, {room, run.size});
      for (; member != members.end() && member->offset <= run.offset + run.size; ++member) {
        starts.push_back(room + (member->offset - run.offset));
      }
      room += run.size;
    }
    return starts;
  }

  void set_column(std::string_view column, std::string_view content, Sample& sample) const {
    const ColumnKind kind = kind_of(column);
    auto value = kind == ColumnKind::text ? std::string(content) : member_number(content, kind);
    if (value) sample.columns[std::string(column)] = std::move(*value);
  }

  std::string image_;
  std::string mask_;  // its extension; empty for none
};

}  // namespace
}  // namespace detail

std::shared_ptr<Source> web_dataset(const std::vector<std::string>& shards,
                                    const WebDatasetOptions& options) {
  detail::check_tar_options(options);
  WebDatasetOptions chosen = options;
  if (options.label_from == WebDatasetOptions::LabelFrom::shard) chosen.label.clear();
  return detail::open_shards<detail::WebDataset>(shards, chosen);
}

}  // namespace pinfeed
