#include "sources/listing/words.h"

#include <array>
#include <utility>

#include "sources/image_extensions.h"
#include "storage/url.h"

namespace pinfeed::detail::listing {
namespace {

/// Whether `word` is in `words`, which has a space before and after each of its own.
bool is_among(const std::string& word, std::string_view words) {
  return word.find(' ') == std::string::npos && words.find(' ' + word + ' ') != words.npos;
}

}  // namespace

std::string_view trim(std::string_view cell) {
  static constexpr std::array<std::string_view, 4> kBlanks{" ", "\t", "\xc2\xa0", "\xef\xbb\xbf"};
  const auto plain = [](char c) { return c > ' ' && c < 0x7f; };
  for (std::size_t before = 0; before != cell.size();) {
    if (cell.empty() || (plain(cell.front()) && plain(cell.back()))) break;
    before = cell.size();
    for (const std::string_view blank : kBlanks) {
      if (cell.starts_with(blank)) cell.remove_prefix(blank.size());
      if (cell.ends_with(blank)) cell.remove_suffix(blank.size());
    }
  }
  return cell;
}

std::string key_of(std::string_view name) {
  std::string key = lower(trim(name));
  std::erase_if(
      key, [](char c) { return std::string_view(" _-.:#\t\r\n").find(c) != std::string::npos; });
  return key;
}

bool is_image_name(std::string_view cell) {
  // A signed URL has a query after its extension. If that holds a delimiter, this is several cells.
  if (const std::size_t query = cell.find('?');
      query != cell.npos && is_http(cell) && cell.find_first_of(" \t,;|", query) == cell.npos) {
    cell = cell.substr(0, query);
  }
  // Hugging Face names a file in an archive as "zip://member::archive".
  if (cell.starts_with("zip://") && cell.ends_with(".zip")) cell = cell.substr(0, cell.find("::"));
  const std::size_t dot = cell.rfind('.');
  if (dot == cell.npos || cell.size() - dot > 5) return false;
  const std::string extension = lower(cell.substr(dot + 1));
  // A listing may also name formats that only a plugin of Pillow's decodes.
  return image_extension_rank(extension) || extension == "jp2" || extension == "heic";
}

bool is_numeral(std::string_view cell) {
  return !cell.empty() && cell.find_first_not_of("0123456789+-.,") == cell.npos;
}

Meaning meaning_of(std::string_view name) {
  static constexpr std::array<std::pair<Meaning, std::string_view>, 6> kNames{{
      {Meaning::path,
       " path paths file files filename filenames filepath filepaths fname relpath image images "
       "img imagepath imgpath imagefile imgfile imagename imgname imagefilename picture photo "},
      {Meaning::id, " id imageid imgid fileid idcode "},
      {Meaning::index, " index idx unnamed0 unnamed01 level0 split subset fold kfold isvalid "},
      {Meaning::label, " label "},
      {Meaning::target,
       " labels class classes classid classidx classindex classname classlabel labelid labelname "
       "target targets category categoryid "},
      {Meaning::caption, " caption captions text prompt "},
  }};
  const std::string key = key_of(name);
  if (key.empty()) return Meaning::index;  // pandas gives its index no name
  for (const auto& [meaning, words] : kNames) {
    if (is_among(key, words)) return meaning;
  }
  return Meaning::none;
}

}  // namespace pinfeed::detail::listing
