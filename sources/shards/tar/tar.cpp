#include "sources/shards/tar/tar.h"

#include <algorithm>

#include "core/hashing/crc32c.h"
#include "core/spelling/lower.h"
#include "core/spelling/number.h"
#include "core/text.h"

namespace pinfeed::detail {
namespace {

/// The limit on a member's extended header, and on the zeros that pad the end of an archive.
constexpr std::size_t kMostTarOverhead = 4 << 20;
constexpr const char* kSparseMember = "it has a sparse member; write it again without --sparse";

std::string_view up_to_nul(std::string_view field) { return field.substr(0, field.find('\0')); }
bool is_all_nul(std::string_view bytes) { return bytes.find_first_not_of('\0') == bytes.npos; }

/// Parses a header's number. It is octal or, as GNU tar writes sizes from 8 GiB up, big-endian
/// after a byte of 0x80.
std::optional<std::uint64_t> tar_number(std::string_view field) {
  if (field.front() == '\x80') {
    std::uint64_t value = 0;
    for (const char byte : field.substr(1)) {
      if (value >> 56 != 0) return {};
      value = value << 8 | static_cast<std::uint8_t>(byte);
    }
    return value;
  }
  field = up_to_nul(field);
  const std::size_t first = field.find_first_not_of(' ');
  if (first == field.npos) return 0;
  return spelled_number<std::uint64_t>(field.substr(first, field.find_last_not_of(' ') + 1 - first),
                                       8);
}

std::string name_in_header(std::string_view header) {
  const std::string_view name = up_to_nul(header.substr(0, 100));
  // GNU's headers keep other things where ustar's have the start of a long name.
  const bool is_ustar = up_to_nul(header.substr(257, 6)) == "ustar";
  const std::string_view prefix = is_ustar ? up_to_nul(header.substr(345, 155)) : "";
  return std::string(prefix).append(prefix.empty() ? "" : "/").append(name);
}

/// What extended headers say of the member after them.
struct TarOverrides {
  std::optional<std::string> name;
  std::optional<std::uint64_t> size;

  /// Each record is "LENGTH KEY=VALUE\n", and the length counts all of it.
  bool read_pax(std::string_view records) {
    while (!records.empty() && records.front() != '\0') {
      const std::size_t space = records.find(' ');
      const std::uint64_t length =
          spelled_number<std::uint64_t>(records.substr(0, space)).value_or(0);
      const std::size_t equals = records.substr(0, length).find('=');
      if (length > records.size() || equals == records.npos || records[length - 1] != '\n') {
        return false;
      }
      const std::string_view key = records.substr(space + 1, equals - space - 1);
      const std::string_view value = records.substr(equals + 1, length - equals - 2);
      if (key.starts_with("GNU.sparse.")) throw ShardDamage(kSparseMember);
      if (key == "path") name = value;
      if (key == "size") size = spelled_number<std::uint64_t>(value);
      if (key == "size" && !size) return false;
      records.remove_prefix(length);
    }
    return true;
  }
};

}  // namespace

bool is_tar_header(std::string_view block) {
  if (block.size() < kTarBlock) return false;
  const std::string_view field = block.substr(148, 8);
  // The checksum's own field is summed as spaces. Some old writers summed signed bytes.
  std::uint32_t sum = 8 * ' ';
  std::uint32_t high_bytes = 0;
  for (const std::string_view part : {block.substr(0, 148), block.substr(156, kTarBlock - 156)}) {
    for (const char byte : part) {
      sum += static_cast<std::uint8_t>(byte);
      high_bytes += static_cast<std::uint8_t>(byte) >> 7;
    }
  }
  const auto stated = tar_number(field);
  return stated == sum || stated == sum - 256 * high_bytes;
}

std::uint32_t tar_header_hash(std::string_view block) {
  return crc32c(block.substr(124, 12), crc32c(block.substr(0, 100))) >> 11;
}

bool is_header_of(std::string_view block, std::uint64_t size, std::string_view extension,
                  std::string_view sibling) {
  // A size or a name that an extended header gives is left at zero, or cut short, in this one.
  const std::optional<std::uint64_t> stated = tar_number(block.substr(124, 12));
  if (!is_tar_header(block) || (stated != size && stated != 0)) return false;
  const std::string_view name = up_to_nul(block.substr(0, 100));
  const std::size_t key = name.find('.', name.rfind('/') + 1);
  if (name.size() >= 99 || key == name.npos) return true;
  const auto is_ascii = [](unsigned char c) { return c < 0x80; };
  return name.substr(0, key) == sibling.substr(0, key) &&
         (lower(name.substr(key + 1)) == extension || !std::ranges::all_of(extension, is_ascii));
}

std::optional<TarMember> TarReader::next() {
  TarOverrides overrides;
  for (;;) {
    const std::uint64_t start = at_;
    const auto damaged = [&] {
      return ShardDamage(text("the header at byte ", start, " is damaged"));
    };
    if (at_ + kTarBlock > window_.size()) {
      throw ShardDamage(
          text("it is truncated: it stops at byte ", window_.size(), " with no end marker"));
    }
    const std::string_view header = window_.view(at_, kTarBlock);
    if (is_all_nul(header)) {
      check_end();
      return {};
    }
    if (!is_tar_header(header)) throw at_ == 0 ? ShardDamage("it is not a tar file") : damaged();
    const auto stated_size = tar_number(header.substr(124, 12));
    if (!stated_size) throw damaged();

    const char type = header[156];
    const bool extends = std::string_view("xXgLK").find(type) != std::string_view::npos;
    TarMember member{overrides.name ? *overrides.name : name_in_header(header), at_ + kTarBlock,
                     extends ? *stated_size : overrides.size.value_or(*stated_size),
                     tar_header_hash(header), type == '1' || type == '2'};
    if (type >= '1' && type <= '6') member.size = 0;  // links, devices, folders and pipes
    if (member.size > window_.size() - member.offset) {
      throw ShardDamage(
          text("it is truncated: it stops at byte ", window_.size(), ", within ", member.name));
    }
    at_ = member.offset + (member.size + kTarBlock - 1) / kTarBlock * kTarBlock;

    if (extends) {
      if (member.size > kMostTarOverhead) throw damaged();
      const std::string_view data = window_.view(member.offset, member.size);
      if (type == 'L') overrides.name = up_to_nul(data);
      if ((type == 'x' || type == 'X') && !overrides.read_pax(data)) throw damaged();
      continue;
    }
    if (type == 'S') throw ShardDamage(kSparseMember);
    if (type == 'M') throw ShardDamage("it is a later volume of a multi-volume archive");
    if (type == '0' || type == '\0' || type == '7' || member.is_link) return member;
    overrides = {};
  }
}

// A header that was overwritten with zeros looks like the end, and so does the unwritten part of a
// download.
void TarReader::check_end() {
  const std::string_view rest = window_.view_up_to(at_, kMostTarOverhead);
  if (!is_all_nul(rest)) {
    throw ShardDamage(text("data follows the end marker at byte ", at_,
                           ": it is damaged, or several archives joined"));
  }
  if (at_ + rest.size() < window_.size()) {
    throw ShardDamage(text("it is damaged or incomplete: only zeros follow byte ", at_));
  }
}

}  // namespace pinfeed::detail
