// The sections: the file's stamp; a summary; the rows' ends and bytes; then blocks of packed
// shapes, in the file's order. An image's row is its file's name, its id, its height and width, and
// for each object its label, its block and its offset in that.
#include "sources/annotations/coco_index.h"

#include <algorithm>
#include <deque>
#include <map>
#include <thread>
#include <unordered_map>

#include "core/files/file.h"
#include "core/hashing/digest.h"
#include "core/messages/progress.h"
#include "core/text.h"
#include "sources/annotations/coco_shape.h"
#include "sources/annotations/spelled_numbers.h"
#include "storage/local/read_file.h"
#include "storage/local/stamp.h"

namespace pinfeed::detail {
namespace {

constexpr std::size_t kFirstShapeBlock = 4;
/// Shapes are kept in blocks, because one growing string needs three times its size when it moves.
constexpr std::size_t kShapeBlockBytes = 4 << 20;
/// A smaller file takes only a few milliseconds to parse, so its index is not cached.
constexpr std::size_t kCocoBytesWorthCaching = 1 << 20;

/// Reads a COCO file's images, annotations and categories in any order, then joins them by id.
class CocoParser {
 public:
  explicit CocoParser(JsonReader::Read read) : json_(std::move(read)) {}

  Index parse(std::string stamp) {
    if (json_.peek() != '{') json_.refuse_other_than(R"(COCO's object with "images")");
    members([&](std::string_view key) {
      if (key == "images") return json_.list([&] { read_image(); });
      if (key == "annotations") return json_.list([&] { read_annotation(); });
      if (key == "categories") return json_.list([&] { read_category(); });
      json_.skip();
    });
    json_.expect_end();
    check_references();
    return assemble(std::move(stamp));
  }

 private:
  using Place = JsonReader::Place;
  using ImageId = std::variant<std::int64_t, std::string>;

  struct Category {
    std::optional<std::string> name;  // empty while only annotations have named it
    Place first_use;
    std::size_t label = 0;
  };
  struct Image {
    std::string file_name;  // empty while only annotations have named it
    Place first_use;
    std::int64_t height = 0;
    std::int64_t width = 0;
    std::size_t number = 0;  // in order of id
  };
  struct Object {
    const Image* image;
    const Category* category;
    std::uint32_t block;
    std::uint32_t offset;
  };

  /// As JsonReader::object, but a member whose value is null counts as missing.
  template <class Member>
  void members(const Member& member) {
    json_.object([&](std::string_view key) {
      if (!json_.take_null()) member(key);
    });
  }

  std::int64_t whole_number(std::string_view what) {
    const Place place = json_.place();
    const std::string_view word = json_.scalar();
    if (const auto number = spelled_whole_number(word)) return *number;
    JsonReader::refuse(place, text(what, " must be a whole number, not ", word.substr(0, 40)));
  }

  ImageId image_id() {
    const Place place = json_.place();
    const bool is_text = json_.peek() == '"';
    const std::string_view word = json_.scalar();
    if (const auto number = spelled_whole_number(word)) return *number;
    if (is_text || word.find_first_not_of("0123456789") == word.npos) return std::string(word);
    JsonReader::refuse(place, text("an image's id must be a whole number or text, not ", word));
  }

  static std::string spelled(const ImageId& id) {
    const auto* number = std::get_if<std::int64_t>(&id);
    return number != nullptr ? std::to_string(*number) : std::get<std::string>(id);
  }

  void read_image() {
    const Place place = json_.place();
    std::optional<ImageId> id;
    Image image;
    members([&](std::string_view key) {
      if (key == "id") {
        id = image_id();
      } else if (key == "file_name") {
        image.file_name = json_.string();
      } else if (key == "height") {
        image.height = whole_number("an image's height");
      } else if (key == "width") {
        image.width = whole_number("an image's width");
      } else {
        json_.skip();
      }
    });
    if (!id) JsonReader::refuse(place, "this image has no \"id\"");
    if (image.file_name.empty()) JsonReader::refuse(place, "this image has no \"file_name\"");
    if (std::ranges::any_of(image.file_name, [](unsigned char c) { return c < ' '; })) {
      JsonReader::refuse(place, text("the file name ", image.file_name, " has a control ",
                                     "character; in JSON a backslash is written twice"));
    }
    std::ranges::replace(image.file_name, '\\', '/');
    // Tools that do not know the size write 0 or -1.
    if (image.height <= 0 || image.width <= 0) image.height = image.width = 0;
    if (std::max(image.height, image.width) > std::numeric_limits<int>::max()) {
      JsonReader::refuse(place, "this image's height or width is too large");
    }
    Image& known = images_[*id];
    if (!known.file_name.empty()) {
      JsonReader::refuse(place, text("the image id ", spelled(*id), " is used twice: by ",
                                     known.file_name, " and by ", image.file_name));
    }
    known = std::move(image);
  }

  void read_category() {
    const Place place = json_.place();
    std::optional<std::int64_t> id;
    std::string name;
    members([&](std::string_view key) {
      if (key == "id") {
        id = whole_number("a category's id");
      } else if (key == "name") {
        name = json_.scalar();
      } else {
        json_.skip();
      }
    });
    if (!id) JsonReader::refuse(place, "this category has no \"id\"");
    if (name.empty()) name = std::to_string(*id);
    std::optional<std::string>& known = categories_[*id].name;
    if (known && known != name) {
      JsonReader::refuse(
          place, text("the category id ", *id, " is used twice: by ", *known, " and by ", name));
    }
    known = std::move(name);
  }

  void read_annotation() {
    const Place place = json_.place();
    std::optional<ImageId> image;
    std::optional<std::int64_t> category;
    bool is_crowd = false;
    shape_.clear();
    members([&](std::string_view key) {
      if (key == "image_id") {
        image = image_id();
      } else if (key == "category_id") {
        category = whole_number("a category's id");
      } else if (key == "iscrowd") {
        const bool is_word = json_.peek() == 't' || json_.peek() == 'f';
        is_crowd = is_word ? json_.scalar() == "true" : whole_number("iscrowd") != 0;
      } else if (!shape_.read(key, json_)) {
        json_.skip();
      }
    });
    if (is_crowd) return;
    if (!image) JsonReader::refuse(place, "this annotation has no \"image_id\"");
    if (!category) {
      JsonReader::refuse(place,
                         "this annotation has no \"category_id\"; Coco reads files of "
                         "instances or keypoints, and not captions or panoptic segments");
    }
    if (blocks_.empty() || blocks_.back().size() >= kShapeBlockBytes) {
      blocks_.emplace_back().reserve(kShapeBlockBytes + kShapeBlockBytes / 16);
    }
    objects_.push_back({used(images_[*image], place), used(categories_[*category], place),
                        static_cast<std::uint32_t>(blocks_.size() - 1),
                        static_cast<std::uint32_t>(blocks_.back().size())});
    shape_.pack(blocks_.back(), place);
    has_silhouettes_ = has_silhouettes_ || shape_.has_silhouette();
    keypoints_each_ = std::max(keypoints_each_, shape_.keypoint_count());
  }

  template <class Entry>
  static const Entry* used(Entry& entry, Place place) {
    if (entry.first_use.line == 0) entry.first_use = place;
    return &entry;
  }

  void check_references() const {
    if (images_.empty()) throw SourceError(R"(it lists no "images")");
    for (const auto& [id, image] : images_) {
      if (!image.file_name.empty()) continue;
      JsonReader::refuse(image.first_use, text("this annotation's image_id, ", spelled(id),
                                               ", is not among the file's \"images\""));
    }
    for (const auto& [id, category] : categories_) {
      if (category.name) continue;
      JsonReader::refuse(category.first_use, text("this annotation's category_id, ", id,
                                                  ", is not among the file's \"categories\""));
    }
  }

  Index assemble(std::string stamp) {
    std::string classes;
    for (std::size_t label = 0; auto& [id, category] : categories_) {
      category.label = label++;
      put_number(classes, id);
      put_text(classes, category.name.value_or(""));
    }
    std::vector<std::pair<const ImageId, Image>*> ordered;
    for (auto& entry : images_) ordered.push_back(&entry);
    std::ranges::sort(ordered, [](const auto* a, const auto* b) { return a->first < b->first; });
    for (std::size_t i = 0; i < ordered.size(); ++i) ordered[i]->second.number = i;

    std::vector<std::string> lists(ordered.size());
    for (; !objects_.empty(); objects_.pop_front()) {
      const Object& object = objects_.front();
      std::string& list = lists[object.image->number];
      put_number(list, object.category->label);
      put_number(list, object.block);
      put_number(list, object.offset);
    }
    RowWriter rows;
    Digest digest;
    for (const auto* entry : ordered) {
      const auto& [id, image] = *entry;
      digest.add(spelled(id)).add(image.file_name);
      put_text(rows.bytes, image.file_name);
      put_text(rows.bytes, spelled(id));
      put_number(rows.bytes, image.height);
      put_number(rows.bytes, image.width);
      rows.bytes += lists[image.number];
      rows.end_row();
    }

    std::string summary;
    put_number(summary, digest.value());
    put_number(summary, ordered.back()->first.index());  // 1 if any id is text, as those sort last
    put_number(summary, has_silhouettes_ ? 1 : 0);
    put_number(summary, keypoints_each_);
    std::vector<std::string> sections{std::move(stamp), summary + classes};
    sections.push_back(std::move(rows.ends));
    sections.push_back(std::move(rows.bytes));
    if (!blocks_.empty()) blocks_.back().shrink_to_fit();
    std::ranges::move(blocks_, std::back_inserter(sections));
    return Index(std::move(sections));
  }

  JsonReader json_;
  CocoShape shape_;
  std::unordered_map<ImageId, Image> images_;
  std::map<std::int64_t, Category> categories_;
  std::deque<Object> objects_;
  std::vector<std::string> blocks_;
  bool has_silhouettes_ = false;
  std::size_t keypoints_each_ = 0;
};

Index parse_coco(const std::string& path, const Stamp& stamp) {
  const File file(path.c_str());
  std::optional<Index> index;
  Progress progress("reading " + path, file.size());
  progress.run(1, [&](std::size_t) {
    CocoParser parser([&](std::uint64_t offset, std::span<std::uint8_t> into) {
      progress.advance(into.size());
      return file.read(offset, into);
    });
    index = parser.parse(std::to_string(stamp.value));
  });
  return index.value();  // NOLINT(bugprone-unchecked-optional-access): run throws otherwise
}

Index index_coco(const std::string& path) {
  try {
    if (is_url(path)) throw SourceError("it is a URL, and only local files can be read");
    const std::string real_path = std::filesystem::canonical(path);
    const Stamp stamp(real_path);
    if (stamp.bytes < kCocoBytesWorthCaching) return parse_coco(path, stamp);
    return cached_index(
        "coco " + real_path,
        [&](const Index& index) { return index[0] == std::to_string(stamp.value); },
        [&] {
          // After this wait, any later change alters the stamp.
          std::this_thread::sleep_for(stamp.unsettled_for);
          return BuiltIndex{parse_coco(path, stamp)};
        });
  } catch (const std::system_error& error) {
    throw SourceError(text("cannot read the annotations ", path, ": ", error.code().message()));
  } catch (const SourceError& error) {
    throw SourceError(text(path, ": ", error.what()));
  }
}

}  // namespace

CocoIndex::CocoIndex(const std::filesystem::path& file) : index_(index_coco(file)) {
  IndexCursor summary(index_[1]);
  digest = summary.number();
  has_text_ids_ = summary.number() != 0;
  spec.instances = summary.number() != 0;
  keypoints_each_ = summary.number();
  spec.keypoints = keypoints_each_ != 0;
  while (summary.more()) {
    category_ids.push_back(static_cast<std::int64_t>(summary.number()));
    classes.emplace_back(summary.text());
  }
  rows_.add_part(index_[2], index_[3]);
}

std::string_view CocoIndex::file_name(std::size_t image) const {
  return IndexCursor(rows_[image].bytes).text();
}

void CocoIndex::fill(std::size_t image, Sample& sample) const {
  IndexCursor row(rows_[image].bytes);
  row.text();
  const std::string_view id = row.text();
  sample.columns["image_id"] =
      has_text_ids_ ? Value(std::string(id)) : Value(spelled_whole_number(id).value_or(0));
  Objects& objects = sample.objects = {.keypoints_each = keypoints_each_};
  const Size size{static_cast<int>(row.number()), static_cast<int>(row.number())};
  if (size.height != 0) objects.image_size = size;
  while (row.more()) {
    objects.labels.push_back(static_cast<std::int64_t>(row.number()));
    const std::string_view block = index_[kFirstShapeBlock + row.number()];
    CocoShape::unpack(block.substr(row.number()), spec.instances, objects);
  }
}

}  // namespace pinfeed::detail
