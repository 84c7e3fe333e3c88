#include "sources/lmdb/pages.h"

#include <lmdb.h>

#include <vector>

#include "core/text.h"
#include "sources/shards/little_endian.h"

namespace pinfeed::detail {
namespace {

/// These structs are the file's own layout, as a 64-bit machine writes it.
struct LmdbPageHead {
  std::uint64_t number;
  std::uint16_t unused, flags;
  std::uint16_t offsets_end, nodes_start;  // the nodes' 16-bit offsets follow this head
};

struct LmdbTree {
  std::uint32_t page_size;  // only in the tree of free pages
  std::uint16_t flags, depth;
  std::uint64_t branch_pages, leaf_pages, overflow_pages, entries, root;
};

/// LMDB's meta page. The first two pages are such, and commits write to them in turn.
struct LmdbHeader {
  LmdbPageHead page;
  std::uint32_t magic, version;
  std::uint64_t address, map_size;
  LmdbTree free_pages, keys;
  std::uint64_t last_page, transaction;
};

/// The head of an entry in a page. The key follows it. In a leaf the value comes next, or else the
/// number of the overflow page where the value starts.
struct LmdbNode {
  std::uint32_t size;   // of the value; in a branch, the low bits of the child's page
  std::uint16_t flags;  // in a branch, the high bits
  std::uint16_t key_size;
};

constexpr std::uint64_t kNoLmdbPage = ~std::uint64_t{0};

LmdbHeader lmdb_header_at(ShardWindow& window, std::uint64_t offset) {
  constexpr std::uint32_t kMagic = 0xbeefc0de;
  const std::string_view start = window.view_up_to(std::min(offset, window.size()), 32);
  const auto has_magic_at = [&](std::size_t at) {
    return start.size() >= at + 4 && little_endian<std::uint32_t>(start.substr(at)) == kMagic;
  };
  if (offset == 0 && !has_magic_at(sizeof(LmdbPageHead))) {
    if (!has_magic_at(12) && !has_magic_at(24)) throw ShardDamage("it is not an LMDB database");
    throw ShardDamage(
        "it was written by LMDB 1.0 or on a 32-bit machine, and pinfeed reads the 64-bit format "
        "of LMDB 0.9; copy it with mdb_dump and that version's mdb_load");
  }
  const auto header = little_endian<LmdbHeader>(window.view(offset, sizeof(LmdbHeader)));
  const std::uint32_t page_size = header.free_pages.page_size;
  if (header.magic != kMagic || header.version != 1 || !std::has_single_bit(page_size) ||
      page_size < 256 || page_size > 65536 || (offset != 0 && offset != page_size) ||
      header.last_page >= std::uint64_t{1} << 40) {
    throw ShardDamage(text("it is damaged: its header at byte ", offset, " makes no sense"));
  }
  return header;
}

class LmdbPageCheck {
 public:
  LmdbPageCheck(ShardWindow& window, const LmdbHeader& header)
      : window_(window), header_(header), page_size_(header.free_pages.page_size) {}

  std::optional<std::uint64_t> run() {
    constexpr int kDeepest = 30;
    const LmdbTree& tree = header_.keys;
    if (tree.root == kNoLmdbPage) return {};
    if ((tree.flags & ~(MDB_REVERSEKEY | MDB_INTEGERKEY)) != 0) {
      throw ShardDamage(
          "it allows several values for a key (dupsort), which pinfeed does not read");
    }
    if (tree.depth < 1 || tree.depth > kDeepest) refuse(tree.root);
    std::vector<std::uint64_t> pages{tree.root};
    for (int level = 1; level < tree.depth; ++level) pages = children_of(pages);
    for (const std::uint64_t leaf : pages) check_leaf(leaf);
    if (entries_ != tree.entries) {
      throw ShardDamage(
          text("it is damaged: it has ", entries_, " of its ", tree.entries, " keys"));
    }
    return first_key_;
  }

 private:
  static constexpr std::uint16_t kBranch = 1, kLeaf = 2;

  [[noreturn]] static void refuse(std::uint64_t page) {
    throw ShardDamage(text("it is damaged: page ", page, " makes no sense"));
  }

  /// Throws unless the file holds `size` bytes from the start of `page`.
  void require_in_file(std::uint64_t page, std::uint64_t size) const {
    if (page < 2 || page > header_.last_page) refuse(page);
    if (page * page_size_ + size <= window_.size()) return;
    throw ShardDamage(text("it is truncated: it has ", window_.size(), " of its ",
                           (header_.last_page + 1) * page_size_, " bytes"));
  }

  /// Calls visit(node, offset of its key, the page's bytes after the key).
  template <class Visit>
  void each_node(std::uint64_t number, std::uint16_t kind, const Visit& visit) {
    require_in_file(number, page_size_);
    const std::string_view page = window_.view(number * page_size_, page_size_);
    const auto head = little_endian<LmdbPageHead>(page);
    const std::size_t fewest_nodes = kind == kBranch ? 2 : 1;
    constexpr std::uint16_t kKindBits = 0x6f;
    if (head.number != number || (head.flags & kKindBits) != kind || head.offsets_end % 2 != 0 ||
        head.offsets_end < sizeof head + 2 * fewest_nodes || head.offsets_end > page_size_) {
      refuse(number);
    }
    for (std::size_t at = sizeof head; at < head.offsets_end; at += 2) {
      const std::size_t start = little_endian<std::uint16_t>(page.substr(at));
      const std::size_t key = start + sizeof(LmdbNode);
      if (start % 2 != 0 || start < head.offsets_end || key > page_size_) refuse(number);
      const auto node = little_endian<LmdbNode>(page.substr(start));
      if (key + node.key_size > page_size_) refuse(number);
      visit(node, number * page_size_ + key, page.substr(key + node.key_size));
    }
  }

  std::vector<std::uint64_t> children_of(const std::vector<std::uint64_t>& branches) {
    std::vector<std::uint64_t> children;
    for (const std::uint64_t branch : branches) {
      each_node(branch, kBranch, [&](const LmdbNode& node, std::uint64_t, std::string_view) {
        children.push_back(node.size | std::uint64_t{node.flags} << 32);
        require_in_file(children.back(), page_size_);
      });
      if (children.size() > window_.size() / page_size_) refuse(branch);  // pages are in a loop
    }
    return children;
  }

  void check_leaf(std::uint64_t leaf) {
    constexpr std::uint16_t kOnOtherPages = 1, kNamedDatabase = 2;
    each_node(leaf, kLeaf, [&](const LmdbNode& node, std::uint64_t key, std::string_view rest) {
      if (entries_++ == 0) first_key_ = key;
      if (node.flags == kNamedDatabase) {
        throw ShardDamage(
            "it holds named databases, and pinfeed reads only the main one; copy the images' "
            "database into a file of its own");
      }
      if (node.flags == kOnOtherPages && rest.size() >= sizeof(std::uint64_t)) {
        const auto first = little_endian<std::uint64_t>(rest);
        const std::uint64_t size = sizeof(LmdbPageHead) + node.size;
        require_in_file(first, size);
        if (first + (size - 1) / page_size_ > header_.last_page) refuse(leaf);
      } else if (node.flags != 0 || node.size > rest.size()) {
        refuse(leaf);
      }
    });
  }

  ShardWindow& window_;
  LmdbHeader header_;
  std::uint64_t page_size_;
  std::uint64_t entries_ = 0;
  std::optional<std::uint64_t> first_key_;
};

}  // namespace

std::string lmdb_headers(ShardWindow& window) {
  const std::uint64_t second = lmdb_header_at(window, 0).free_pages.page_size;
  return std::string(window.view(0, second + sizeof(LmdbHeader)));
}

std::optional<std::uint64_t> check_lmdb_pages(ShardWindow& window) {
  const LmdbHeader first = lmdb_header_at(window, 0);
  const LmdbHeader second = lmdb_header_at(window, first.free_pages.page_size);
  return LmdbPageCheck(window, second.transaction > first.transaction ? second : first).run();
}

}  // namespace pinfeed::detail
