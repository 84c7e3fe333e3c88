// What Python adds to storage: credentials from botocore, and other schemes through fsspec.
#include <optional>
#include <tuple>

#include "core/text.h"
#include "python/bindings/bindings.h"
#include "python/bindings/call.h"
#include "storage/fetching/blocking_fetcher.h"
#include "storage/local/read_file.h"
#include "storage/remote/remote.h"
#include "storage/url.h"

namespace pinfeed::python {
namespace {

using detail::Reply;
using detail::Request;

/// As call_python, but an exception becomes a SourceError about `subject`. Another library's
/// message may quote a credential, so only its type is passed on.
template <class Body>
auto call_storage_library(const std::string& subject, const Body& body) {
  return call_python([&] {
    try {
      return body();
    } catch (const py::error_already_set& raised) {
      if (!raised.matches(PyExc_Exception) ||
          raised.matches(py::module_::import("pinfeed._errors").attr("Error"))) {
        throw;
      }
      throw SourceError(
          detail::text(subject, " raised ", raised.type().attr("__name__").cast<std::string>()));
    }
  });
}

std::function<detail::Credentials()> botocore_credentials() {
  static constexpr const char* kSubject = "cannot get credentials for S3: botocore";
  return call_storage_library(kSubject, []() -> std::function<detail::Credentials()> {
    py::object current = py::module_::import("pinfeed._remote.aws_credentials").attr("provider")();
    if (current.is_none()) return {};
    return [current = SharedObject(std::move(current))] {
      return call_storage_library(kSubject, [&] {
        const auto [id, secret, token] =
            current.get()().cast<std::tuple<std::string, std::string, std::string>>();
        return detail::Credentials{id, secret, token};
      });
    };
  });
}

std::string fsspec_subject(const std::string& url) { return detail::shown_path(url) + ": fsspec"; }

/// With the GIL. False if there is no such file.
bool fill_info(py::handle client, const Request& request, Reply& reply) {
  const auto info = client.attr("info")(to_str(request.path))
                        .cast<std::optional<std::pair<std::uint64_t, std::string>>>();
  if (info) reply.info = {info->first, info->second};
  return info.has_value();
}

/// With the GIL. False if there is no such file.
bool fill_bytes(py::handle client, const Request& request, Reply& reply) {
  std::optional<std::uint64_t> start;
  std::optional<std::uint64_t> end;
  if (request.kind == Request::Kind::range) {
    start = request.offset;
    end = request.offset + request.size;
  }
  const py::object read = client.attr("read")(to_str(request.path), start, end);
  if (read.is_none()) return false;
  const auto bytes = read.cast<std::string_view>();
  reply.bytes.assign(bytes.begin(), bytes.end());
  return true;
}

/// With the GIL.
Reply fetch_through_fsspec(py::handle client, const Request& request) {
  Reply reply{.info = request.opened};
  if (request.kind != Request::Kind::range) {
    if (request.opened.version.empty()) reply.found = fill_info(client, request, reply);
    if (!reply.found || request.kind == Request::Kind::info) return reply;
    detail::check_sample_size("the file", reply.info.size);
    reply.found = fill_bytes(client, request, reply);
    return reply;
  }
  // fsspec has no conditional read, so the file is looked at again afterwards.
  if (!fill_bytes(client, request, reply) || !fill_info(client, request, reply) ||
      reply.info.version != request.opened.version || reply.info.size != request.opened.size ||
      reply.bytes.size() != request.size) {
    throw SourceError(detail::shown_path(request.path) +
                      ": it was changed or removed after the dataset was opened");
  }
  return reply;
}

class FsspecRemote final : public detail::Remote {
 public:
  FsspecRemote(const SharedObject& client, std::size_t threads)
      : client_(client), fetcher_(threads, [client](const Request& request) {
          return call_storage_library(fsspec_subject(request.path),
                                      [&] { return fetch_through_fsspec(client.get(), request); });
        }) {}

  void start(const std::shared_ptr<detail::Fetch>& fetch, bool urgent) override {
    fetcher_.start(fetch, urgent);
  }

  std::vector<detail::ListedFile> list(const std::string& folder, Depth depth) override {
    return call_storage_library(fsspec_subject(folder), [&] {
      std::vector<detail::ListedFile> files;
      for (const py::handle entry :
           client_.get().attr("list")(to_str(folder), depth == Depth::all)) {
        const auto [name, size, version] =
            entry.cast<std::tuple<std::string, std::uint64_t, std::string>>();
        files.push_back({name, {size, version}});
      }
      return files;
    });
  }

 private:
  SharedObject client_;
  detail::BlockingFetcher fetcher_;
};

std::unique_ptr<detail::Remote> fsspec_remote(const std::string& url, const Storage& storage) {
  constexpr std::size_t kThreads = 64;
  const SharedObject client = call_storage_library(fsspec_subject(url), [&] {
    return SharedObject(
        py::module_::import("pinfeed._remote.fsspec_client").attr("FsspecClient")(to_str(url)));
  });
  return std::make_unique<FsspecRemote>(client, storage.connections.value_or(kThreads));
}

}  // namespace

void install_storage_hooks() { detail::storage_hooks() = {botocore_credentials, fsspec_remote}; }

}  // namespace pinfeed::python
