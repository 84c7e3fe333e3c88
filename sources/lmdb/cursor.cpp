#include "sources/lmdb/cursor.h"

#include <sys/mman.h>

#include "core/text.h"
#include "sources/lmdb/pages.h"

namespace pinfeed::detail {
namespace {

/// Returns false for a key that is not there.
bool lmdb_succeeded(int status) {
  if (status == MDB_SUCCESS || status == MDB_NOTFOUND) return status == MDB_SUCCESS;
  throw ShardDamage(text("liblmdb cannot read it: ", mdb_strerror(status)));
}

}  // namespace

LmdbCursor::LmdbCursor(const std::string& path, ShardWindow& window) {
  const std::string headers = lmdb_headers(window);
  const std::optional<std::uint64_t> first_key = check_lmdb_pages(window);
  if (!first_key) return;

  MDB_env* environment = nullptr;
  lmdb_succeeded(mdb_env_create(&environment));
  environment_.reset(environment);
  // liblmdb raises the map size to the size in use. The writer's own is often a terabyte.
  lmdb_succeeded(mdb_env_set_mapsize(environment, 1));
  lmdb_succeeded(mdb_env_open(environment, path.c_str(),
                              MDB_RDONLY | MDB_NOLOCK | MDB_NOSUBDIR | MDB_NORDAHEAD, 0));
  MDB_txn* transaction = nullptr;
  lmdb_succeeded(mdb_txn_begin(environment, nullptr, MDB_RDONLY, &transaction));
  transaction_.reset(transaction);
  if (lmdb_headers(window) != headers) {
    throw ShardDamage("it is being written to; open it once the writer has finished");
  }
  lmdb_succeeded(mdb_dbi_open(transaction, nullptr, 0, &database_));
  unsigned flags = 0;
  lmdb_succeeded(mdb_dbi_flags(transaction, database_, &flags));
  has_text_keys_ = (flags & MDB_INTEGERKEY) == 0;
  MDB_cursor* cursor = nullptr;
  lmdb_succeeded(mdb_cursor_open(transaction, database_, &cursor));
  cursor_.reset(cursor);

  // liblmdb does not tell where its mapping starts, but the first key's offset is known.
  MDB_val key{};
  MDB_val value{};
  if (!lmdb_succeeded(mdb_cursor_get(cursor, &key, &value, MDB_FIRST))) return;
  mapping_ = static_cast<char*>(key.mv_data) - *first_key;
  MDB_envinfo facts{};
  lmdb_succeeded(mdb_env_info(environment, &facts));
  mapping_size_ = facts.me_mapsize;
}

std::optional<LmdbCursor::Entry> LmdbCursor::move(MDB_cursor_op where) {
  if (mapping_ == nullptr) return {};
  // Release the visited pages now and then, or they would all count as the process's memory.
  constexpr std::uint64_t kMovesBetweenReleases = 4096;
  if (++moves_ % kMovesBetweenReleases == 0) madvise(mapping_, mapping_size_, MADV_DONTNEED);
  MDB_val key{};
  MDB_val value{};
  if (!lmdb_succeeded(mdb_cursor_get(cursor_.get(), &key, &value, where))) return {};
  return Entry{{static_cast<const char*>(key.mv_data), key.mv_size}, place_of(value)};
}

std::optional<ByteRange> LmdbCursor::find(std::string_view key) const {
  if (mapping_ == nullptr || !has_text_keys_) return {};
  std::string wanted(key);
  MDB_val spelled{wanted.size(), wanted.data()};
  MDB_val value{};
  if (!lmdb_succeeded(mdb_get(transaction_.get(), database_, &spelled, &value))) return {};
  return place_of(value);
}

ByteRange LmdbCursor::place_of(const MDB_val& value) const {
  return {static_cast<std::uint64_t>(static_cast<char*>(value.mv_data) - mapping_), value.mv_size};
}

}  // namespace pinfeed::detail
