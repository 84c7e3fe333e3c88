#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "storage/stored_file.h"

namespace pinfeed::detail {

/// Sections of bytes that say where a dataset's samples are: in memory, or mapped from the cache.
class Index {
 public:
  explicit Index(std::vector<std::string> sections);
  /// Splits the bytes of an index file, which `owner` keeps alive. Empty if they are cut short, or
  /// for another key or format version. It does not look at the checksum.
  static std::optional<Index> parse(std::string_view file, std::string_view key,
                                    std::shared_ptr<const void> owner);

  std::size_t size() const { return sections_.size(); }
  /// Throws SourceError if there is no such section.
  std::string_view operator[](std::size_t section) const;
  /// An index of `count` of these sections, which shares their memory. Throws SourceError if any is
  /// missing.
  Index slice(std::size_t first, std::size_t count) const;

  /// `write` passes the bytes of an index file to an Out, piece by piece.
  using Out = std::function<void(std::string_view)>;
  void write(std::string_view key, const Out& out) const { write(key, sections_, out); }
  static void write(std::string_view key, const std::vector<std::string_view>& sections,
                    const Out& out);

 private:
  Index() = default;

  std::shared_ptr<const void> owner_;
  std::vector<std::string_view> sections_;
};

class NewEntries;

struct BuiltIndex {
  Index index;
  bool worth_keeping = true;
};

/// The cached index for `key`, if it is whole and `is_fresh`. Otherwise one process builds and
/// stores it while the others wait. If it cannot be stored, it stays in memory.
Index cached_index(std::string_view key, const std::function<bool(const Index&)>& is_fresh,
                   const std::function<BuiltIndex()>& build, NewEntries* made = nullptr);

/// Hands over an index's sections, one at a time.
using SectionMaker = std::function<void(const Index::Out& add_section)>;

/// As cached_index, for an index that need not fit in memory: each section goes to the cache as it
/// is made. If the cache has no room, `build` is run again.
Index streamed_index(std::string_view key, const std::function<bool(const Index&)>& is_fresh,
                     const SectionMaker& build);

/// Makes a file of the bytes that `write` gives. It appears whole or not at all. Throws
/// SourceError.
void write_index_file(const std::filesystem::path& path,
                      const std::function<void(const Index::Out&)>& write);

/// The index that `file` holds, if it is whole and for `key`. It is read from a copy in the cache,
/// which ranks share and nobody overwrites.
std::optional<Index> stored_index(const StoredFile& file, std::string_view key);

}  // namespace pinfeed::detail
