// Indexes libFuzzer's bytes as a RecordIO file, and as the payloads of well-framed records.
//
// Links: sources/shards/record_io/record_io_parts.cpp
// Links: sources/shards/record_io/record_io_samples.cpp
// Links: sources/shards/table.cpp
#include <cstdlib>

#include "sources/shards/record_io/record_io_parts.h"
#include "sources/shards/record_io/record_io_samples.h"

namespace pinfeed::detail {
namespace {

constexpr std::string_view kWritersMagic = "\x0a\x23\xd7\xce";

/// One record, which is cut into parts wherever the payload has an aligned magic number.
std::string framed(std::string_view payload) {
  std::string record;
  std::size_t start = 0;
  const auto add_part = [&](std::size_t end, std::uint32_t flag) {
    const std::uint32_t word = flag << 29 | static_cast<std::uint32_t>(end - start);
    record.append(kWritersMagic).append(reinterpret_cast<const char*>(&word), sizeof word);
    record.append(payload.substr(start, end - start)).append((4 - end % 4) % 4, '\0');
    start = end + kWritersMagic.size();
  };
  for (std::size_t at = 0; at < payload.size(); at += 4) {
    if (payload.substr(at).starts_with(kWritersMagic)) add_part(at, start == 0 ? 1 : 2);
  }
  add_part(payload.size(), start == 0 ? 0 : 3);
  return record;
}

std::string joined(std::string_view record) {
  std::vector<std::uint8_t> stored(record.begin(), record.end());
  const std::span<std::uint8_t> payload = join_record_parts(stored);
  return {payload.begin(), payload.end()};
}

/// If the file is indexed, each of its samples must be a whole record with the indexed labels.
void read_all_samples(std::string_view file) {
  ShardWindow window(file.size(), [&](std::uint64_t offset, std::span<std::uint8_t> into) {
    return file.copy(reinterpret_cast<char*>(into.data()), into.size(), offset);
  });
  ShardTable table;
  try {
    scan_record_io_samples(window, table);
  } catch (const ShardDamage&) {
    return;
  }
  Rows rows;
  rows.add_part(table.rows.ends, table.rows.bytes);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const RecordIORow row = RecordIORow::decode(rows[i].bytes);
    const std::string payload = joined(file.substr(row.offset, row.stored_size));
    const auto head = ImageRecordHead::parse(payload, payload.size());
    if (table.labels[i] == kNoLabel) continue;
    if (!head || class_of_float(head->first) != ShardTable::Label(table.labels[i])) std::abort();
  }
}

void read_as_record_io(std::string_view bytes) {
  if (joined(framed(bytes)) != bytes) std::abort();
  read_all_samples(bytes);

  // A byte gives the length of each payload, so that files of several records are easily found.
  std::string file;
  while (!bytes.empty()) {
    const std::string_view payload = bytes.substr(1, static_cast<std::uint8_t>(bytes[0]));
    file += framed(payload);
    bytes.remove_prefix(1 + payload.size());
  }
  read_all_samples(file);
}

}  // namespace
}  // namespace pinfeed::detail

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  pinfeed::detail::read_as_record_io({reinterpret_cast<const char*>(data), size});
  return 0;
}
