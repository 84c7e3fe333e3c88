#include <algorithm>
#include <map>
#include <utility>

#include "pinfeed/error.h"
#include "storage/remote/remotes.h"
#include "storage/url.h"

namespace pinfeed::detail {
namespace {

/// Reads through pieces of a fixed size, of which a few are always on their way.
class RemoteStream {
 public:
  explicit RemoteStream(const StoredFile& file) : file_(file) {}

  std::size_t operator()(std::uint64_t offset, std::span<std::uint8_t> into) {
    std::size_t done = 0;
    for (std::uint64_t at = offset; done < into.size() && at < file_.facts.size;
         at = offset + done) {
      const std::span bytes = std::span(piece(at / kPieceBytes)).subspan(at % kPieceBytes);
      const std::size_t count = std::min(bytes.size(), into.size() - done);
      std::copy_n(bytes.data(), count, into.data() + done);
      done += count;
    }
    return done;
  }

 private:
  static constexpr std::uint64_t kPieceBytes = 4 << 20;
  static constexpr std::uint64_t kPiecesAhead = 4;

  const std::vector<std::uint8_t>& piece(std::uint64_t number) {
    // The piece before stays, because a parser may look back at the start of a record.
    std::erase_if(pieces_, [&](const auto& held) { return held.first + 1 < number; });
    const std::uint64_t size = file_.facts.size;
    for (std::uint64_t i = number; i <= number + kPiecesAhead && i * kPieceBytes < size; ++i) {
      if (pieces_.contains(i)) continue;
      const std::uint64_t start = i * kPieceBytes;
      pieces_[i] = file_.request(start, std::min(kPieceBytes, size - start)).start();
    }
    return pieces_[number]->wait().bytes;
  }

  const StoredFile& file_;
  std::map<std::uint64_t, std::shared_ptr<Fetch>> pieces_;
};

class RemoteFile final : public StoredFile {
 public:
  RemoteFile(Remote& remote, const std::string& url, FileInfo info)
      : StoredFile({shown_path(url),
                    url_identity(url),
                    info.size,
                    info.stamp(),
                    {},
                    /*is_remote=*/true}),
        whole_{&remote, url, Request::Kind::range, 0, info.size, std::move(info)} {}

  std::size_t read(std::uint64_t offset, std::span<std::uint8_t> into) const override {
    const Request wanted = request(offset, into.size());
    if (wanted.size == 0) return 0;
    const std::shared_ptr<Fetch> fetch = find_or_start(wanted);
    std::copy_n(&fetch->wait().bytes[offset - fetch->request.offset], wanted.size, into.data());
    return wanted.size;
  }

  Request request(std::uint64_t offset, std::uint64_t size) const override {
    Request part = whole_;
    part.offset = std::min(offset, facts.size);
    part.size = std::min(size, facts.size - part.offset);
    return part;
  }

  ReadAt stream() const override { return RemoteStream(*this); }

 private:
  Request whole_;
};

}  // namespace

std::shared_ptr<const StoredFile> remote_file(Remote& remote, const std::string& url,
                                              FileInfo info) {
  if (info.size == FileInfo::kUnknownSize) {
    throw SourceError(shown_path(url) +
                      ": the server tells no size and ignores Range requests, so it cannot be read "
                      "in pieces; download it");
  }
  return std::make_shared<RemoteFile>(remote, url, std::move(info));
}

}  // namespace pinfeed::detail
