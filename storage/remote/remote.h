#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "pinfeed/storage.h"
#include "storage/fetching/fetch.h"

namespace pinfeed::detail {

struct ListedFile {
  /// Below the folder that was listed, and not encoded. A folder's ends in a slash.
  std::string name;
  FileInfo info;
};

/// The client for one kind of URL.
class Remote : public Fetcher {
 public:
  enum class Depth { one_level, all };

  /// What lies in `folder`, whose URL ends in a slash, in no promised order. With Depth::all it is
  /// the files at any depth. It is empty if there is no such folder. Throws SourceError, which for
  /// plain HTTP it always does.
  virtual std::vector<ListedFile> list(const std::string& folder, Depth depth) = 0;
};

struct Credentials {
  std::string key_id;
  std::string secret;
  std::string token;

  bool operator==(const Credentials&) const = default;
};

/// What a language's bindings can add to the library's own clients. Either may be unset.
struct StorageHooks {
  /// Called once for each source that meets an s3:// URL. It returns nothing if it cannot help, or
  /// else a function that gives the credentials of the moment, which are empty if there are none.
  std::function<std::function<Credentials()>()> s3_credentials;
  /// A client for the scheme of `url`, which is none of http, https and s3. Throws SourceError.
  std::function<std::unique_ptr<Remote>(const std::string& url, const Storage&)> other_scheme;
};

/// Set them before any source is made.
StorageHooks& storage_hooks();

}  // namespace pinfeed::detail
