// Turns marks into an index with one entry for each block, up to the last that is needed, and
// checks that the scan has the blocks that its header promises.
//
// The host lengthens each restart segment by one bit, so a whole one has a mark for each of its
// blocks and one more, where the next would begin.

// The 32 bits from `position` on.
FUNCTION uint bits_at(GLOBAL const uint* data, uint position) {
  const uint word = position / 32;
  return (uint)(((ulong)SWAP_BYTES(data[word]) << 32 | SWAP_BYTES(data[word + 1]))
                    << position % 32 >>
                32);
}

// The coefficient that a look-up found at the top of `next32`: T.81's EXTEND.
FUNCTION int value_of(uint found, uint next32) {
  const uint ones = (1U << (found >> 5 & 15)) - 1;
  const uint value = next32 >> (32 - (found & 31)) & ones;
  return (int)(value > ones / 2 ? value : value - ones);
}

// Replaces each work-item's value by the sum of those before it. `mask` is applied to every sum.
FUNCTION ulong sum_before(LOCAL ulong* sums, ulong value, ulong mask) {
  BARRIER();
  sums[ITEM] = value;
  for (uint reach = 1; reach < GROUP_SIZE; reach *= 2) {
    BARRIER();
    const ulong earlier = ITEM >= reach ? sums[ITEM - reach] : 0;
    BARRIER();
    sums[ITEM] = (sums[ITEM] + earlier) & mask;
  }
  BARRIER();
  return ITEM == 0 ? 0 : sums[ITEM - 1];
}

// Three components' DC sums share a word, 20 bits apart. Coefficients wrap at 16 bits.
#define DC_FIELDS 0xffff0ffff0ffffUL

// One work-item indexes the blocks that begin in one stretch.
KERNEL void index_blocks(GLOBAL const uchar* restrict slot, GLOBAL uchar* scratch, uint list) {
  SHARED ulong sums[MAX_TILE];
  SHARED uint marks_before_tile, damaged;

  const Assignment task = IN_SLOT(Assignment, list)[GROUP_X];
  GLOBAL const ScanImage* image = IN_SLOT(ScanImage, task.subject);
  GLOBAL Tile* tiles = IN_SCRATCH(Tile, image->tiles);
  GLOBAL const StretchState* states = IN_SCRATCH(StretchState, image->stretch_states);
  GLOBAL BlockEntry* index = IN_SCRATCH(BlockEntry, image->index);
  const uint number = task.part * GROUP_SIZE + ITEM;
  const bool present = number < image->stretches;

  if (ITEM == 0) marks_before_tile = damaged = 0;
  BARRIER();
  for (uint i = ITEM; i < task.part; i += GROUP_SIZE)
    atomic_add(&marks_before_tile, tiles[i].marks);
  const uint marks = present ? states[number].marks : 0;
  const uint marks_in_tile_before = (uint)sum_before(sums, marks, 0xffffffffUL);

  const uint per_segment = image->segment_blocks;
  const uint mcu_blocks = image->mcu_blocks;
  const uint block_component = image->block_component;
  uint first_block = 0;
  uint blocks = 0;
  ulong dc = 0;
  if (present) {
    const Stretch own = stretch_of(slot, image, number);
    const uint segment_start = own.segment * per_segment;
    if (segment_start < image->needed_blocks) {
      const uint wanted = min(per_segment, image->needed_blocks - segment_start);
      const uint before =
          marks_before_tile + marks_in_tile_before - own.segment * (per_segment + 1);
      const bool is_last_segment = segment_start + wanted == image->needed_blocks;
      const bool out_of_step =
          !(own.ends & 1) && before <= wanted && states[number].entry != states[number - 1].exit;
      const bool miscounted = (own.ends & 2) && (is_last_segment ? before + marks <= wanted
                                                                 : before + marks != wanted + 1);
      if (out_of_step || miscounted) atomic_add(&damaged, 1U);
      first_block = segment_start + before;
      blocks = before < wanted ? min(marks, wanted - before) : 0;
    }

    GLOBAL const uint* mark_words = IN_SCRATCH(uint, image->marks);
    GLOBAL const uint* data = IN_SLOT(uint, image->data);
    GLOBAL const ushort* lookups = IN_SCRATCH(ushort, image->lookups);
    const uint block_pair = image->block_pair;
    uint word = own.granule * 4;
    uint pending = mark_words[word];
    uint in_mcu = first_block % mcu_blocks;
    for (uint i = 0; i < blocks; ++i) {
      while (pending == 0) pending = mark_words[++word];
      const uint bit = clz(pending);
      pending ^= 0x80000000U >> bit;
      const uint next32 = bits_at(data, word * 32 + bit);
      const uint table = (block_pair >> 2 * in_mcu & 3) * 2;
      uint found = lookups[table * LOOKUP_ENTRIES + lookup_slot(next32 >> 16)];
      if (found == 0) found = search_code(&image->codes[table], 0, next32 >> 16, 17);
      const uint field = 20 * (block_component >> 2 * in_mcu & 3);
      dc = (dc + ((ulong)(value_of(found, next32) & 0xffff) << field)) & DC_FIELDS;
      BlockEntry entry;
      entry.position = word * 32 + bit + (found & 31);
      entry.dc = (ushort)(dc >> field);
      entry.tile = (ushort)task.part;
      index[first_block + i] = entry;
      in_mcu = in_mcu + 1 == mcu_blocks ? 0 : in_mcu + 1;
    }
  }

  const ulong dc_before = sum_before(sums, dc, DC_FIELDS);
  uint in_mcu = first_block % mcu_blocks;
  for (uint i = 0; i < blocks; ++i) {
    index[first_block + i].dc += (ushort)(dc_before >> 20 * (block_component >> 2 * in_mcu & 3));
    in_mcu = in_mcu + 1 == mcu_blocks ? 0 : in_mcu + 1;
  }
  if (ITEM + 1 == GROUP_SIZE) {
    for (uint c = 0; c < 3; ++c) tiles[task.part].dc[c] = (ushort)((dc_before + dc) >> 20 * c);
    tiles[task.part].damaged = damaged;
  }
}

// One work-item carries one image's DC sums from tile to tile, and gives its verdict.
KERNEL void join_tiles(GLOBAL const uchar* restrict slot, GLOBAL uchar* scratch, uint list,
                       uint images) {
  const uint number = GROUP_X * GROUP_SIZE + ITEM;
  if (number >= images) return;
  const Assignment task = IN_SLOT(Assignment, list)[number];
  GLOBAL const ScanImage* image = IN_SLOT(ScanImage, task.subject);
  GLOBAL Tile* tiles = IN_SCRATCH(Tile, image->tiles);
  uint dc[3] = {0, 0, 0};
  ScanStatus status = {0, 0};
  for (uint i = 0; i < task.part; ++i) {
    status.bad_scan |= tiles[i].damaged;
    for (uint c = 0; c < 3; ++c) {
      const uint own = tiles[i].dc[c];
      tiles[i].dc[c] = dc[c];
      dc[c] += own;
    }
  }
  IN_SCRATCH(ScanStatus, 0)[image->sample] = status;
}
