// An unpacked copy is the shard's bytes, then two words: their count, and the original's stamp.
#include "sources/shards/shard_file.h"

#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <utility>

#include "core/cache_entry.h"
#include "core/epochs.h"
#include "core/text.h"
#include "core/warnings.h"
#include "sources/index/encoding.h"
#include "sources/shards/inflate.h"
#include "storage/read_file.h"

namespace pinfeed::detail {
namespace {

// Over all sources, because the limits are the process's.
std::atomic<std::size_t> shards_kept_open = 0;
std::atomic<std::size_t> bytes_unpacked_in_memory = 0;

/// Other shards are opened for each read, as a folder's files are.
std::size_t most_shards_kept_open() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  return std::min<std::size_t>(limit.rlim_cur / 8, 256);
}

std::string unpacked_trailer(std::uint64_t size, const Stamp& original) {
  std::string trailer;
  put_word(trailer, size);
  put_word(trailer, original.value);
  return trailer;
}

}  // namespace

ShardFile::ShardFile(const std::string& path)
    : name_(path),
      path_(std::filesystem::absolute(path).string()),
      stamp_(path_),
      read_path_(path_),
      size_(stamp_.bytes) {
  if (stamp_.error == 0) return;
  throw SourceError(
      text("cannot open the shard ", name_, ": ", std::generic_category().message(stamp_.error)));
}

ShardFile::~ShardFile() {
  close();
  if (in_memory_) bytes_unpacked_in_memory -= in_memory_->size();
}

void ShardFile::keep_open() {
  if (in_memory_ || kept_ != nullptr) return;
  kept_ = with_retries(name_, [&] { return new File(read_path_.c_str()); });
  ++shards_kept_open;
}

void ShardFile::close() {
  if (const File* file = kept_.exchange(nullptr)) {
    delete file;
    --shards_kept_open;
  }
}

bool ShardFile::find_unpacked() {
  if (is_unpacked()) return true;
  const std::filesystem::path entry = cache_entry("unpacked", path_);
  try {
    const File copy(entry.c_str());
    std::array<std::uint8_t, 16> trailer{};
    if (copy.size() < trailer.size()) return false;
    const std::uint64_t size = copy.size() - trailer.size();
    copy.read(size, trailer);
    if (std::string(trailer.begin(), trailer.end()) != unpacked_trailer(size, stamp_)) return false;
    close();
    read_path_ = entry.string();
    size_ = size;
    return true;
  } catch (const std::system_error&) {
    return false;
  }
}

void ShardFile::unpack(Progress& progress, const std::function<void(std::string_view)>& begin,
                       NewEntries& made) {
  if (find_unpacked()) return progress.advance(stamp_.bytes);
  const std::filesystem::path entry = cache_entry("unpacked", path_);
  const EntryLock lock(entry);
  if (find_unpacked()) return progress.advance(stamp_.bytes);

  ShardWindow packed(size_, [&](std::uint64_t offset, std::span<std::uint8_t> into) {
    const std::size_t count = read(offset, into);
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
    draft.write(unpacked_trailer(size, stamp_));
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
    throw SourceError(text(name_, " cannot be unpacked into the cache folder (", cause,
                           ") or into memory; set PINFEED_CACHE to a folder with room, or unpack ",
                           "the shards with gunzip"));
  });
  close();
  whole.shrink_to_fit();
  size_ = whole.size();
  bytes_unpacked_in_memory += size_;
  in_memory_ = std::move(whole);
}

void ShardFile::look_again() const {
  const std::uint64_t epoch = epochs_begun;
  if (looked_at_epoch_ == epoch || replaced_) return;
  if (const Stamp now(path_); now.error == 0) {
    if (!is_unpacked() && now.inode != stamp_.inode) replaced_ = true;
    if (is_unpacked() && now.value != stamp_.value && !replaced_.exchange(true)) {
      warn(
          "its shard has changed since it was unpacked, and the old contents are still read; "
          "open the dataset again to get the new");
    }
  }
  looked_at_epoch_ = epoch;
}

std::size_t ShardFile::read(std::uint64_t offset, std::span<std::uint8_t> into) const {
  look_again();
  if (in_memory_) {
    return in_memory_->copy(reinterpret_cast<char*>(into.data()), into.size(),
                            std::min(offset, size_));
  }
  if (const File* kept = kept_.load(); kept != nullptr && (!replaced_ || is_unpacked())) {
    try {
      return kept->read(offset, into);
    } catch (const std::system_error&) {  // the handle may be stale: go on with a new one
    }
  }
  return with_retries(name_, [&] {
    auto file = std::make_unique<const File>(read_path_.c_str());
    const std::size_t count = file->read(offset, into);
    const File* none = nullptr;
    if (shards_kept_open < most_shards_kept_open() &&
        kept_.compare_exchange_strong(none, file.get())) {
      ++shards_kept_open;
      file.release();  // NOLINT(bugprone-unused-return-value): kept_ has it
    }
    return count;
  });
}

}  // namespace pinfeed::detail
