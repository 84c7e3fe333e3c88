// A dataset's folder is samples/VERSION-HASH. An entry's file is named for the sample's place, and
// holds a Seal, the head and the body. The file "usage" is the ledger.
#include "cache/disk_tier.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <array>
#include <cstring>
#include <mutex>
#include <optional>
#include <system_error>
#include <thread>

#include "core/arithmetic.h"
#include "core/files/descriptor.h"
#include "core/files/file.h"
#include "core/hashing/crc32c.h"
#include "core/hashing/digest.h"
#include "core/text.h"

namespace pinfeed::detail {
namespace {

struct Seal {
  std::array<char, 8> magic{'p', 'i', 'n', 'f', 'e', 'e', 'd', '\n'};
  std::uint32_t version = kSampleCacheVersion;
  std::uint32_t checksum = 0;  ///< CRC-32C of all that follows

  bool operator==(const Seal&) const = default;
};

Seal seal_for(std::uint32_t checksum) { return {.checksum = checksum}; }

/// Whole blocks, and a name in the folder.
std::size_t room_on_disk(std::size_t file_bytes) {
  return round_up<std::size_t>(file_bytes, 4096) + 64;
}

/// Nothing unless the file has this key, and the size that its head states.
std::optional<Seal> seal_if_entry_of(SampleKey key, const File& file) {
  struct {
    Seal seal;
    EntryHead head;
  } start;
  const bool fits =
      file.read(0, {reinterpret_cast<std::uint8_t*>(&start), sizeof start}) == sizeof start &&
      key.finds(start.head.key) &&
      sizeof(Seal) + start.head.head_bytes() + start.head.body_bytes == file.size();
  return fits ? std::optional(start.seal) : std::nullopt;
}

}  // namespace

/// Holds the folder's lock, under which entries' files are made, sized and removed, and counts
/// their room. Its file is that count, the count inverted, and where the dataset lies. The lock is
/// the kind that NFS shares, that a child does not inherit, and that ends with its process.
class DiskTier::Ledger {
 public:
  explicit Ledger(DiskTier& tier) : tier_(tier), in_process_(mutex()) {
    const std::filesystem::path path = tier.folder_ / "usage";
    if (access(path.c_str(), F_OK) != 0) create_directories(tier.folder_);
    file_ = Descriptor(open(path.c_str(), O_CREAT | O_RDWR | O_CLOEXEC, 0666));
    require_call(bool(file_));
    struct flock whole {};
    whole.l_type = F_WRLCK;
    // A process that was stopped while it had the lock must not hold up the others for good.
    for (int tries = 0; fcntl(file_.get(), F_SETLK, &whole) != 0; ++tries) {
      require_call((errno == EAGAIN || errno == EACCES) && tries < 50'000);
      std::this_thread::sleep_for(std::chrono::microseconds(100));
    }

    std::array<std::uint64_t, 2> words{};
    const bool is_sound =
        pread(file_.get(), words.data(), sizeof words, 0) == sizeof words && words[0] == ~words[1];
    tier_.used_ = words[0];
    if (!is_sound) count_again();
  }

  /// Also removes what is past the limit, which may have been larger before.
  void count_again() {
    std::size_t used = 0;
    for (const auto& file : std::filesystem::directory_iterator(tier_.folder_)) {
      std::error_code gone;
      const std::size_t bytes = file.file_size(gone);
      if (gone || file.path().filename() == "usage") continue;
      if (used + room_on_disk(bytes) + kOwnRoom <= tier_.limit_ || !remove(file.path(), gone))
        used += room_on_disk(bytes);
    }
    set_used(used);
  }

  /// A file of this size, in place of any that has its name. Closed if there is no room.
  Descriptor make_file(const std::filesystem::path& path, std::size_t bytes) {
    std::size_t used = tier_.used_;
    struct stat old {};
    if (stat(path.c_str(), &old) == 0 && unlink(path.c_str()) == 0)
      used -= std::min(used, room_on_disk(old.st_size));
    const bool fits = used + room_on_disk(bytes) + kOwnRoom <= tier_.limit_;
    set_used(used + (fits ? room_on_disk(bytes) : 0));
    if (!fits) return Descriptor();
    Descriptor file(open(path.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666));
    if (file && ftruncate(file.get(), static_cast<off_t>(bytes)) == 0) return file;
    const int error = errno;
    unlink(path.c_str());
    set_used(used);
    throw std::system_error(error, std::generic_category());
  }

 private:
  /// For the ledger and the folders.
  static constexpr std::size_t kOwnRoom = std::size_t{4} * 4096;

  /// The file's lock is the whole process's. A child that was forked meanwhile has its own mutex.
  static std::mutex& mutex() {
    static std::array<std::mutex, 251> by_process;
    return by_process[getpid() % by_process.size()];
  }

  void set_used(std::size_t bytes) {
    const std::array<std::uint64_t, 2> words{bytes, ~bytes};
    const std::string content =
        std::string(reinterpret_cast<const char*>(words.data()), sizeof words) + tier_.dataset_;
    require_call(pwrite(file_.get(), content.data(), content.size(), 0) >= 0);
    tier_.used_ = bytes;
  }

  DiskTier& tier_;
  std::lock_guard<std::mutex> in_process_;
  Descriptor file_;
};

DiskTier::DiskTier(const std::filesystem::path& root, const std::string& dataset, std::size_t bytes,
                   Notices& notices)
    : folder_(root / "samples" /
              text(kSampleCacheVersion, "-", std::hex, Digest().add(dataset).value())),
      dataset_(dataset),
      limit_(bytes),
      notices_(notices) {
  try {
    Ledger ledger(*this);
    if (used_ > limit_) ledger.count_again();
  } catch (const std::system_error& error) {
    stop_writing(error);
  }
}

void DiskTier::stop_writing(const std::system_error& error) {
  stopped_ = true;
  notices_.add("disk", text("stops at ", mebibytes(used_), ", because ", folder_.string(),
                            " cannot be written: ", error.code().message()));
}

std::filesystem::path DiskTier::file_of(SampleKey key) const {
  return folder_ / text(std::hex, key.place);
}

const EntryHead* DiskTier::read(SampleKey key, Sample& sample) const try {
  const File file(file_of(key).c_str());
  // The size is checked first, so that a damaged file asks for no memory.
  const std::optional<Seal> seal = seal_if_entry_of(key, file);
  if (!seal) {
    has_met_stale_ = true;
    return nullptr;
  }
  const std::size_t bytes = file.size() - sizeof(Seal);
  const std::span<std::uint8_t> entry = sample.allocate(bytes + KeptBody::kOverrun).first(bytes);
  if (file.read(sizeof(Seal), entry) != bytes || *seal != seal_for(crc32c(as_chars(entry))))
    return nullptr;
  return reinterpret_cast<const EntryHead*>(entry.data());
} catch (const std::system_error&) {
  return nullptr;
}

// One thread asks for every sample, so it opens the files only if they are likely to be stale.
bool DiskTier::holds(SampleKey key) const try {
  if (!has_met_stale_) return access(file_of(key).c_str(), F_OK) == 0;
  return seal_if_entry_of(key, File(file_of(key).c_str())).has_value();
} catch (const std::system_error&) {
  return false;
}

bool DiskTier::write(std::string_view head, Bytes body) try {
  if (stopped_) return false;
  const Seal seal = seal_for(crc32c(as_chars(body), crc32c(head)));
  const Descriptor file =
      Ledger(*this).make_file(file_of(head_in(head).key), sizeof seal + head.size() + body.size());
  if (!file) return false;
  for (std::string_view part : {std::string_view(reinterpret_cast<const char*>(&seal), sizeof seal),
                                head, as_chars(body)}) {
    while (!part.empty()) {
      const ssize_t count = ::write(file.get(), part.data(), part.size());
      require_call(count >= 0 || errno == EINTR);
      if (count > 0) part.remove_prefix(count);
    }
  }
  return true;
} catch (const std::system_error& error) {
  stop_writing(error);
  return false;
}

}  // namespace pinfeed::detail
