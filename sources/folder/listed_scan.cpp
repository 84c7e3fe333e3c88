#include "sources/folder/listed_scan.h"

#include <algorithm>
#include <map>
#include <utility>

namespace pinfeed::detail {
namespace {

/// The folder, without its last slash, and the file's name. torchvision sorts by these two, which
/// is not the order of whole paths: "cat-big/1.jpg" sorts before "cat/1.jpg".
std::pair<std::string_view, std::string_view> folder_and_name(const ListedFile* file) {
  const std::string_view path = file->name;
  const std::size_t slash = path.rfind('/');
  return {path.substr(0, slash == path.npos ? 0 : slash), path.substr(slash + 1)};
}

bool has_hidden_name(std::string_view path) {
  for (std::size_t start = 0; start < path.size();) {
    const std::size_t end = std::min(path.find('/', start), path.size());
    if (is_hidden_name(path.substr(start, end - start))) return true;
    start = end + 1;
  }
  return false;
}

/// Picks the images among `files`, and adds the size and version of each to `infos`.
ScanPart listed_part(std::vector<const ListedFile*>& files, const Extensions& extensions,
                     RowWriter& infos) {
  std::ranges::sort(files, {}, folder_and_name);
  ScanPart part;
  for (const ListedFile* file : files) {
    if (has_hidden_name(file->name) || !part.admits(folder_and_name(file).second, extensions)) {
      continue;
    }
    part.add("", file->name);
    put_number(infos.bytes, file->info.size);
    put_text(infos.bytes, file->info.version);
    infos.end_row();
  }
  part.rows.shrink();
  return part;
}

}  // namespace

FileInfo ListedScan::info(std::size_t index) const {
  const std::size_t start = index == 0 ? 0 : word_at(infos.ends, index - 1);
  IndexCursor row(std::string_view(infos.bytes).substr(start));
  return {row.number(), std::string(row.text())};
}

ListedScan scan_listed(const std::string& root, const std::vector<ListedFile>& files,
                       const Extensions& extensions) {
  std::vector<const ListedFile*> in_root;
  std::map<std::string_view, std::vector<const ListedFile*>> by_class;
  for (const ListedFile& file : files) {
    const std::size_t slash = file.name.find('/');
    const std::string_view first = std::string_view(file.name).substr(0, slash);
    if (is_hidden_name(first)) continue;
    (slash == std::string::npos ? in_root : by_class[first]).push_back(&file);
  }

  RowWriter infos;
  std::vector<std::string> classes;
  std::vector<ScanPart> parts;
  for (auto& [name, in_class] : by_class) {
    classes.emplace_back(name);
    parts.push_back(listed_part(in_class, extensions, infos));
  }
  RowWriter root_infos;
  ScanSections joined = join_scan_parts(root, listed_part(in_root, extensions, root_infos),
                                        std::move(classes), std::move(parts));
  if (joined.is_flat) infos = std::move(root_infos);
  infos.shrink();
  return {FolderScan(Index(std::move(joined.sections))), std::move(infos)};
}

}  // namespace pinfeed::detail
