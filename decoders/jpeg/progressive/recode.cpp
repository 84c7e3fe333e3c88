#include "decoders/jpeg/progressive/recode.h"

#include <array>
#include <bit>
#include <cstdlib>
#include <cstring>

#include "decoders/jpeg/libjpeg.h"

namespace pinfeed::detail {
namespace {

/// A Huffman code for writing. A symbol that it lacks has length 0.
struct CodeWords {
  explicit CodeWords(Bytes table) {
    std::uint32_t next = 0;
    std::size_t symbol = 16;
    for (std::uint8_t length = 1; length <= 16; ++length, next *= 2) {
      for (int i = 0; i < table[length - 1]; ++i) words[table[symbol++]] = {next++, length};
    }
  }

  struct Word {
    std::uint32_t bits = 0;
    std::uint32_t length = 0;
  };
  std::array<Word, 256> words;
};

/// Writes blocks without stuffing. The caller keeps kMostMcuBytes of room ahead of it.
class BlockWriter {
 public:
  static constexpr std::size_t kMostMcuBytes = 10 * 64 * 4 + 8;

  std::size_t bits_written() const { return 8 * bytes_ + count_; }
  /// Whether every value so far had a code.
  bool is_sound() const { return !lacked_code_; }
  void write_to(std::uint8_t* scan) { scan_ = scan; }

  void put_dc(const CodeWords& code, int difference) { put(code, 0, difference); }

  void put_ac(const CodeWords& code, const std::int16_t* block, std::uint64_t nonzero) {
    int last = 0;
    for (; nonzero != 0; nonzero &= nonzero - 1) {
      const int k = std::countr_zero(nonzero);
      int zeros = k - std::exchange(last, k) - 1;
      for (; zeros > 15; zeros -= 16) put(code, 15, 0);
      put(code, zeros, block[k]);
    }
    if (last != 63) put(code, 0, 0);
  }

 private:
  void put(const CodeWords& code, int zeros, int value) {
    const unsigned size = std::bit_width(static_cast<unsigned>(std::abs(value)));
    const CodeWords::Word word = code.words[16 * zeros + std::min(size, 15U)];
    lacked_code_ |= word.length == 0;
    const std::uint64_t low_bits = (value + (value >> 31)) & ((1U << size) - 1);
    pending_ = (pending_ << word.length | word.bits) << size | low_bits;
    count_ += word.length + size;
    const std::uint64_t from_top = __builtin_bswap64(pending_ << ((64 - count_) & 63));
    std::memcpy(scan_ + bytes_, &from_top, sizeof from_top);
    bytes_ += count_ / 8;
    count_ %= 8;
  }

  std::uint8_t* scan_ = nullptr;
  std::size_t bytes_ = 0;
  std::uint64_t pending_ = 0;  // its low count_ bits do not fill a byte yet
  unsigned count_ = 0;
  bool lacked_code_ = false;
};

/// The same frame, as one scan with the standard's tables.
JpegHeader as_baseline(JpegHeader header) {
  static constexpr std::array<std::uint8_t, 5> kGrayScan{1, 0x00, 0, 63, 0};
  static constexpr std::array<std::uint8_t, 9> kColourScan{1, 0x00, 2, 0x11, 3, 0x11, 0, 63, 0};
  header.scan = header.components == 1 ? Bytes(kGrayScan) : Bytes(kColourScan);
  header.restart_interval = 0;
  header.huffman = {};
  for (int id = 0; id < std::min(header.components, 2); ++id) {
    for (const int is_ac : {0, 1}) header.huffman[is_ac][id] = standard_code(is_ac != 0, id != 0);
  }
  return header;
}

}  // namespace

std::optional<IndexedScan> recode(Bytes file, const JpegHeader& header, ProgressiveDecoder& decoder,
                                  std::vector<std::uint8_t>& body) {
  static const std::array kDcCodes{CodeWords(standard_code(false, false)),
                                   CodeWords(standard_code(false, true))};
  static const std::array kAcCodes{CodeWords(standard_code(true, false)),
                                   CodeWords(standard_code(true, true))};
  kernel::ScanImage image{};
  if (!describe_frame(header, Rect::of(header.size), image) ||
      !decoder.read_coefficients(file, header, image)) {
    return {};
  }
  image.segment_blocks = image.mcus * image.mcu_blocks;
  const kernel::Runs runs = choose_runs(image, file.size());
  const std::size_t scan_start = seek_point_bytes(image, runs);
  body.assign(scan_start + file.size() + file.size() / 4, 0);

  BlockWriter writer;
  kernel::SeekPoint state{};
  for (unsigned mcu = 0; mcu < image.mcus; ++mcu) {
    const std::size_t most = scan_start + writer.bits_written() / 8 + BlockWriter::kMostMcuBytes;
    if (body.size() < most) body.resize(most + most / 4);
    writer.write_to(&body[scan_start]);
    for (std::size_t c = 0; c < image.components; ++c) {
      const kernel::ScanComponent& component = image.component[c];
      const Coefficients& known = decoder.coefficients(c);
      for (unsigned i = 0; i < component.h * component.v; ++i) {
        const unsigned x = mcu % image.mcus_across * component.h + i % component.h;
        const unsigned y = mcu / image.mcus_across * component.v + i / component.h;
        // An MCU can reach past the image. Its blocks there are written flat.
        const bool exists = x < component.across && y < component.down;
        const std::size_t number = exists ? std::size_t{y} * component.across + x : 0;
        const std::int16_t* block = known.blocks[number].data();
        const auto before = static_cast<std::int16_t>(state.dc[c]);
        if (exists) state.dc[c] = block[0];
        writer.put_dc(kDcCodes[c != 0], static_cast<std::int16_t>(state.dc[c]) - before);
        if (c == 0 && i == 0 && mcu % runs.mcus == 0) {
          state.bit = writer.bits_written();
          std::memcpy(&body[mcu / runs.mcus * sizeof state], &state, sizeof state);
        }
        writer.put_ac(kAcCodes[c != 0], block, exists ? known.nonzero[number] & ~1ULL : 0);
      }
    }
  }
  const std::size_t granules = segment_granules(divide_up<std::size_t>(writer.bits_written(), 8));
  if (!writer.is_sound() || granules > kMostScanGranules) return {};
  body.resize(scan_start + granules * kernel::GRANULE_BYTES + kScanPadding);
  return IndexedScan{as_baseline(header), runs.mcus};
}

}  // namespace pinfeed::detail
