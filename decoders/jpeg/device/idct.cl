// From indexed blocks to planes of samples. One work-item decodes one block's coefficients into
// local memory and transforms them, so coefficients never reach global memory, and blocks outside
// the window are never decoded.

// Decodes a block into coefficients[0], [IDCT_CHUNK], ... Returns non-zero if one is out of range.
FUNCTION uint decode_block(GLOBAL const uchar* slot, GLOBAL uchar* scratch,
                           GLOBAL const ScanImage* image, uint tile_shift, uint c, uint block,
                           LOCAL const ushort* lookup, LOCAL const uint* steps,
                           LOCAL short* coefficients) {
  GLOBAL const ScanComponent* component = &image->component[c];
  const BlockEntry entry = IN_SCRATCH(BlockEntry, image->index)[block];
  const uint dc = image->from_cache ? entry.dc : dc_of(scratch, image, tile_shift, block, c);

  GLOBAL const uint* data = IN_SCRATCH(uint, image->data) +
                            first_granule_of(slot, image, entry.stretch) * 4 + entry.bit / 32;
  ulong window = (ulong)SWAP_BYTES(data[0]) << 32 | SWAP_BYTES(data[1]);
  uint ahead = data[2];
  uint bit = entry.bit % 32;
  GLOBAL const HuffmanCode* code = &image->codes[2 * component->pair + 1];

#pragma unroll
  for (uint i = 1; i < 64; ++i) coefficients[i * IDCT_CHUNK] = 0;
  const int scaled_dc = (short)dc * (int)(steps[0] >> 8);
  coefficients[0] = (short)scaled_dc;
  uint range = (uint)scaled_dc + 8192;
  for (uint k = 0; k < 63;) {  // k is the last index that is done
    const uint next32 = (uint)(window << bit >> 32);
    uint found = lookup[next32 >> 16 >= LONG_CODES ? (next32 >> 16) - LONG_CODES + LOOKUP_SECTION
                                                   : next32 >> 22];
    if (found == 0) found = search_code(code, true, next32 >> 16, 17);
    k += found >> 9;
    // A symbol without a value writes a zero where there is one already. A run past the end lands
    // on the last coefficient, as in libjpeg-turbo.
    const uint step = steps[min(k, 63U)];
    const int scaled = value_of(found, next32) * (int)(step >> 8);
    coefficients[(step & 63) * IDCT_CHUNK] = (short)scaled;
    range |= (uint)scaled + 8192;
    bit += found & 31;
    if (bit >= 32) {
      bit -= 32;
      window = window << 32 | SWAP_BYTES(ahead);
      ahead = (++data)[2];
    }
  }
  return range >> 14;
}

// Runs the inverse DCT, and writes the block's samples. Returns non-zero if a value is out of
// range. No encoder goes past the ranges that are checked here. Beyond them libjpeg-turbo's 16-bit
// vector code wraps and saturates in its own ways, so such an image is left to that library.
FUNCTION uint transform_block(LOCAL const short* coefficients, GLOBAL uchar* out, uint stride) {
  int v[64];
#pragma unroll
  for (int i = 0; i < 64; ++i) v[i] = coefficients[i * IDCT_CHUNK];
#pragma unroll
  for (int x = 0; x < 8; ++x) inverse_dct(v + x, 8, 1 << 10, 11);
  uint between = 0;
#pragma unroll
  for (int i = 0; i < 64; ++i) between |= (uint)v[i] + 16384;
  uint after = 0;
#pragma unroll
  for (int y = 0; y < 8; ++y) {
    inverse_dct(v + 8 * y, 1, (1 << 17) + (512 << 18), 18);  // gives each sample plus 384
    ulong row = 0;
#pragma unroll
    for (int x = 0; x < 8; ++x) {
      after |= (uint)v[8 * y + x];
      row |= (ulong)(uint)clamp(v[8 * y + x] - 384, 0, 255) << 8 * x;
    }
    *(GLOBAL ulong*)(out + y * stride) = row;
  }
  return between >> 15 | after >> 10;
}

// One work-group takes IDCT_CHUNK blocks of one component's window. Its assignment's `part` is
// chunk << 2 | component.
KERNEL void decode_blocks(GLOBAL const uchar* restrict slot, GLOBAL uchar* scratch, uint list,
                          uint tile_shift) {
  SHARED ushort lookup[2 * LOOKUP_SECTION] ALIGNED(16);  // LOOKUP_AC and LOOKUP_AC_LONG
  SHARED uint steps[64];
  SHARED short coefficients[64 * IDCT_CHUNK];

  const Assignment task = IN_SLOT(Assignment, list)[GROUP_X];
  GLOBAL const ScanImage* image = IN_SLOT(ScanImage, task.subject);
  const uint c = task.part & 3;
  GLOBAL const ScanComponent* component = &image->component[c];
  GLOBAL ScanStatus* status = IN_SCRATCH(ScanStatus, 0) + image->sample;

  GLOBAL const uint4* table =
      IN_SCRATCH(uint4, image->lookups) + (component->pair * LOOKUP_ENTRIES + LOOKUP_AC) / 8;
  for (uint i = ITEM; i < 2 * LOOKUP_SECTION / 8; i += GROUP_SIZE)
    ((LOCAL uint4*)lookup)[i] = table[i];
  for (uint i = ITEM; i < 64; i += GROUP_SIZE) steps[i] = component->steps[i];
  BARRIER();
  if (status->bad_scan) return;  // the image's block index has holes

  const uint first = (task.part >> 2) * IDCT_CHUNK;
  const uint across = component->across;
  const uint end = min(first + IDCT_CHUNK, across * component->down);
  for (uint i = first + ITEM; i < end; i += GROUP_SIZE) {
    const uint x = component->left + i % across;
    const uint y = component->top + i / across;
    const uint wide = component->h - 1;  // h and v are 1 or 2
    const uint tall = component->v - 1;
    const uint block = ((y >> tall) * image->mcus_across + (x >> wide)) * image->mcu_blocks +
                       component->first_block + ((y & tall) << wide) + (x & wide);
    GLOBAL uchar* out = scratch + component->plane + (i / across * across * 8 + i % across) * 8;
    uint out_of_range = decode_block(slot, scratch, image, tile_shift, c, block, lookup, steps,
                                     coefficients + ITEM);
    out_of_range |= transform_block(coefficients + ITEM, out, across * 8);
    if (out_of_range) atomic_add(&status->out_of_range, 1U);
  }
}
