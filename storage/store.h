#pragma once

#include <exception>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <shared_mutex>
#include <string>
#include <vector>

#include "pinfeed/sample.h"
#include "storage/file_path.h"
#include "storage/remote/remotes.h"
#include "storage/zip/archive.h"

namespace pinfeed::detail {

/// One source's way to files, whether their paths are local or URLs. It must outlive the files that
/// it opens. Safe on any thread.
class Store {
 public:
  /// Throws std::invalid_argument for wrong settings.
  explicit Store(const Storage& storage = {}) : remotes_(storage) {}

  /// Opens them all at once. Throws SourceError for one that is not there, and calls it `what`.
  std::vector<std::shared_ptr<const StoredFile>> open(const std::vector<std::string>& paths,
                                                      const char* what) const;

  /// As Remote::list, for a URL.
  std::vector<ListedFile> list(const std::string& folder, Remote::Depth depth) const {
    return remotes_.of(folder).list(folder, depth);
  }

  // The rest is for files that are read whole, which may also lie in zip archives. `listed` is what
  // `list` said of a URL, if it was asked.

  /// Makes the clients and opens the archives that these paths need, so that their errors come now.
  /// Returns whether any of the files is remote.
  bool prepare(std::size_t count, const std::function<std::string(std::size_t)>& path_of) const;

  /// Reads a whole file into sample.bytes. A file that is not there, or has over 1 GiB, is a
  /// SampleError. A lasting failure of the storage is a SourceError.
  void read_file(const std::string& path, Sample& sample, const FileInfo* listed = nullptr) const;
  /// Adds what read_file will ask of storage. It does no I/O, so it adds nothing for a path that
  /// may lead into an archive which has not been opened.
  void locate(const std::string& path, Wanted& wanted, const FileInfo* listed = nullptr) const;

  struct InZip {
    const ZipArchive* archive;
    std::string member;
  };
  /// Nothing if the path leads into no archive. It opens each archive once.
  std::optional<InZip> in_zip(const std::string& path) const;
  /// Whether the system's own calls can read it.
  bool is_plain_file(const std::string& path) const { return !is_url(path) && !in_zip(path); }

  /// For any but a plain file: a number that changes when its contents do, and is 0 if there is no
  /// such file. A URL whose version is not listed takes a request.
  std::uint64_t version(const std::string& path, const FileInfo* listed = nullptr) const;

  struct Probe {
    /// Nothing if there is no such file, or the storage failed to say.
    std::optional<std::size_t> size{};
    std::exception_ptr failure{};
  };
  /// Looks for them all at once.
  std::vector<Probe> probe(const std::vector<std::string>& paths) const;

 private:
  Request request(const std::string& url, Request::Kind kind,
                  const FileInfo* listed = nullptr) const;
  /// Null if there is no file at `path`. Nothing if that is not known yet.
  std::optional<const ZipArchive*> known_archive(const std::string& path) const;
  /// Null if there is no file at `path`.
  const ZipArchive* archive(const std::string& path) const;

  Remotes remotes_;
  mutable std::shared_mutex mutex_;
  /// Under mutex_, which is never held during I/O. Entries are never changed or removed.
  mutable std::map<std::string, std::unique_ptr<const ZipArchive>> archives_;
};

}  // namespace pinfeed::detail
