#pragma once

#include <lmdb.h>

#include <memory>
#include <optional>

#include "sources/shards/window.h"

namespace pinfeed::detail {

/// Goes through a database's keys with liblmdb, on one thread. It takes no lock and writes nothing.
/// Values are given as places in the file, so that they can be read later without liblmdb.
class LmdbCursor {
 public:
  struct Entry {
    std::string_view key;  ///< valid while the cursor lives
    ByteRange value;
  };

  /// `window` shows the file at `path`. Every member throws ShardDamage.
  LmdbCursor(const std::string& path, ShardWindow& window);

  /// These move the cursor, and return nothing once it is past the last key.
  std::optional<Entry> first() { return move(MDB_FIRST); }
  std::optional<Entry> next() { return move(MDB_NEXT); }
  /// Where the value of `key` lies, if there is one. The cursor does not move.
  std::optional<ByteRange> find(std::string_view key) const;

 private:
  std::optional<Entry> move(MDB_cursor_op where);
  ByteRange place_of(const MDB_val& value) const;

  std::unique_ptr<MDB_env, void (*)(MDB_env*)> environment_{nullptr, mdb_env_close};
  std::unique_ptr<MDB_txn, void (*)(MDB_txn*)> transaction_{nullptr, mdb_txn_abort};
  std::unique_ptr<MDB_cursor, void (*)(MDB_cursor*)> cursor_{nullptr, mdb_cursor_close};
  MDB_dbi database_ = 0;
  bool has_text_keys_ = false;
  char* mapping_ = nullptr;  // where liblmdb has the file's first byte; null if there is no key
  std::size_t mapping_size_ = 0;
  std::uint64_t moves_ = 0;
};

}  // namespace pinfeed::detail
