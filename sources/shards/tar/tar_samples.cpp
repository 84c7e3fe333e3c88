#include "sources/shards/tar/tar_samples.h"

#include <cmath>
#include <set>
#include <utility>

#include "core/spelling/number.h"
#include "core/text.h"
#include "sources/image_extensions.h"
#include "sources/shards/tar/tar.h"

namespace pinfeed::detail {
namespace {

/// Where a member's key ends, unless it belongs to no sample: it has no extension, or it is hidden
/// (macOS adds "._x.jpg"), or it is metadata ("__meta__", "__MACOSX/").
std::optional<std::size_t> end_of_key(std::string_view name) {
  const std::size_t base = name.rfind('/') + 1;
  const std::size_t dot = name.find('.', base);
  const std::string_view top = name.substr(0, name.find('/'));
  const bool is_meta = top.size() >= 4 && top.starts_with("__") && top.ends_with("__");
  if (dot == name.npos || dot == base || is_meta || top == "__MACOSX") return {};
  return dot;
}

class TarGrouper {
 public:
  TarGrouper(ShardWindow& window, const TarChoices& choices, ShardTable& table)
      : window_(window), choices_(choices), table_(table) {}

  void add(const TarMember& member) {
    const auto dot = end_of_key(member.name);
    if (!dot) return;
    if (const auto key = std::string_view(member.name).substr(0, *dot); key != key_) {
      finish();
      key_ = key;
    }
    const std::string extension = lower(member.name.substr(*dot + 1));
    if (!extensions_.insert(extension).second) {
      throw ShardDamage(text("it has the member ", member.name, " twice in one sample"));
    }
    if (member.is_link) return;  // its sample still counts, and is reported if it needs it

    if (!extension.empty() && extension == choices_.mask) {
      const auto column =
          table_.note_column(extension, ColumnKind::opaque, /*is_label=*/false, /*is_mask=*/true);
      return sample_.members.push_back({column, member.offset, member.size});
    }
    const auto rank = image_rank(extension);
    if (rank && (!image_ || *rank < best_rank_)) {
      image_ = {std::nullopt, member.offset, member.size};
      sample_.image_header_hash = member.header_hash;
      best_rank_ = *rank;
      rival_.clear();
    } else if (rank && *rank == best_rank_) {
      rival_ = member.name;
    }
    const bool is_label = !extension.empty() && extension == choices_.label;
    const ColumnKind kind = rank ? ColumnKind::opaque : inspect(member, extension, is_label);
    const auto column = table_.note_column(extension, kind, is_label);
    if (column && kind != ColumnKind::opaque) {
      sample_.members.push_back({column, member.offset, member.size});
    }
  }

  void finish() {
    if (key_.empty()) return;
    if (!rival_.empty()) {  // "cat.1.jpg" and "cat.2.jpg" would otherwise silently be one image
      throw ShardDamage(text(rival_, " is a second image of the sample '", key_,
                             "', because a key ends at the first dot; choose one with image=, ",
                             "or rename the files if each is a sample"));
    }
    if (image_) sample_.members.push_back(*image_);
    std::ranges::sort(sample_.members, {}, &TarSample::Member::offset);
    sample_.key = key_;
    sample_.encode(table_.rows.bytes);
    table_.digest.add(key_);
    table_.add_to_digest(label_);
    table_.end_sample(choices_.numbers_are_names ? spelled_ : label_,
                      image_ ? std::optional(image_->size) : std::nullopt);
    sample_.members.clear();
    extensions_.clear();
    image_.reset();
    label_ = spelled_ = {};
  }

 private:
  /// A member's rank as the sample's image, lowest first; nothing if it is no image. Without
  /// image=, "jpg" goes before "png", and both before "mask.jpg".
  std::optional<std::size_t> image_rank(const std::string& extension) const {
    if (choices_.images.empty()) {
      const auto rank = image_extension_rank(last_extension(extension));
      return rank && extension.find('.') != extension.npos ? *rank + 100 : rank;
    }
    const auto found = std::ranges::find(choices_.images, extension);
    if (found == choices_.images.end()) return {};
    return found - choices_.images.begin();
  }

  /// Tells a member's kind, and keeps its class if it is the label.
  ColumnKind inspect(const TarMember& member, std::string_view extension, bool is_label) {
    constexpr std::size_t kLongestClass = 256;
    const std::string_view last = last_extension(extension);
    if (image_extension_rank(last)) return ColumnKind::opaque;
    const bool is_class = is_label && choices_.label_is_class;
    if (!is_class && (last == "txt" || last == "text" || last == "json")) return ColumnKind::text;
    if (member.size > kLargestColumnBytes && !is_label) return ColumnKind::opaque;
    if (member.size > kLongestClass) return ColumnKind::text;

    const std::string_view content = without_blanks(window_.view(member.offset, member.size));
    const bool is_name = is_label && choices_.numbers_are_names && !content.empty();
    if (is_name) spelled_ = std::string(content);
    if (const auto integer = member_number(content, ColumnKind::integer)) {
      if (is_label) label_ = std::get<std::int64_t>(*integer);
      return is_name ? ColumnKind::text : ColumnKind::integer;
    }
    if (member_number(content, ColumnKind::real))
      return is_name ? ColumnKind::text : ColumnKind::real;
    if (content.empty()) return ColumnKind::integer;  // which leaves the column's kind as it is
    if (is_class) label_ = std::string(content);
    return ColumnKind::text;
  }

  ShardWindow& window_;
  const TarChoices& choices_;
  ShardTable& table_;

  // The sample so far.
  std::string key_;
  std::set<std::string> extensions_;
  TarSample sample_;
  std::optional<TarSample::Member> image_;
  std::size_t best_rank_ = 0;
  std::string rival_;  // another member with the same rank as the image
  ShardTable::Label label_;
  ShardTable::Label spelled_;  // the label as a name, even if it is a number
};

}  // namespace

// A row is the key, the hash of the image's header, and three numbers for each member: its column
// plus one (0 for the image), its distance in blocks from the member before, and its size.
void TarSample::encode(std::string& row) const {
  put_text(row, key);
  put_number(row, image_header_hash);
  std::uint64_t before = 0;
  for (const Member& member : members) {
    put_number(row, member.column ? *member.column + 1 : 0);
    put_number(row, (member.offset - std::exchange(before, member.offset)) / kTarBlock);
    put_number(row, member.size);
  }
}

TarSample::TarSample(std::string_view row) {
  IndexCursor in(row);
  key = in.text();
  image_header_hash = static_cast<std::uint32_t>(in.number());
  members.reserve(4);
  for (std::uint64_t offset = 0, end = 0; in.more();) {
    const std::uint64_t column = in.number();
    offset += in.number() * kTarBlock;
    const std::uint64_t size = in.number();
    require_in_index((offset | size) >> 62 == 0 && offset >= end + kTarBlock);
    members.push_back({column == 0 ? std::nullopt : std::optional(column - 1), offset, size});
    end = offset + size;
  }
}

void scan_tar_samples(ShardWindow& window, const TarChoices& choices, ShardTable& table) {
  TarGrouper grouper(window, choices, table);
  for (TarReader reader(window); const auto member = reader.next();) grouper.add(*member);
  grouper.finish();
}

std::string_view without_blanks(std::string_view content) {
  constexpr std::string_view kBlanks = " \t\r\n";
  content.remove_prefix(std::min(content.find_first_not_of(kBlanks), content.size()));
  return content.substr(0, content.find_last_not_of(kBlanks) + 1);
}

std::optional<Value> member_number(std::string_view content, ColumnKind kind) {
  content = without_blanks(content);
  if (kind == ColumnKind::integer) return spelled_number<std::int64_t>(content);
  const std::optional<double> real = spelled_number(content);
  if (!real || !std::isfinite(*real)) return {};
  return *real;
}

}  // namespace pinfeed::detail
