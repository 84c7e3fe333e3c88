// A file is kIndexMagic, then the key and each section as a word for its size and its bytes, then a
// word with the CRC-32C of all that.
#include "sources/index/index.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>
#include <fstream>
#include <utility>

#include "core/files/cache_entry.h"
#include "core/hashing/crc32c.h"
#include "core/messages/progress.h"
#include "core/text.h"
#include "sources/index/encoding.h"

namespace pinfeed::detail {
namespace {

/// Raise the version with any change to what a source puts in its sections, which includes what
/// counts as an image or a sample.
constexpr std::string_view kIndexMagic = "pinfeed-index 1\n";

/// Verifies the checksum through reads. Through the mapping, a failing disk would raise SIGBUS, and
/// every page would count as the process's memory.
bool checksum_holds(int descriptor, std::size_t size) {
  std::string buffer(std::size_t{1} << 17, '\0');
  const auto fill = [&](std::size_t at, std::size_t count) {
    return pread(descriptor, buffer.data(), count, static_cast<off_t>(at)) ==
           static_cast<ssize_t>(count);
  };
  const std::size_t end = size - 8;
  std::uint32_t crc = 0;
  for (std::size_t at = 0; at < end; at += buffer.size()) {
    const std::size_t count = std::min(buffer.size(), end - at);
    if (!fill(at, count)) return false;
    crc = crc32c({buffer.data(), count}, crc);
  }
  return fill(end, 8) && word_at(buffer, 0) == crc;
}

/// Reads the file into an anonymous mapping, for file systems where mapping it is not safe. Returns
/// MAP_FAILED if that fails.
void* map_a_copy(int descriptor, off_t size) {
  void* start = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  for (off_t done = 0, count = 0; start != MAP_FAILED && done < size; done += count) {
    count = pread(descriptor, static_cast<char*>(start) + done, size - done, done);
    if (count <= 0) munmap(std::exchange(start, MAP_FAILED), size);
  }
  return start;
}

std::optional<Index> map_index(const std::filesystem::path& entry, std::string_view key) {
  const int descriptor = open(entry.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) return {};
  const off_t size = lseek(descriptor, 0, SEEK_END);
  void* start = MAP_FAILED;
  if (size >= 8 && checksum_holds(descriptor, size)) {
    start = is_safe_to_map(descriptor) ? mmap(nullptr, size, PROT_READ, MAP_SHARED, descriptor, 0)
                                       : map_a_copy(descriptor, size);
  }
  close(descriptor);
  if (start == MAP_FAILED) return {};
  return Index::parse({static_cast<const char*>(start), static_cast<std::size_t>(size)}, key,
                      {start, [size](void* mapped) { munmap(mapped, size); }});
}

/// Passes the file's bytes to `out`, or none if the file does not start as an index does.
void copy_index(const StoredFile& file, const Index::Out& out) {
  const ReadAt read = file.stream();
  ProgressLine line(std::chrono::milliseconds(500));
  std::string piece(std::size_t{1} << 20, '\0');
  for (std::uint64_t at = 0; at < file.facts.size; at += piece.size()) {
    line.show(static_cast<double>(at) / static_cast<double>(file.facts.size),
              "pinfeed: fetching the index");
    const std::size_t count =
        read(at, {reinterpret_cast<std::uint8_t*>(piece.data()), piece.size()});
    if (at == 0 && !piece.starts_with(kIndexMagic)) return;
    out({piece.data(), count});
  }
}

void write_sections(std::string_view key, const SectionMaker& sections, const Index::Out& out) {
  std::uint32_t crc = 0;
  const auto put = [&](std::string_view bytes) {
    crc = crc32c(bytes, crc);
    out(bytes);
  };
  const auto word = [](std::uint64_t value) {
    std::string bytes;
    put_word(bytes, value);
    return bytes;
  };
  const auto put_section = [&](std::string_view section) {
    put(word(section.size()));
    put(section);
  };
  put(kIndexMagic);
  put_section(key);
  sections(put_section);
  out(word(crc));
}

std::optional<Index> fresh_index(const std::filesystem::path& entry, std::string_view key,
                                 const std::function<bool(const Index&)>& is_fresh) {
  std::optional<Index> index = map_index(entry, key);
  return index && is_fresh(*index) ? index : std::nullopt;
}

}  // namespace

Index::Index(std::vector<std::string> sections) {
  const auto kept = std::make_shared<std::vector<std::string>>(std::move(sections));
  sections_.assign(kept->begin(), kept->end());
  owner_ = kept;
}

std::optional<Index> Index::parse(std::string_view file, std::string_view key,
                                  std::shared_ptr<const void> owner) {
  if (!file.starts_with(kIndexMagic)) return {};
  file.remove_prefix(kIndexMagic.size());
  Index index;
  while (file.size() >= 16) {
    const std::uint64_t size = word_at(file, 0);
    if (size > file.size() - 16) return {};
    index.sections_.push_back(file.substr(8, size));
    file.remove_prefix(8 + size);
  }
  if (file.size() != 8 || index.size() == 0 || index[0] != key) return {};
  index.sections_.erase(index.sections_.begin());
  index.owner_ = std::move(owner);
  return index;
}

std::string_view Index::operator[](std::size_t section) const {
  require_in_index(section < size());
  return sections_[section];
}

Index Index::slice(std::size_t first, std::size_t count) const {
  require_in_index(first <= size() && count <= size() - first);
  Index part;
  part.owner_ = owner_;
  part.sections_.assign(sections_.data() + first, sections_.data() + first + count);
  return part;
}

void Index::write(std::string_view key, const std::vector<std::string_view>& sections,
                  const Out& out) {
  const auto add_all = [&](const Out& add_section) {
    for (const std::string_view section : sections) add_section(section);
  };
  write_sections(key, add_all, out);
}

Index cached_index(std::string_view key, const std::function<bool(const Index&)>& is_fresh,
                   const std::function<BuiltIndex()>& build, NewEntries* made) {
  const std::filesystem::path entry = cache_entry("indexes", key);
  if (entry.empty()) return build().index;
  const auto load = [&] { return fresh_index(entry, key, is_fresh); };
  if (const auto index = load()) return *index;
  const EntryLock lock(entry);
  if (const auto index = load()) return *index;

  const BuiltIndex built = build();
  if (!built.worth_keeping) return built.index;
  try {
    EntryDraft draft(entry);
    built.index.write(key, [&](std::string_view bytes) { draft.write(bytes); });
    if (draft.commit([&] { return load().has_value(); }) && made != nullptr) made->add(entry);
  } catch (const std::system_error&) {
    return built.index;
  }
  // Prefer the mapped file to the copy in memory, because all ranks share its pages.
  return load().value_or(built.index);
}

Index streamed_index(std::string_view key, const std::function<bool(const Index&)>& is_fresh,
                     const SectionMaker& build) {
  if (const std::filesystem::path entry = cache_entry("indexes", key); !entry.empty()) {
    const auto load = [&] { return fresh_index(entry, key, is_fresh); };
    if (const auto index = load()) return *index;
    const EntryLock lock(entry);
    if (const auto index = load()) return *index;
    try {
      EntryDraft draft(entry);
      write_sections(key, build, [&](std::string_view bytes) { draft.write(bytes); });
      draft.commit([&] { return load().has_value(); });
      if (const auto index = load()) return *index;
    } catch (const std::system_error&) {  // the cache has no room, so memory must do
    }
  }
  std::vector<std::string> sections;
  build([&](std::string_view section) { sections.emplace_back(section); });
  return Index(std::move(sections));
}

void write_index_file(const std::filesystem::path& path,
                      const std::function<void(const Index::Out&)>& write) {
  const std::filesystem::path draft = text(path.string(), ".", getpid(), ".part");
  std::ofstream out(draft, std::ios::binary);
  write([&](std::string_view bytes) { out << bytes; });
  out.close();
  std::error_code failure(out ? 0 : errno, std::generic_category());
  if (out) std::filesystem::rename(draft, path, failure);
  if (out && !failure) return;
  unlink(draft.c_str());
  throw SourceError(text("cannot write ", path.string(), ": ", failure.message()));
}

std::optional<Index> stored_index(const StoredFile& file, std::string_view key) {
  const std::filesystem::path entry =
      cache_entry("indexes", text("a copy of ", file.facts.identity, " ", file.facts.version));
  const auto load = [&] { return map_index(entry, key); };
  if (auto index = load()) return index;
  if (!entry.empty()) {
    const EntryLock lock(entry);
    if (auto index = load()) return index;
    try {
      EntryDraft draft(entry);
      copy_index(file, [&](std::string_view bytes) { draft.write(bytes); });
      NewEntries made;
      if (draft.commit([&] { return load().has_value(); })) made.add(entry);
      std::optional<Index> index = load();
      if (!index) made.remove_all();
      return index;
    } catch (const std::system_error&) {  // the cache has no room, so memory must do
    }
  }
  const auto bytes = std::make_shared<std::string>();
  copy_index(file, [&](std::string_view piece) { bytes->append(piece); });
  const std::string_view all = *bytes;
  if (all.size() < 8 ||
      crc32c(all.substr(0, all.size() - 8)) != word_at(all.substr(all.size() - 8), 0))
    return {};
  return Index::parse(all, key, bytes);
}

}  // namespace pinfeed::detail
