// libzip parses the directory and is then closed, because it lets only one thread read at a time.
#include "storage/zip/directory.h"

#include <zip.h>

#include <algorithm>
#include <exception>
#include <memory>
#include <optional>

#include "core/messages/progress.h"
#include "core/messages/warnings.h"
#include "core/text.h"
#include "pinfeed/error.h"
#include "storage/file_path.h"

namespace pinfeed::detail {
namespace {

/// Gives libzip the bytes of a StoredFile.
class LibzipInput {
 public:
  explicit LibzipInput(const StoredFile& file)
      : facts_(file.facts), read_(file.stream()), allowance_(4 * facts_.size + kWindowBytes) {}

  static zip_int64_t callback(void* self, void* data, zip_uint64_t size, zip_source_cmd_t command) {
    auto& input = *static_cast<LibzipInput*>(self);
    try {
      if (!input.failure_ || command == ZIP_SOURCE_ERROR) return input.answer(data, size, command);
    } catch (...) {  // it must not pass through C
      input.failure_ = std::current_exception();
    }
    return -1;
  }

  void rethrow_failure() const {
    if (failure_) std::rethrow_exception(failure_);
  }

  /// libzip has no call that gives a member's offset, but it goes there first when it opens the
  /// member. It is given blanks for the header, so that nothing is read.
  std::optional<std::uint64_t> offset_of(zip_t* archive, std::uint64_t index) {
    gives_blanks_ = true;
    first_seek_.reset();
    if (zip_file_t* member = zip_fopen_index(archive, index, ZIP_FL_COMPRESSED | ZIP_FL_ENCRYPTED))
      zip_fclose(member);
    return first_seek_;
  }

 private:
  static constexpr std::size_t kWindowBytes = 1 << 18;

  zip_int64_t answer(void* data, zip_uint64_t size, zip_source_cmd_t command) {
    switch (command) {
      case ZIP_SOURCE_SUPPORTS:
        return ZIP_SOURCE_SUPPORTS_SEEKABLE;
      case ZIP_SOURCE_STAT:
        static_cast<zip_stat_t*>(data)->size = facts_.size;
        static_cast<zip_stat_t*>(data)->valid |= ZIP_STAT_SIZE;
        return sizeof(zip_stat_t);
      case ZIP_SOURCE_READ:
        return static_cast<zip_int64_t>(read({static_cast<std::uint8_t*>(data), size}));
      case ZIP_SOURCE_SEEK: {
        const zip_int64_t to =
            zip_source_seek_compute_offset(at_, facts_.size, data, size, &error_);
        if (to < 0) return -1;
        at_ = to;
        if (!first_seek_) first_seek_ = at_;
        return 0;
      }
      case ZIP_SOURCE_TELL:
        return static_cast<zip_int64_t>(at_);
      case ZIP_SOURCE_ERROR:
        return zip_error_to_data(&error_, data, size);
      default:
        return 0;
    }
  }

  /// libzip asks for a few bytes at a time.
  std::size_t read(std::span<std::uint8_t> into) {
    if (gives_blanks_) {
      std::ranges::fill(into, 0);
      return into.size();
    }
    if (at_ < window_start_ || at_ + into.size() > window_start_ + window_.size()) {
      if (on_progress) on_progress();
      window_start_ = at_;
      window_.resize(std::max(kWindowBytes, into.size()));
      window_.resize(read_(at_, window_));
    }
    const std::span held = std::span(window_).subspan(at_ - window_start_);
    const std::size_t count = std::min(into.size(), held.size());
    // libzip reads a directory for each end record that it finds, and there can be thousands.
    if (count > allowance_) {
      throw SourceError(text(facts_.name, ": it has many directories, as a zip bomb does"));
    }
    allowance_ -= count;
    std::copy_n(held.begin(), count, into.begin());
    at_ += count;
    return count;
  }

  const StoredFile::Facts& facts_;
  ReadAt read_;
  std::uint64_t allowance_;
  std::uint64_t at_ = 0;
  std::uint64_t window_start_ = 0;
  std::vector<std::uint8_t> window_;
  bool gives_blanks_ = false;
  std::optional<std::uint64_t> first_seek_;
  zip_error_t error_{};
  std::exception_ptr failure_;
};

using LibzipArchive = std::unique_ptr<zip_t, void (*)(zip_t*)>;

[[noreturn]] void refuse_archive(const StoredFile& file, std::string_view cause) {
  throw SourceError(text(file.facts.name, ": it cannot be read as a zip archive (", cause,
                         "). If it was cut short, copy it again; if it is in parts, join them"));
}

LibzipArchive open_with_libzip(const StoredFile& file, LibzipInput& input) {
  if (file.facts.size == 0) refuse_archive(file, "it is empty");
  zip_error_t error{};
  const std::unique_ptr<zip_error_t, void (*)(zip_error_t*)> message(&error, zip_error_fini);
  zip_source_t* source = zip_source_function_create(LibzipInput::callback, &input, &error);
  if (source == nullptr) throw std::bad_alloc();
  LibzipArchive archive(zip_open_from_source(source, ZIP_RDONLY, &error), zip_discard);
  if (!archive) zip_source_free(source);
  input.rethrow_failure();
  if (!archive) refuse_archive(file, zip_error_strerror(&error));
  return archive;
}

}  // namespace

ZipDirectory::ZipDirectory(const StoredFile& file) {
  LibzipInput input(file);
  const LibzipArchive archive = open_with_libzip(file, input);
  const auto count = static_cast<std::uint64_t>(zip_get_num_entries(archive.get(), 0));
  members.reserve(count);
  for (std::uint64_t index = 0; index < count; ++index) {
    if (index % 4096 == 0 && on_progress) on_progress();
    zip_stat_t stated;
    if (zip_stat_index(archive.get(), index, 0, &stated) != 0) {
      refuse_archive(file, zip_strerror(archive.get()));
    }
    std::string spelled = stated.name;
    std::ranges::replace(spelled, '\\', '/');
    spelled = without_dots(spelled);
    const auto offset = stated.comp_size == 0 ? 0 : input.offset_of(archive.get(), index);
    if (!offset) refuse_archive(file, text("its member ", spelled, " lies past its end"));
    members.push_back({.offset = *offset,
                       .packed_size = stated.comp_size,
                       .size = stated.size,
                       .name_start = names.size(),
                       .name_size = static_cast<std::uint32_t>(spelled.size()),
                       .crc = stated.crc,
                       .method = stated.comp_method,
                       .is_encrypted = stated.encryption_method != ZIP_EM_NONE});
    names += spelled;
  }
  names.shrink_to_fit();
  set_extents(file.facts);
  sort_by_name(file.facts);
}

// Only a member's own header tells how long that header is, so the next member is the bound.
void ZipDirectory::set_extents(const StoredFile::Facts& file) {
  constexpr std::uint64_t kLongestHeader = kZipHeaderBytes + 2 * std::uint64_t{0xffff};
  std::ranges::sort(members, std::greater(), &ZipMember::offset);
  std::uint64_t end = file.size;
  for (ZipMember& member : members) {
    if (member.packed_size == 0) continue;
    const std::uint64_t room = end - member.offset;
    if (room < kZipHeaderBytes || member.packed_size > room - kZipHeaderBytes) {
      throw SourceError(text(file.name, ": its member ", name(member), " overlaps ",
                             end == file.size ? "its end" : "another",
                             ", so it is damaged or a zip bomb"));
    }
    member.extent = std::min(room, kLongestHeader + member.packed_size);
    end = member.offset;
  }
}

void ZipDirectory::sort_by_name(const StoredFile::Facts& file) {
  std::ranges::sort(members, [&](const ZipMember& first, const ZipMember& second) {
    const int order = name(first).compare(name(second));
    return order != 0 ? order < 0 : first.name_start > second.name_start;
  });
  std::string_view repeated;
  const auto earlier =
      std::unique(members.begin(), members.end(), [&](const auto& first, const auto& second) {
        if (name(first) != name(second)) return false;
        if (!name(first).ends_with('/')) repeated = name(first);
        return true;
      });
  members.erase(earlier, members.end());
  if (repeated.empty()) return;
  warn(text(file.name, ": some members have the same name, such as ", repeated,
            ". Only the last of each is read, as if the archive were unpacked"));
}

}  // namespace pinfeed::detail
