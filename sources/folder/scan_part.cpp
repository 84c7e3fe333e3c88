#include "sources/folder/scan_part.h"

#include <set>
#include <stdexcept>

#include "core/messages/warnings.h"
#include "core/text.h"
#include "sources/image_extensions.h"

namespace pinfeed::detail {
namespace {

std::string_view after_last_dot(std::string_view name) {
  const std::size_t dot = name.rfind('.');
  return dot == name.npos ? "" : name.substr(dot + 1);
}

}  // namespace

Extensions::Extensions(const std::vector<std::string>& given) {
  std::set<std::string> endings;
  for (const std::string& extension : given) {
    const std::string ending = (extension.starts_with('.') ? "" : ".") + lower(extension);
    if (ending == "." || ending.find_first_of("/*, ") != ending.npos) {
      throw std::invalid_argument(
          text("extensions must list endings such as 'jpg' or '.png', not '", printable(extension),
               "'"));
    }
    endings.insert(ending);
  }
  endings_.assign(endings.begin(), endings.end());
}

bool Extensions::takes(std::string_view file_name) const {
  if (endings_.empty()) return image_extension_rank(after_last_dot(file_name)).has_value();
  const std::string name = lower(file_name);
  return std::ranges::any_of(endings_, [&](const auto& ending) { return name.ends_with(ending); });
}

std::string Extensions::cache_key() const {
  std::string key;
  for (const std::string& ending : endings_) key += ending + " ";
  return key;
}

// The hidden files of a zip from macOS have a folder, which would take a class id.
bool is_hidden_name(std::string_view name) { return name.starts_with('.') || name == "__MACOSX"; }

std::string describe_left_out(const LeftOut& counts) {
  std::size_t total = 0;
  std::string extensions;
  for (const auto& [extension, count] : counts) {
    total += count;
    extensions += text(extensions.empty() ? "." : ", .", extension);
  }
  return text(total, " file(s) that look like images (", extensions, ") are left out for their ",
              "extension. To read them, name it in extensions=; an unusual format also needs ",
              "Pillow or a plugin of its");
}

bool ScanPart::admits(std::string_view file_name, const Extensions& extensions) {
  if (extensions.takes(file_name)) return true;
  const std::string extension = lower(after_last_dot(file_name));
  if (image_extension_rank(extension) || is_other_image_extension(extension)) ++left_out[extension];
  return false;
}

void ScanPart::add(std::string_view folder, std::string_view image) {
  const std::size_t start = rows.bytes.size();
  digest.add(std::string_view(rows.bytes.append(folder).append(image)).substr(start));
  rows.end_row();
}

ScanSections join_scan_parts(const std::string& root, ScanPart top,
                             std::vector<std::string> classes, std::vector<ScanPart> parts) {
  std::size_t images = 0;
  LeftOut left_out = top.left_out;
  for (const ScanPart& part : parts) {
    for (const auto& [extension, count] : part.left_out) left_out[extension] += count;
    images += part.rows.size();
  }
  const bool is_flat = images == 0;
  if (is_flat) {
    images = top.rows.size();
    classes.clear();
    parts.clear();
    parts.push_back(std::move(top));
  } else if (images < top.rows.size()) {
    tell(text(top.rows.size(), " images in ", root, " are left out, because it has class ",
              "folders, which hold only ", images, "; FileList can read them"));
  }
  if (images == 0) {
    throw SourceError(text("the folder ", root, " holds no images, itself or in class folders",
                           left_out.empty() ? "" : ": " + describe_left_out(left_out)));
  }

  std::vector<std::string> sections(2);
  Digest digest;
  for (ScanPart& part : parts) {
    digest.add(part.digest.value());
    sections.push_back(std::move(part.rows.ends));
    sections.push_back(std::move(part.rows.bytes));
  }
  put_number(sections[1], digest.value());
  for (const std::string& name : classes) put_text(sections[1], name);
  if (!left_out.empty()) sections.emplace_back();
  for (const auto& [extension, count] : left_out) {
    put_text(sections.back(), extension);
    put_number(sections.back(), count);
  }
  return {std::move(sections), images, is_flat};
}

}  // namespace pinfeed::detail
