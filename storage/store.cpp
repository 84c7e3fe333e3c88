#include "storage/store.h"

#include <algorithm>
#include <system_error>

#include "core/text.h"
#include "pinfeed/error.h"
#include "storage/local_file.h"
#include "storage/read_file.h"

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

void Store::read_file(const std::string& path, Sample& sample) const {
  if (!is_url(path)) return detail::read_file(path, sample);
  const std::shared_ptr<Fetch> fetch = find_or_start(request(path));
  const Reply& reply = fetch->wait();
  if (!reply.found) throw SampleError("the file cannot be read: there is no such file (404)");
  std::ranges::copy(reply.bytes, sample.allocate(reply.bytes.size()).begin());
}

Request Store::request(const std::string& path) const {
  return {is_url(path) ? &remotes_.of(path) : &local_fetcher(), path};
}

}  // namespace pinfeed::detail
