#pragma once

#include <memory>
#include <string>

#include "storage/remote/remote.h"
#include "storage/stored_file.h"

namespace pinfeed::detail {

/// Throws std::invalid_argument for wrong settings.
void check_settings(const Storage& storage);

/// One source's clients, each made when its kind of URL is first met. Safe on any thread.
class Remotes {
 public:
  /// Throws std::invalid_argument for wrong settings.
  explicit Remotes(const Storage& storage);
  Remotes(const Remotes&) = delete;
  Remotes& operator=(const Remotes&) = delete;
  ~Remotes();

  /// Throws SourceError if nothing can read such a URL.
  Remote& of(const std::string& url) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// The file at `url`, which has just been found to have `info`. `remote` must outlive it.
std::shared_ptr<const StoredFile> remote_file(Remote& remote, const std::string& url,
                                              FileInfo info);

}  // namespace pinfeed::detail
