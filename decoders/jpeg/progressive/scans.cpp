#include "decoders/jpeg/progressive/scans.h"

#include <bit>

// The code below has no vectors. Highway compiles it for each instruction set because the newer
// ones have faster scalar bit instructions.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "decoders/jpeg/progressive/scans.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace pinfeed::detail::HWY_NAMESPACE {

using Mask = std::uint64_t;
using Block = Coefficients::Block;

/// The set bit that has `skipped` others below it, or 0.
HWY_INLINE Mask nth_bit(Mask mask, unsigned skipped) {
  // Only targets with AVX-512 use PDEP. Older AMD cores have it too, but take a hundred cycles over
  // it.
#if HWY_ARCH_X86_64 && HWY_TARGET <= HWY_AVX3
  return _pdep_u64(Mask{1} << skipped, mask);
#else
  for (; skipped > 0; --skipped) mask &= mask - 1;
  return mask & -mask;
#endif
}

HWY_INLINE bool read_dc(const ProgressiveScan& scan, BitReader& reader, unsigned first,
                        unsigned end) {
  std::array<unsigned, 3> sums{};
  unsigned x = first % scan.mcus_across;
  unsigned y = first / scan.mcus_across;
  for (unsigned mcu = first; mcu < end; ++mcu) {
    for (std::size_t c = 0; c < scan.member_count; ++c) {
      const auto& [coefficients, across, down, table] = scan.members[c];
      const unsigned wide = across - 1;  // both are 1 or 2
      for (unsigned i = 0; i < across * down; ++i) {
        Block* block = coefficients->block_at(x * across + (i & wide), y * down + (i >> wide));
        if (scan.refines) {
          const std::uint64_t bit = reader.take(1) << scan.shift;
          if (block != nullptr) (*block)[0] = static_cast<std::int16_t>((*block)[0] | bit);
          continue;
        }
        const Symbol symbol = table.look_up(reader.peek());
        if (symbol.advance != 0) return false;
        sums[c] += reader.value_of(symbol);
        if (block != nullptr) (*block)[0] = static_cast<std::int16_t>(sums[c] << scan.shift);
      }
    }
    if (!reader.is_within()) return false;
    if (++x == scan.mcus_across) {
      x = 0;
      ++y;
    }
  }
  return true;
}

/// Reads a band of one block at a time. Where `kKeeps` is false the block is outside the window,
/// and only its mask is kept up to date.
class BandReader {
 public:
  HWY_INLINE BandReader(const ProgressiveScan& scan, BitReader reader)
      : reader_(reader),
        table_(scan.members[0].table),
        first_(scan.first),
        last_(scan.last),
        band_(~Mask{0} >> (63 - scan.last) & ~Mask{0} << scan.first),
        unit_(1 << scan.shift) {}

  HWY_INLINE bool is_within() const { return reader_.is_within(); }

  template <bool kKeeps>
  HWY_INLINE bool start(Mask& nonzero, Block* block) {
    if (ended_blocks_ > 0) {
      --ended_blocks_;
      return true;
    }
    Mask found = 0;
    for (unsigned k = first_; k <= last_; ++k) {
      const Symbol symbol = table_.look_up(reader_.peek());
      k += symbol.advance;
      if (k > last_) {
        if (!end_bands(symbol)) return false;
        --ended_blocks_;
        break;
      }
      found |= Mask{symbol.value_bits != 0} << k;
      if constexpr (kKeeps) {
        (*block)[k] = static_cast<std::int16_t>(reader_.value_of(symbol) * unit_);
      } else {
        reader_.take(symbol.bits);
      }
    }
    nonzero |= found;
    return true;
  }

  /// Reads one more bit of a band. A symbol's run counts only the coefficients that are still zero,
  /// and each non-zero one that it passes has a correction bit after the symbol. So the masks say
  /// at once where the symbol lands and how many bits follow it.
  template <bool kKeeps>
  HWY_INLINE bool refine(Mask& nonzero, Block* block) {
    const Mask known = nonzero & band_;
    Mask zeros = ~nonzero & band_;
    Mask ahead = known;
    Mask found = 0;
    std::uint64_t corrections = 0;  // a bit for each of `known`, the last one lowest
    while (ended_blocks_ == 0 && (zeros | ahead) != 0) {
      const Symbol symbol = table_.look_up(reader_.peek());
      if (symbol.advance >= CodeTable::kEndsBand) {
        if (!end_bands(symbol)) return false;
        break;
      }
      const Mask target = nth_bit(zeros, symbol.advance);
      if (target == 0) return false;
      const int passed = std::popcount(ahead & (target - 1));
      zeros &= -target << 1;
      ahead &= -target;
      found |= target & -Mask{symbol.value_bits};
      if constexpr (kKeeps) {
        const bool is_positive = reader_.peek() << symbol.code_bits >> 63 != 0;
        (*block)[std::countr_zero(target)] =
            static_cast<std::int16_t>(is_positive ? unit_ : -unit_);
      }
      take_corrections<kKeeps>(symbol.bits, passed, corrections);
    }
    if (ended_blocks_ > 0) {
      --ended_blocks_;
      take_corrections<kKeeps>(0, std::popcount(ahead), corrections);
    }
    nonzero |= found;
    if constexpr (kKeeps) correct(known, corrections, *block);
    return true;
  }

 private:
  /// Takes an end-of-band symbol, and notes how many blocks it ends. Returns false for any other
  /// symbol.
  HWY_INLINE bool end_bands(Symbol symbol) {
    const std::uint64_t least = std::uint64_t{1} << symbol.value_bits;
    ended_blocks_ = least + (reader_.take(symbol.bits) & (least - 1));
    return symbol.advance == CodeTable::kEndsBand;
  }

  /// Passes over `skipped` bits, and appends the next `count`.
  template <bool kKeeps>
  HWY_INLINE void take_corrections(int skipped, int count, std::uint64_t& corrections) {
    if (skipped + count > 32) [[unlikely]] {
      reader_.take(std::exchange(skipped, 0));
      const int half = count / 2;
      corrections = corrections << half | reader_.take(half);
      count -= half;
    }
    const std::uint64_t bits = reader_.take(skipped + count);
    if constexpr (kKeeps) corrections = corrections << count | (bits & ((Mask{1} << count) - 1));
  }

  /// A set bit moves its coefficient one unit away from zero.
  HWY_INLINE void correct(Mask known, std::uint64_t corrections, Block& block) const {
    if (corrections == 0) return;
    for (corrections <<= 64 - std::popcount(known); known != 0; known &= known - 1) {
      std::int16_t& value = block[std::countr_zero(known)];
      const int step = unit_ & -static_cast<int>(corrections >> 63);
      const int sign = value >> 15;
      value = static_cast<std::int16_t>(value + ((step ^ sign) - sign));
      corrections <<= 1;
    }
  }

  BitReader reader_;
  const CodeTable& table_;
  unsigned first_, last_;
  Mask band_;
  int unit_;
  std::uint64_t ended_blocks_ = 0;  // how many more blocks have no symbol in this scan
};

template <bool kRefines>
HWY_INLINE bool read_ac(const ProgressiveScan& scan, BitReader bits, unsigned first, unsigned end) {
  Coefficients& coefficients = *scan.members[0].coefficients;
  BandReader reader(scan, bits);
  unsigned x = first % scan.mcus_across;
  unsigned y = first / scan.mcus_across;
  for (Mask& nonzero : std::span(coefficients.nonzero).subspan(first, end - first)) {
    Block* block = coefficients.block_at(x, y);
    const bool is_sound = kRefines ? (block != nullptr ? reader.refine<true>(nonzero, block)
                                                       : reader.refine<false>(nonzero, block))
                                   : (block != nullptr ? reader.start<true>(nonzero, block)
                                                       : reader.start<false>(nonzero, block));
    if (!is_sound || !reader.is_within()) return false;
    if (++x == scan.mcus_across) {
      x = 0;
      ++y;
    }
  }
  return true;
}

HWY_FLATTEN bool read_mcus(const ProgressiveScan& scan, Bytes segment, unsigned first,
                           unsigned end) {
  BitReader reader(segment.data(), segment.size());
  if (scan.first == 0) return read_dc(scan, reader, first, end);
  return scan.refines ? read_ac<true>(scan, reader, first, end)
                      : read_ac<false>(scan, reader, first, end);
}

}  // namespace pinfeed::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pinfeed::detail {

HWY_EXPORT(read_mcus);

bool read_progressive_segment(const ProgressiveScan& scan, Bytes segment, unsigned first,
                              unsigned end) {
  return HWY_DYNAMIC_DISPATCH(read_mcus)(scan, segment, first, end);
}

}  // namespace pinfeed::detail
#endif
