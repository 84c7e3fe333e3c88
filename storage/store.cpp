#include "storage/store.h"

#include <algorithm>
#include <filesystem>
#include <mutex>
#include <set>
#include <system_error>

#include "core/hashing/digest.h"
#include "core/messages/progress.h"
#include "core/messages/warnings.h"
#include "core/text.h"
#include "pinfeed/error.h"
#include "storage/local/local_file.h"
#include "storage/local/read_file.h"

namespace pinfeed::detail {

std::vector<std::shared_ptr<const StoredFile>> Store::open(const std::vector<std::string>& paths,
                                                           const char* what) const {
  Fetches infos(paths.size());
  for (std::size_t i = 0; i < paths.size(); ++i) {
    if (is_url(paths[i]))
      infos[i] = Request{&remotes_.of(paths[i]), paths[i], Request::Kind::info}.start();
  }
  std::vector<std::shared_ptr<const StoredFile>> files;
  for (std::size_t i = 0; i < paths.size(); ++i) {
    const std::string& path = paths[i];
    const auto refuse = [&](const std::string& cause) {
      throw SourceError(text("cannot open the ", what, " ", shown_path(path), ": ", cause));
    };
    if (infos[i]) {
      const Reply& reply = infos[i]->wait();
      if (!reply.found) refuse("there is no such file (404)");
      files.push_back(remote_file(remotes_.of(path), path, reply.info));
    } else {
      const Stamp stamp(path);
      if (stamp.error != 0) refuse(std::generic_category().message(stamp.error));
      files.push_back(std::make_shared<LocalFile>(path, stamp));
    }
  }
  return files;
}

bool Store::prepare(std::size_t count,
                    const std::function<std::string(std::size_t)>& path_of) const {
  std::set<std::string> schemes;
  std::map<std::string, std::string> a_path_in;  // each possible archive
  for (std::size_t i = 0; i < count; ++i) {
    if (i % 4096 == 0 && on_progress) on_progress();
    const std::string path = path_of(i);
    const std::vector<ZipPath> zips = possible_zip_paths(path);
    const std::string& file = zips.empty() ? path : zips.back().archive;
    if (is_url(file) && schemes.insert(scheme_of(file)).second) remotes_.of(file);
    if (!zips.empty()) a_path_in.try_emplace(file, path);
  }

  std::vector<std::string> paths;
  paths.reserve(a_path_in.size());
  for (auto& entry : a_path_in) paths.push_back(std::move(entry.second));
  std::vector<std::vector<std::string>> warnings(paths.size());
  Progress progress("opening zip archives", paths.size());
  progress.run(paths.size(), [&](std::size_t i) {
    const HeldWarnings held(warnings[i]);
    in_zip(paths[i]);
    progress.advance(1);
  });
  for (const auto& of_one : warnings) std::ranges::for_each(of_one, warn);
  return !schemes.empty();
}

void Store::read_file(const std::string& path, Sample& sample, const FileInfo* listed) const {
  if (const auto zip = listed != nullptr ? std::nullopt : in_zip(path)) {
    const ZipMember* member = zip->archive->find(zip->member);
    if (member == nullptr) throw SampleError("the file cannot be read: it is not in its archive");
    return zip->archive->read(*member, sample);
  }
  if (!is_url(path)) return detail::read_file(path, sample);
  if (split_zip_url(path)) throw SampleError("the file cannot be read: its archive is missing");
  if (listed != nullptr) check_sample_size("the file", listed->size);
  const std::shared_ptr<Fetch> fetch = find_or_start(request(path, Request::Kind::whole, listed));
  const Reply& reply = fetch->wait();
  if (!reply.found) throw SampleError("the file cannot be read: there is no such file (404)");
  std::ranges::copy(reply.bytes, sample.allocate(reply.bytes.size()).begin());
}

void Store::locate(const std::string& path, Wanted& wanted, const FileInfo* listed) const {
  for (const ZipPath& zip : listed != nullptr ? std::vector<ZipPath>() : possible_zip_paths(path)) {
    const std::optional<const ZipArchive*> known = known_archive(zip.archive);
    if (!known) return;
    if (*known == nullptr) continue;
    if (const ZipMember* member = (*known)->find(zip.member)) (*known)->locate(*member, wanted);
    return;
  }
  if (!is_url(path)) {
    locate_file(path, wanted);
  } else if (!split_zip_url(path) && (listed == nullptr || listed->size <= kMaxFileBytes)) {
    wanted.requests.push_back(request(path, Request::Kind::whole, listed));
  }
}

std::optional<Store::InZip> Store::in_zip(const std::string& path) const {
  for (ZipPath& zip : possible_zip_paths(path)) {
    if (const ZipArchive* found = archive(zip.archive)) return InZip{found, std::move(zip.member)};
  }
  return {};
}

std::uint64_t Store::version(const std::string& path, const FileInfo* listed) const {
  if (listed != nullptr && !listed->version.empty()) return listed->stamp();
  if (const auto zip = listed != nullptr ? std::nullopt : in_zip(path)) {
    const ZipMember* member = zip->archive->find(zip->member);
    if (member == nullptr) return 0;
    return Digest().add(zip->archive->facts().version).add(member->crc).value();
  }
  if (split_zip_url(path)) return 0;
  const std::shared_ptr<Fetch> fetch = find_or_start(request(path, Request::Kind::info));
  const Reply& reply = fetch->wait();
  return reply.found ? reply.info.stamp() : 0;
}

std::vector<Store::Probe> Store::probe(const std::vector<std::string>& paths) const {
  std::vector<Probe> probes(paths.size());
  Fetches infos(paths.size());
  for (std::size_t i = 0; i < paths.size(); ++i) {
    if (const auto zip = in_zip(paths[i])) {
      if (const ZipMember* member = zip->archive->find(zip->member)) probes[i].size = member->size;
    } else if (!is_url(paths[i])) {
      probes[i].size = size_of_file(paths[i]);
    } else if (!split_zip_url(paths[i])) {
      infos[i] = find_or_start(request(paths[i], Request::Kind::info));
    }
  }
  for (std::size_t i = 0; i < paths.size(); ++i) {
    if (!infos[i]) continue;
    try {
      if (const Reply& reply = infos[i]->wait(); reply.found) probes[i].size = reply.info.size;
    } catch (const SourceError&) {
      probes[i].failure = std::current_exception();
    }
  }
  return probes;
}

Request Store::request(const std::string& url, Request::Kind kind, const FileInfo* listed) const {
  const FileInfo info = listed != nullptr ? *listed : FileInfo{};
  return {&remotes_.of(url), url, kind, 0, info.size, info};
}

std::optional<const ZipArchive*> Store::known_archive(const std::string& path) const {
  const std::shared_lock lock(mutex_);
  const auto found = archives_.find(path);
  return found == archives_.end() ? std::nullopt : std::optional(found->second.get());
}

const ZipArchive* Store::archive(const std::string& path) const {
  if (const auto known = known_archive(path)) return *known;
  std::unique_ptr<const ZipArchive> opened;
  if (is_url(path)) {
    const std::shared_ptr<Fetch> fetch = request(path, Request::Kind::info).start(/*urgent=*/true);
    if (const Reply& reply = fetch->wait(); reply.found) {
      opened = std::make_unique<ZipArchive>(remote_file(remotes_.of(path), path, reply.info));
    }
  } else if (std::error_code absent; std::filesystem::is_regular_file(path, absent)) {
    try {
      opened = std::make_unique<ZipArchive>(open({path}, "archive").front());
    } catch (const SampleError& error) {
      throw SourceError(text(path, ": ", error.reason()));
    }
  }
  // If threads race to open it, the first one's is kept.
  const std::unique_lock lock(mutex_);
  return archives_.try_emplace(path, std::move(opened)).first->second.get();
}

}  // namespace pinfeed::detail
