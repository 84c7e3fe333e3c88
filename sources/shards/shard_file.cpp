// An unpacked copy is the shard's bytes, then two words: their count, and the original's stamp.
#include "sources/shards/shard_file.h"

#include <unistd.h>

#include <array>
#include <utility>

#include "core/files/cache_entry.h"
#include "core/messages/warnings.h"
#include "core/system/epochs.h"
#include "core/text.h"
#include "sources/index/encoding.h"
#include "sources/shards/inflate.h"
#include "storage/local/local_file.h"

namespace pinfeed::detail {
namespace {

/// The total over all sources, because the limit on it is for the whole process.
std::atomic<std::size_t> bytes_unpacked_in_memory = 0;

std::string unpacked_trailer(std::uint64_t size, const StoredFile& original) {
  std::string trailer;
  put_word(trailer, size);
  put_word(trailer, original.facts.version);
  return trailer;
}

}  // namespace

ShardFile::~ShardFile() {
  if (in_memory_) bytes_unpacked_in_memory -= in_memory_->size();
}

bool ShardFile::find_unpacked() {
  if (is_unpacked()) return true;
  const std::filesystem::path entry = cache_entry("unpacked", original_->facts.identity);
  try {
    const File copy(entry.c_str());
    std::array<std::uint8_t, 16> trailer{};
    if (copy.size() < trailer.size()) return false;
    const std::uint64_t size = copy.size() - trailer.size();
    copy.read(size, trailer);
    if (std::string(trailer.begin(), trailer.end()) != unpacked_trailer(size, *original_))
      return false;
    copy_ = std::make_unique<LocalFile>(entry, Stamp(entry), LocalFile::IfReplaced::keep_the_old);
    size_ = size;
    return true;
  } catch (const std::system_error&) {
    return false;
  }
}

void ShardFile::unpack(Progress& progress, const std::function<void(std::string_view)>& begin,
                       NewEntries& made) {
  if (find_unpacked()) return progress.advance(original_->facts.size);
  const std::filesystem::path entry = cache_entry("unpacked", original_->facts.identity);
  const EntryLock lock(entry);
  if (find_unpacked()) return progress.advance(original_->facts.size);

  const ReadAt read_packed = original_->stream();
  ShardWindow packed(size_, [&](std::uint64_t offset, std::span<std::uint8_t> into) {
    const std::size_t count = read_packed(offset, into);
    progress.advance(count);
    return count;
  });
  std::string cause = "the copy vanished";
  bool begun = false;
  const auto inflate = [&](const std::function<void(std::string_view)>& out) {
    inflate_shard(packed, [&](std::string_view bytes) {
      if (!bytes.empty() && !std::exchange(begun, true)) begin(bytes);
      out(bytes);
    });
  };
  try {
    EntryDraft draft(entry);
    std::uint64_t size = 0;
    inflate([&](std::string_view bytes) {
      draft.write(bytes);
      size += bytes.size();
    });
    draft.write(unpacked_trailer(size, *original_));
    if (draft.commit([&] { return find_unpacked(); })) made.add(entry);
    if (find_unpacked()) return;
  } catch (const std::system_error& error) {
    cause = error.code().message();
  }

  const std::size_t most = std::min<std::size_t>(
      sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / 8, std::size_t{2} << 30);
  std::string whole;
  inflate([&](std::string_view bytes) {
    if (bytes_unpacked_in_memory + whole.append(bytes).size() <= most) return;
    throw SourceError(text(name(), " cannot be unpacked into the cache folder (", cause,
                           ") or into memory; set PINFEED_CACHE to a folder with room, or unpack ",
                           "the shards with gunzip"));
  });
  whole.shrink_to_fit();
  bytes_unpacked_in_memory += whole.size();
  in_memory_ = std::move(whole);
}

void ShardFile::warn_if_changed() const {
  const std::uint64_t epoch = epochs_begun;
  if (looked_at_epoch_ == epoch || original_->facts.is_remote) return;
  looked_at_epoch_ = epoch;
  const Stamp now(original_->facts.identity);
  if (now.error != 0 || now.value == original_->facts.version || has_warned_.exchange(true)) return;
  warn(
      "its shard has changed since it was unpacked, and the old contents are still read; "
      "open the dataset again to get the new");
}

std::size_t ShardFile::read(std::uint64_t offset, std::span<std::uint8_t> into) const {
  if (!is_unpacked()) return original_->read(offset, into);
  warn_if_changed();
  if (copy_) return copy_->read(offset, into);
  return in_memory_->copy(reinterpret_cast<char*>(into.data()), into.size(),
                          std::min(offset, size()));
}

void ShardFile::want(std::uint64_t offset, std::uint64_t size, Wanted& wanted) const {
  if (!in_memory_) wanted.requests.push_back((copy_ ? *copy_ : *original_).request(offset, size));
}

ReadAt ShardFile::stream() const {
  if (!in_memory_) return (copy_ ? *copy_ : *original_).stream();
  return [this](std::uint64_t offset, std::span<std::uint8_t> into) { return read(offset, into); };
}

}  // namespace pinfeed::detail
