// Turns marks into an index with one entry for each block, up to the last that is needed, and
// checks that the scan has the blocks that its header promises.
//
// Each restart segment counts as one bit longer than it is. So a complete segment has a mark for
// each of its blocks, and one more where the next block would begin.

// The coefficient that a look-up found at the top of `next32`: T.81's EXTEND.
FUNCTION int value_of(uint found, uint next32) {
  const uint ones = (1U << (found >> 5 & 15)) - 1;
  const uint value = next32 >> (32 - (found & 31)) & ones;
  return (int)(value > ones / 2 ? value : value - ones);
}

// Three components' DC sums share a word, 20 bits apart. Coefficients wrap at 16 bits.
#define DC_FIELDS 0xffff0ffff0ffffUL

typedef struct {
  GLOBAL const ScanImage* image;
  LOCAL const ushort* lookups;  // the DC section of each pair
  GLOBAL BlockEntry* next;
  uint blocks_left, in_mcu, mcu_blocks, block_pair, block_component;
  uint stretch, bit;
  ulong dc;
} Indexer;

// Indexes the blocks that begin in `word`.
FUNCTION void index_word(Indexer* s, uint marks, uint word, uint next_word) {
  for (; marks != 0 && s->blocks_left != 0; --s->blocks_left) {
    const uint bit = clz(marks);
    marks ^= 0x80000000U >> bit;
    const uint next32 = (uint)(((ulong)word << 32 | next_word) << bit >> 32);
    const uint pair = s->block_pair >> 2 * s->in_mcu & 3;
    // If the two offsets are added first, LLVM makes a funnel shift, which Oclgrind cannot run.
    uint found = (s->lookups + pair * LOOKUP_SECTION)[next32 >> 22];
    if (found == 0) found = search_code(&s->image->codes[2 * pair], false, next32 >> 16, 17);
    const uint field = 20 * (s->block_component >> 2 * s->in_mcu & 3);
    s->dc = (s->dc + ((ulong)(value_of(found, next32) & 0xffff) << field)) & DC_FIELDS;
    BlockEntry entry;
    entry.stretch = s->stretch;
    entry.bit = (ushort)(s->bit + bit + (found & 31));
    entry.dc = (ushort)(s->dc >> field);
    *s->next++ = entry;
    s->in_mcu = s->in_mcu + 1 == s->mcu_blocks ? 0 : s->in_mcu + 1;
  }
  s->bit += 32;
}

// One work-item indexes the blocks that begin in one stretch.
KERNEL void index_blocks(GLOBAL const uchar* restrict slot, GLOBAL uchar* scratch, uint list) {
  SHARED ushort lookups[MAX_TABLE_PAIRS * LOOKUP_SECTION] ALIGNED(16);
  SHARED ulong sums[MAX_TILE];
  SHARED uint marks_before_tile, damaged;

  const Assignment task = IN_SLOT(Assignment, list)[GROUP_X];
  GLOBAL const ScanImage* image = IN_SLOT(ScanImage, task.subject);
  GLOBAL Tile* tiles = IN_SCRATCH(Tile, image->tiles);
  GLOBAL const StretchState* states = IN_SCRATCH(StretchState, image->stretch_states);
  GLOBAL BlockEntry* index = IN_SCRATCH(BlockEntry, image->index);
  const uint number = task.part * GROUP_SIZE + ITEM;
  const bool present = number < image->stretches;

  const uint section = LOOKUP_SECTION / 8;
  for (uint i = ITEM; i < image->pairs * section; i += GROUP_SIZE) {
    ((LOCAL uint4*)lookups)[i] =
        IN_SCRATCH(uint4, image->lookups)[i / section * (LOOKUP_ENTRIES / 8) + i % section];
  }
  if (ITEM == 0) marks_before_tile = damaged = 0;
  BARRIER();
  for (uint i = ITEM; i < task.part; i += GROUP_SIZE)
    atomic_add(&marks_before_tile, tiles[i].marks);
  const uint marks = present ? states[number].marks : 0;
  const uint marks_in_tile_before = (uint)sum_before(sums, marks, 0xffffffffUL);

  const uint per_segment = image->segment_blocks;
  uint first_block = 0;
  uint blocks = 0;
  ulong dc = 0;
  if (present) {
    const Stretch own = stretch_of(slot, scratch, image, number);
    const uint segment_start = own.segment * per_segment;
    if (segment_start < image->needed_blocks) {
      const uint wanted = min(per_segment, image->needed_blocks - segment_start);
      const uint before =
          marks_before_tile + marks_in_tile_before - own.segment * (per_segment + 1);
      const bool is_last_segment = segment_start + wanted == image->needed_blocks;
      const bool out_of_step = !(own.ends & STARTS_SEGMENT) && before <= wanted &&
                               states[number].entry != states[number - 1].exit;
      const bool miscounted =
          (own.ends & ENDS_SEGMENT) &&
          (is_last_segment ? before + marks <= wanted : before + marks != wanted + 1);
      if (out_of_step || miscounted) atomic_add(&damaged, 1U);
      first_block = segment_start + before;
      blocks = before < wanted ? min(marks, wanted - before) : 0;
    }

    Indexer s = {image,
                 lookups,
                 index + (blocks != 0 ? first_block : 0),
                 blocks,
                 first_block % image->mcu_blocks,
                 image->mcu_blocks,
                 image->block_pair,
                 image->block_component,
                 number,
                 0,
                 0};
    GLOBAL const uint4* data = IN_SCRATCH(uint4, image->data) + own.granule;
    GLOBAL const uint4* marked = IN_SCRATCH(uint4, image->marks) + own.granule;
    uint4 next = *data;
    while (s.blocks_left != 0) {
      const uint4 now = next;
      const uint4 starts = *marked++;
      next = *++data;
      index_word(&s, starts.x, SWAP_BYTES(now.x), SWAP_BYTES(now.y));
      index_word(&s, starts.y, SWAP_BYTES(now.y), SWAP_BYTES(now.z));
      index_word(&s, starts.z, SWAP_BYTES(now.z), SWAP_BYTES(now.w));
      index_word(&s, starts.w, SWAP_BYTES(now.w), SWAP_BYTES(next.x));
    }
    dc = s.dc;
  }

  const ulong dc_before = sum_before(sums, dc, DC_FIELDS);
  if (present) IN_SCRATCH(ulong, image->stretch_dc)[number] = dc_before;
  if (ITEM + 1 == GROUP_SIZE) {
    tiles[task.part].dc = (dc_before + dc) & DC_FIELDS;
    tiles[task.part].damaged = damaged;
  }
}

// One work-item carries one image's DC sums from tile to tile, and writes the image's status.
KERNEL void join_tiles(GLOBAL const uchar* restrict slot, GLOBAL uchar* scratch, uint list,
                       uint images) {
  const uint number = GROUP_X * GROUP_SIZE + ITEM;
  if (number >= images) return;
  const Assignment task = IN_SLOT(Assignment, list)[number];
  GLOBAL const ScanImage* image = IN_SLOT(ScanImage, task.subject);
  GLOBAL Tile* tiles = IN_SCRATCH(Tile, image->tiles);
  ulong dc = 0;
  ScanStatus status = {0, 0};
  for (uint i = 0; i < task.part; ++i) {
    status.bad_scan |= tiles[i].damaged;
    const ulong own = tiles[i].dc;
    tiles[i].dc = dc;
    dc = (dc + own) & DC_FIELDS;
  }
  IN_SCRATCH(ScanStatus, 0)[image->sample] = status;
}

// The sum of a component's DC differences from the start of the scan to a block.
FUNCTION uint dc_sum(GLOBAL uchar* scratch, GLOBAL const ScanImage* image, uint tile_shift,
                     uint block, uint c) {
  const BlockEntry entry = IN_SCRATCH(BlockEntry, image->index)[block];
  const ulong before = IN_SCRATCH(Tile, image->tiles)[entry.stretch >> tile_shift].dc +
                       IN_SCRATCH(ulong, image->stretch_dc)[entry.stretch];
  return entry.dc + (uint)(before >> 20 * c);
}

// A component's last block before the MCU that starts with `block`.
FUNCTION uint block_before(GLOBAL const ScanImage* image, uint block, uint c) {
  GLOBAL const ScanComponent* component = &image->component[c];
  return block - image->mcu_blocks + component->first_block + component->h * component->v - 1;
}

// The DC coefficient of a block of component `c`, in the low 16 bits, once join_tiles has run.
FUNCTION uint dc_of(GLOBAL uchar* scratch, GLOBAL const ScanImage* image, uint tile_shift,
                    uint block, uint c) {
  const uint sum = dc_sum(scratch, image, tile_shift, block, c);
  if (block < image->segment_blocks) return sum;
  const uint restart = block - block % image->segment_blocks;  // where prediction began again
  return sum - dc_sum(scratch, image, tile_shift, block_before(image, restart, c), c);
}
