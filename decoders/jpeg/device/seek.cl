// Makes seek indexes for the sample cache, and uses them. See seek_index.h.

// One work-item writes one point, from the index of all the scan's blocks.
KERNEL void make_seek_points(GLOBAL const uchar* restrict slot, GLOBAL uchar* scratch, uint list,
                             uint tile_shift) {
  const Assignment task = IN_SLOT(Assignment, list)[GROUP_X];
  GLOBAL const ScanImage* image = IN_SLOT(ScanImage, task.subject);
  const uint run = task.part * GROUP_SIZE + ITEM;
  const uint mcu = first_mcu_of(image->runs, run);
  if (mcu >= image->mcus || IN_SCRATCH(ScanStatus, 0)[image->sample].bad_scan) return;

  const uint block = mcu * image->mcu_blocks;
  const BlockEntry entry = IN_SCRATCH(BlockEntry, image->index)[block];
  GLOBAL SeekPoint* point = IN_SCRATCH(SeekPoint, image->seek_points) + run;
  point->bit = first_granule_of(slot, image, entry.stretch) * GRANULE_BITS + entry.bit;
  for (uint c = 0; c < 4; ++c) {
    const bool has_one = c == 0 || (c < image->components && block % image->segment_blocks != 0);
    point->dc[c] = has_one ? (ushort)dc_of(scratch, image, tile_shift,
                                           c == 0 ? block : block_before(image, block, c), c)
                           : 0;
  }
}

// Passes over the blocks from `block` up to `end`, and indexes those from `wanted` on.
FUNCTION void index_run(GLOBAL uchar* scratch, GLOBAL const ScanImage* image,
                        LOCAL const ushort* lookups, GLOBAL const SeekPoint* point, uint block,
                        uint wanted, uint end) {
  const uint start = point->bit - image->first_granule * GRANULE_BITS;
  GLOBAL const uint* data = IN_SCRATCH(uint, image->data);
  GLOBAL BlockEntry* index = IN_SCRATCH(BlockEntry, image->index);
  uint word = start / 32;
  ulong window = (ulong)SWAP_BYTES(data[word]) << 32 | SWAP_BYTES(data[word + 1]);
  uint ahead = data[word + 2];
  Skimmer s = skimmer_at(image, lookups, start % 32 | 1 << 5);
  const uint mcu_blocks = image->mcu_blocks, block_component = image->block_component;
  ulong dc = point->dc[0] | (ulong)point->dc[1] << 20 | (ulong)point->dc[2] << 40;
  uint in_mcu = 0, field = 0;

  // One loop for all symbols keeps a vector unit's lanes together, whatever their blocks' lengths.
  for (bool passed_dc = true;;) {
    if (passed_dc) {
      BlockEntry entry;
      entry.stretch = word / (STRETCH_GRANULES * 4);
      entry.bit = (ushort)(word % (STRETCH_GRANULES * 4) * 32 + s.bit);
      entry.dc = (ushort)(dc >> field);
      if (block >= wanted) index[block] = entry;
      if (++block == end) return;
      in_mcu = in_mcu + 1 == mcu_blocks ? 0 : in_mcu + 1;
      field = 20 * (block_component >> 2 * in_mcu & 3);
    }
    const uint next32 = (uint)(window << s.bit >> 32);
    uint found = look_up_skip(&s, next32 >> 16);
    if (found == 0) found = search_skip(&s, next32 >> 16);
    passed_dc = s.k == 0;
    if (passed_dc) dc = (dc + ((ulong)(value_of(found, next32) & 0xffff) << field)) & DC_FIELDS;
    advance(&s, found);
    if (s.bit >= 32) {
      s.bit -= 32;
      window = window << 32 | SWAP_BYTES(ahead);
      ahead = data[++word + 2];
    }
  }
}

// One work-item indexes the blocks that one run has in one row of the window. Nothing is guessed,
// and no other run is read.
KERNEL void seek_blocks(GLOBAL const uchar* restrict slot, GLOBAL uchar* scratch, uint list) {
  SHARED ushort lookups[MAX_TABLE_PAIRS * LOOKUP_ENTRIES] ALIGNED(16);
  const Assignment task = IN_SLOT(Assignment, list)[GROUP_X];
  GLOBAL const ScanImage* image = IN_SLOT(ScanImage, task.subject);
  for (uint i = ITEM; i < image->pairs * LOOKUP_ENTRIES / 8; i += GROUP_SIZE) {
    ((LOCAL uint4*)lookups)[i] = IN_SCRATCH(uint4, image->lookups)[i];
  }
  BARRIER();

  const uint number = task.part * GROUP_SIZE + ITEM;
  if (number == 0) {
    const ScanStatus sound = {0, 0};
    IN_SCRATCH(ScanStatus, 0)[image->sample] = sound;
  }
  const uint row = number / image->runs_in_row;
  const uint left = (image->first_row + row) * image->mcus_across + image->first_column;
  const uint right = left + image->columns;
  const uint run = run_with(image->runs, left) + number % image->runs_in_row;
  const uint first = first_mcu_of(image->runs, run);
  if (row >= image->rows || first >= right) return;
  const uint end = min(right, first_mcu_of(image->runs, run + 1));
  const uint blocks = image->mcu_blocks;
  index_run(scratch, image, lookups,
            IN_SCRATCH(SeekPoint, image->seek_points) + (run - image->first_run), first * blocks,
            left * blocks, end * blocks);
}
