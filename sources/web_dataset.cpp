#include <stdexcept>
#include <utility>

#include "core/text.h"
#include "pinfeed/sources/shards.h"
#include "sources/lower.h"
#include "sources/read_file.h"
#include "sources/shards/paths.h"
#include "sources/shards/shard_source.h"
#include "sources/shards/tar.h"
#include "sources/shards/tar_samples.h"

namespace pinfeed {
namespace detail {
namespace {

bool is_named_like_a_tar(std::string_view name) {
  return name.ends_with(".tar") || name.ends_with(".tar.gz") || name.ends_with(".tgz");
}

std::string as_extension(std::string_view given) {
  return lower(given.substr(given.starts_with('.') ? 1 : 0));
}

ShardFormat tar_format(const WebDatasetOptions& options) {
  TarChoices choices;
  std::istringstream images(options.image);
  for (std::string one; std::getline(images, one, ';');) {
    choices.images.push_back(as_extension(one));
  }
  choices.label = as_extension(options.label);
  for (const std::string_view packed : {"npy", "npz", "pth", "pyd", "pkl", "pickle", "ten", "mp"}) {
    if (last_extension(choices.label) != packed) continue;
    throw std::invalid_argument(text("label is '", options.label, "', a binary format; a label ",
                                     "must be a number or text. FromSequence can unpack others"));
  }
  choices.label_is_class = choices.label == "cls" || !options.classes.empty();
  std::string key = choices.label_is_class ? "tar of classes " : "tar ";
  put_text(key, options.image);
  put_text(key, choices.label);
  return {key, choices.label, is_tar_header, [choices](ShardWindow& window, ShardTable& table) {
            scan_tar_samples(window, choices, table);
          }};
}

class WebDataset : public ShardSource {
 public:
  WebDataset(const std::vector<std::string>& shards, const WebDatasetOptions& options)
      : ShardSource(
            expand_shards(shards, is_named_like_a_tar), tar_format(options),
            {image_phrase(options), as_extension(options.label) == "cls", 0, options.classes}),
        image_(image_phrase(options)) {}

  std::string name(std::size_t sample) const override {
    const Rows::Row row = index().rows[sample];
    return std::string(shard(row).name()).append("/").append(IndexCursor(row.bytes).text());
  }

  void read(std::size_t sample_index, Sample& sample) const override {
    const Rows::Row row = index().rows[sample_index];
    TarSample stored(row.bytes);
    std::erase_if(stored.members, [&](const Member& member) {
      return member.column && kind_of(column_name(row, member)) == ColumnKind::opaque;
    });
    if (std::ranges::all_of(stored.members,
                            [](const Member& member) { return member.column.has_value(); })) {
      throw SampleError(text("it has no ", image_, " (a sample's members must be files, not ",
                             "links, and lie together, as with tar --sort=name)"));
    }

    const std::vector<const std::uint8_t*> starts = fetch(row, stored.members, sample);
    for (std::size_t i = 0; i < starts.size(); ++i) {
      const Member& member = stored.members[i];
      const auto* data = reinterpret_cast<const char*>(starts[i]);
      if (member.column) {
        set_column(column_name(row, member), {data, member.size}, sample);
      } else if (tar_header_mark({data - kTarBlock, kTarBlock}) == stored.image_mark) {
        sample.bytes = {starts[i], member.size};
      } else {
        throw SampleError("its shard was changed after the dataset was opened");
      }
    }
    set_label(row, sample);
  }

 private:
  using Member = TarSample::Member;

  static std::string image_phrase(const WebDatasetOptions& options) {
    return options.image.empty() ? "image" : text("image '", options.image, "'");
  }

  std::string_view column_name(const Rows::Row& row, const Member& member) const {
    const auto& names = index().parts[row.part].columns;
    require_in_index(*member.column < names.size());
    return names[*member.column];
  }

  /// Reads the members and their headers, in one call unless something large lies between them.
  /// Returns where each one's data is.
  std::vector<const std::uint8_t*> fetch(const Rows::Row& row, const std::vector<Member>& members,
                                         Sample& sample) const {
    constexpr std::size_t kWidestGap = 16 << 10;
    const auto end_of = [&](std::size_t i) { return members[i].offset + members[i].size; };
    const auto joins = [&](std::size_t i) {
      return i > 0 && i < members.size() && members[i].offset - end_of(i - 1) <= kWidestGap;
    };
    const auto lead = [&](std::size_t i) {
      return joins(i) ? members[i].offset - end_of(i - 1) : kTarBlock;
    };
    std::size_t total = 0;
    for (std::size_t i = 0; i < members.size(); ++i) total += lead(i) + members[i].size;
    check_sample_size("the sample", total);

    std::vector<const std::uint8_t*> starts(members.size());
    std::uint8_t* run = sample.allocate(total).data();
    for (std::size_t i = 0, length = 0; i < members.size(); ++i) {
      starts[i] = run + length + lead(i);
      length += lead(i) + members[i].size;
      if (joins(i + 1)) continue;
      read_exactly(row, end_of(i) - length, {run, length});
      run += std::exchange(length, 0);
    }
    return starts;
  }

  void set_column(std::string_view column, std::string_view content, Sample& sample) const {
    const ColumnKind kind = kind_of(column);
    auto value = kind == ColumnKind::text ? std::string(content) : member_number(content, kind);
    if (value) sample.columns[std::string(column)] = std::move(*value);
  }

  std::string image_;
};

}  // namespace
}  // namespace detail

std::shared_ptr<Source> web_dataset(const std::vector<std::string>& shards,
                                    const WebDatasetOptions& options) {
  return std::make_shared<detail::WebDataset>(shards, options);
}

}  // namespace pinfeed
