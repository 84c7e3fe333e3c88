#include "sources/shards/record_io/record_io_parts.h"

#include "core/text.h"
#include "sources/shards/little_endian.h"

namespace pinfeed::detail {
namespace {

constexpr std::string_view kRecordMagic = "\x0a\x23\xd7\xce";
constexpr std::size_t kPartHead = 8;

/// Calls visit(offset, size, is_first) for the bytes of each part of the record at `start`. Returns
/// where the record ends.
template <class Visit>
std::uint64_t each_record_part(ShardWindow& window, std::uint64_t start, const Visit& visit) {
  enum Flag : std::uint8_t { kWhole, kFirst, kMiddle, kLast };
  constexpr int kLengthBits = 29;
  const auto truncated = [&] {
    return ShardDamage(text("it is truncated: it stops within the record at byte ", start));
  };
  for (std::uint64_t at = start;;) {
    const std::string_view head = window.view_up_to(at, kPartHead);
    if (!kRecordMagic.starts_with(head.substr(0, kRecordMagic.size()))) {
      if (at == 0) throw ShardDamage("it is not a RecordIO file: it lacks the magic number");
      throw ShardDamage(text("it is damaged: there is no magic number at byte ", at));
    }
    if (head.size() < kPartHead) throw truncated();
    const auto word = little_endian<std::uint32_t>(head.substr(kRecordMagic.size()));
    const std::uint32_t flag = word >> kLengthBits;
    const std::uint64_t size = word % (1U << kLengthBits);
    if (flag > kLast || (flag == kWhole || flag == kFirst) != (at == start)) {
      throw ShardDamage(text("it is damaged: the part of a record at byte ", at, " is misplaced"));
    }
    const std::uint64_t end = at + kPartHead + (size + 3) / 4 * 4;
    if (end > window.size()) throw truncated();
    visit(at + kPartHead, size, at == start);
    if (flag == kWhole || flag == kLast) return end;
    at = end;
  }
}

}  // namespace

bool starts_with_record_magic(std::string_view bytes) { return bytes.starts_with(kRecordMagic); }

std::optional<ImageRecordHead> ImageRecordHead::parse(std::string_view start, std::uint64_t size) {
  if (size < kBytes) return {};
  ImageRecordHead head;
  head.count = little_endian<std::uint32_t>(start);
  if (head.image_offset() > size) return {};
  head.first = little_endian<float>(start.substr(head.count == 0 ? 4 : kBytes));
  if (head.count > 1) head.second = little_endian<float>(start.substr(kBytes + sizeof(float)));
  head.id = little_endian<std::uint64_t>(start.substr(8));
  return head;
}

RecordOutline outline_record(ShardWindow& window, std::uint64_t offset) {
  constexpr std::size_t kStartBytes = ImageRecordHead::kBytes + 2 * sizeof(float);
  RecordOutline record;
  std::string start;
  const std::uint64_t end =
      each_record_part(window, offset, [&](std::uint64_t at, std::uint64_t size, bool is_first) {
        record.payload_size += size + (is_first ? 0 : kRecordMagic.size());
        if (start.size() >= kStartBytes) return;
        if (!is_first) start += kRecordMagic;
        start += window.view(at, std::min<std::uint64_t>(size, kStartBytes));
      });
  record.offset = offset;
  record.stored_size = end - offset;
  record.head = ImageRecordHead::parse(start, record.payload_size);
  return record;
}

// The magic number is shorter than a part's head, so bytes move only towards the front.
std::span<std::uint8_t> join_record_parts(std::span<std::uint8_t> stored) {
  ShardWindow window({reinterpret_cast<const char*>(stored.data()), stored.size()});
  std::size_t joined = kPartHead;
  const std::uint64_t end =
      each_record_part(window, 0, [&](std::uint64_t at, std::uint64_t size, bool is_first) {
        if (!is_first) {
          std::ranges::copy(kRecordMagic, stored.data() + joined);
          joined += kRecordMagic.size();
          std::memmove(stored.data() + joined, stored.data() + at, size);
        }
        joined += size;
      });
  if (end != stored.size()) throw ShardDamage("the record ends early");
  return stored.subspan(kPartHead, joined - kPartHead);
}

}  // namespace pinfeed::detail
