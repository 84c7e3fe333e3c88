// Damages a small database as libFuzzer's bytes say, and indexes it. Whatever passes the check of
// its pages must be safe for liblmdb, and have its values in the file.
//
// Links: sources/lmdb/cursor.cpp sources/lmdb/datum.cpp sources/lmdb/entries.cpp
// Links: sources/lmdb/pages.cpp sources/shards/table.cpp -llmdb
#include <lmdb.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <sstream>

#include "sources/lmdb/entries.h"

namespace pinfeed::detail {
namespace {

/// A text dataset with a branch page, several leaves, and values on pages of their own.
std::string write_sound_database(const std::string& path) {
  const auto require = [](int status) {
    if (status != MDB_SUCCESS) std::abort();
  };
  MDB_env* environment = nullptr;
  MDB_txn* transaction = nullptr;
  MDB_dbi database = 0;
  require(mdb_env_create(&environment));
  require(mdb_env_open(environment, path.c_str(), MDB_NOSUBDIR | MDB_NOLOCK | MDB_NOSYNC, 0600));
  require(mdb_txn_begin(environment, nullptr, 0, &transaction));
  require(mdb_dbi_open(transaction, nullptr, 0, &database));
  for (int i = 1; i <= 9; ++i) {
    for (std::string key : {"image-00000000", "label-00000000"}) {
      key += std::to_string(i);
      std::string value(i == 5 ? 3000 : 400, 'x');
      MDB_val spelled_key{key.size(), key.data()};
      MDB_val spelled_value{value.size(), value.data()};
      require(mdb_put(transaction, database, &spelled_key, &spelled_value, 0));
    }
  }
  require(mdb_txn_commit(transaction));
  mdb_env_close(environment);
  return (std::ostringstream() << std::ifstream(path).rdbuf()).str();
}

/// Each edit has four bytes: a page, two for a place in it, and the byte to put there.
std::string damaged(std::string file, std::span<const std::uint8_t> edits) {
  constexpr std::size_t kPage = 4096;
  constexpr std::size_t kMostEdits = 6;  // with more, almost nothing gets past the check
  constexpr std::uint8_t kCutHere = 255;
  edits = edits.first(std::min(edits.size(), 4 * kMostEdits));
  for (; edits.size() >= 4 && !file.empty(); edits = edits.subspan(4)) {
    const std::size_t place = (edits[1] + 256 * edits[2]) % kPage;
    if (edits[0] == kCutHere) {
      file.resize((edits[3] * kPage + place) % file.size());
    } else {
      file[(edits[0] * kPage + place) % file.size()] = static_cast<char>(edits[3]);
    }
  }
  return file;
}

void index_damaged_database(std::span<const std::uint8_t> edits) {
  static const int descriptor = memfd_create("database", 0);
  static const std::string path = "/proc/self/fd/" + std::to_string(descriptor);
  static const std::string sound = write_sound_database(path);
  const std::string file = damaged(sound, edits);
  if (ftruncate(descriptor, std::ssize(file)) != 0 ||
      pwrite(descriptor, file.data(), file.size(), 0) != std::ssize(file)) {
    std::abort();
  }
  ShardWindow window(file);
  ShardTable table;
  try {
    scan_lmdb_entries(path, window, true, table);
  } catch (const ShardDamage&) {
    if (file == sound) std::abort();
    return;
  }
  Rows rows;
  rows.add_part(table.rows.ends, table.rows.bytes);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const ByteRange value = LmdbRow::decode(rows[i].bytes).value;
    if (value.offset > file.size() || value.size > file.size() - value.offset) std::abort();
  }
}

}  // namespace
}  // namespace pinfeed::detail

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  pinfeed::detail::index_damaged_database({data, size});
  return 0;
}
