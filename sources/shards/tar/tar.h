#pragma once

#include <optional>

#include "sources/shards/window.h"

namespace pinfeed::detail {

constexpr std::size_t kTarBlock = 512;

struct TarMember {
  std::string name;
  std::uint64_t offset = 0;  ///< of the data. Its header is the block before
  std::uint64_t size = 0;
  std::uint32_t header_hash = 0;  ///< tar_header_hash of that header
  bool is_link = false;           ///< it has no data then
};

/// Whether `block` starts with a header whose checksum is right.
bool is_tar_header(std::string_view block);
/// A short hash of a header's name and size, to tell that a member is still where it was.
std::uint32_t tar_header_hash(std::string_view block);

/// Whether `block` is still the header of a member with this size and extension, beside the member
/// whose header is `sibling`.
bool is_header_of(std::string_view block, std::uint64_t size, std::string_view extension,
                  std::string_view sibling);

/// Walks the files and links of a V7, ustar, GNU or PAX archive.
class TarReader {
 public:
  explicit TarReader(ShardWindow& window) : window_(window) {}

  /// The next member, or nothing at the end. Throws ShardDamage for anything that could hide a
  /// member.
  std::optional<TarMember> next();

 private:
  void check_end();

  ShardWindow& window_;
  std::uint64_t at_ = 0;
};

}  // namespace pinfeed::detail
