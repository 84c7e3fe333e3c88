// Finds where each block of a scan begins, in parallel. A Huffman decoder that starts at a wrong
// bit soon falls into step with the right one (Weißenberger and Schmidt, arXiv 2111.09219), so each
// work-item decodes one stretch from a guess, and again for as long as its neighbour ends
// elsewhere. No coefficient is kept: the result is a mark on the first bit of every block.

#define MAX_TILE 256

// A look-up gives: bits to skip | bits of them that are the value << 5 | zig-zag advance << 9.
// A code that the table lacks takes 17 bits and reads as symbol 0, as it does in libjpeg-turbo.
FUNCTION uint search_code(GLOBAL const HuffmanCode* code, uint is_ac, uint next16, uint longest) {
  uint length = 1;
  for (uint i = 0; i < 16; ++i) length += next16 >= code->limit[i];
  if (length > longest) return 0;
  uint symbol = 0;
  if (length <= 16)
    symbol = code->symbols[((next16 >> (16 - length)) + code->offset[length - 1]) & 255];
  const uint size = symbol & 15;
  const uint run = symbol >> 4;
  const uint advance = !is_ac ? 1 : size != 0 || run == 15 ? run + 1 : 64;
  return (length + size) | size << 5 | advance << 9;
}

// Canonical codes are longer the higher they are, so a table goes by 10 bits up to 0xfc00 and by
// all 16 from there. It holds 0 for the rare long code below that.
FUNCTION int lookup_slot(uint next16) {
  return max((int)(next16 >> 6), (int)next16 - (0xfc00 - 1008));
}

FUNCTION uint look_up(LOCAL const ushort* lookups, GLOBAL const HuffmanCode* codes, uint table,
                      uint next16) {
  const uint found = lookups[table + lookup_slot(next16)];
  if (found != 0) return found;
  return search_code(codes + table / LOOKUP_ENTRIES, table & LOOKUP_ENTRIES, next16, 17);
}

// One work-item fills one entry of each of an image's tables. Group row y is the y-th image.
KERNEL void make_lookups(GLOBAL const uchar* restrict slot, GLOBAL uchar* scratch, uint list) {
  GLOBAL const ScanImage* image = IN_SLOT(ScanImage, IN_SLOT(Assignment, list)[GROUP_Y].subject);
  const uint i = GROUP_X * GROUP_SIZE + ITEM;
  if (i >= LOOKUP_ENTRIES) return;
  const uint next16 = i < 1008 ? i << 6 : min(i + (0xfc00 - 1008), 0xffffU);
  for (uint table = 0; table < 2 * image->pairs; ++table) {
    IN_SCRATCH(ushort, image->lookups)
    [table * LOOKUP_ENTRIES + i] =
        (ushort)search_code(&image->codes[table], table & 1, next16, i < 1008 ? 10 : 17);
  }
}

FUNCTION Stretch stretch_of(GLOBAL const uchar* slot, GLOBAL const ScanImage* image, uint number) {
  if (image->stretch_table != 0) return IN_SLOT(Stretch, image->stretch_table)[number];
  Stretch stretch;
  stretch.granule = number * image->stretch_granules;
  stretch.bits =
      min(image->stretch_granules * GRANULE_BITS, image->bits - stretch.granule * GRANULE_BITS);
  stretch.segment = 0;
  stretch.ends = (number == 0 ? 1 : 0) | (number + 1 == image->stretches ? 2 : 0);
  return stretch;
}

typedef struct {
  LOCAL const ushort* lookups;
  GLOBAL const HuffmanCode* codes;
  uint block_pair, period;
  int bit, bits_left;
  uint k, block, dc_table;
} Skimmer;

// Skips the symbols that begin in `word`, and returns the marks for it.
FUNCTION uint skim_word(Skimmer* s, uint word, uint next_word) {
  const ulong window = (ulong)word << 32 | next_word;
  const int limit = min(s->bits_left, 32);
  uint marks = 0;
  while (s->bit < limit) {
    if (s->k == 0) marks |= 0x80000000U >> s->bit;
    const uint table = s->k == 0 ? s->dc_table : s->dc_table + LOOKUP_ENTRIES;
    const uint found = look_up(s->lookups, s->codes, table, (uint)(window << s->bit >> 48));
    s->bit += found & 31;
    s->k += found >> 9;
    if (s->k >= 64) {
      s->k = 0;
      s->block = s->block + 1 == s->period ? 0 : s->block + 1;
      s->dc_table = (s->block_pair >> 2 * s->block & 3) * 2 * LOOKUP_ENTRIES;
    }
  }
  s->bit -= 32;
  s->bits_left -= 32;
  return marks;
}

// Decodes `bits` bits from `state`. Returns the state after them, with the number of marks in the
// high half. All lanes of a vector unit step from word to word together, so that loads and stores
// are wide and stay out of the inner loop.
FUNCTION uint skim(GLOBAL const uchar* slot, GLOBAL uchar* scratch, GLOBAL const ScanImage* image,
                   LOCAL const ushort* lookups, uint granule, uint bits, uint state,
                   bool keep_marks) {
  Skimmer s;
  s.lookups = lookups;
  s.codes = image->codes;
  s.block_pair = image->block_pair;
  s.period = image->pair_period;
  s.bit = state & 31;
  s.bits_left = bits;
  s.k = state >> 5 & 63;
  s.block = state >> 11;
  s.dc_table = (s.block_pair >> 2 * s.block & 3) * 2 * LOOKUP_ENTRIES;
  GLOBAL const uint4* data = IN_SLOT(uint4, image->data) + granule;
  GLOBAL uint4* out = IN_SCRATCH(uint4, image->marks) + granule;
  uint count = 0;
  uint4 next = *data;
  while (s.bits_left > 0) {
    const uint4 now = next;
    next = *++data;
    uint4 marks;
    marks.x = skim_word(&s, SWAP_BYTES(now.x), SWAP_BYTES(now.y));
    marks.y = skim_word(&s, SWAP_BYTES(now.y), SWAP_BYTES(now.z));
    marks.z = skim_word(&s, SWAP_BYTES(now.z), SWAP_BYTES(now.w));
    marks.w = skim_word(&s, SWAP_BYTES(now.w), SWAP_BYTES(next.x));
    if (keep_marks) {
      *out++ = marks;
      count += popcount(marks.x) + popcount(marks.y) + popcount(marks.z) + popcount(marks.w);
    }
  }
  return (s.bit & 31) | s.k << 5 | s.block << 11 | count << 16;
}

// One work-group brings one tile's stretches into agreement with each other. It runs twice: first
// with a guess at the tile's own start, then `mending` the tiles whose guess was wrong. What is
// still wrong after that is caught by index_blocks.
KERNEL void mark_blocks(GLOBAL const uchar* restrict slot, GLOBAL uchar* scratch, uint list,
                        uint mending) {
  SHARED ushort lookups[2 * MAX_TABLE_PAIRS * LOOKUP_ENTRIES] ALIGNED(16);
  SHARED ushort entries[MAX_TILE], exits[MAX_TILE + 1], counts[MAX_TILE];  // exits[i + 1] is i's
  SHARED uchar queue[MAX_TILE];
  SHARED uint queued[2], total;

  const Assignment task = IN_SLOT(Assignment, list)[GROUP_X];
  GLOBAL const ScanImage* image = IN_SLOT(ScanImage, task.subject);
  GLOBAL Tile* tile = IN_SCRATCH(Tile, image->tiles) + task.part;
  const uint first = task.part * GROUP_SIZE;
  GLOBAL StretchState* states = IN_SCRATCH(StretchState, image->stretch_states) + first;
  if (mending &&
      ((stretch_of(slot, image, first).ends & 1) || tile[-1].first_exit == states->entry)) {
    return;
  }

  for (uint i = ITEM; i < image->pairs * 2 * LOOKUP_ENTRIES / 8; i += GROUP_SIZE) {
    ((LOCAL uint4*)lookups)[i] = IN_SCRATCH(uint4, image->lookups)[i];
  }
  if (ITEM == 0) queued[0] = queued[1] = total = 0;
  BARRIER();

  const bool present = first + ITEM < image->stretches;
  bool follows = false;  // its entry is its neighbour's exit
  if (present) {
    const Stretch own = stretch_of(slot, image, first + ITEM);
    follows = !(own.ends & 1);
    if (mending) {
      entries[ITEM] = states[ITEM].entry;
      exits[ITEM + 1] = states[ITEM].exit;
      counts[ITEM] = (ushort)states[ITEM].marks;
      if (ITEM == 0) exits[0] = (ushort)tile[-1].first_exit;
    } else {
      const uint run_up = follows ? image->warm_up_granules : 0;
      const uint guess = skim(slot, scratch, image, lookups, own.granule - run_up,
                              run_up * GRANULE_BITS, 0, false);
      const uint result = skim(slot, scratch, image, lookups, own.granule, own.bits, guess, true);
      entries[ITEM] = (ushort)guess;
      exits[ITEM + 1] = (ushort)result;
      counts[ITEM] = (ushort)(result >> 16);
      if (ITEM == 0) exits[0] = (ushort)guess;
    }
  }

  // Each round settles at least one more stretch. Those to redo are queued, so that they fill a few
  // vector units instead of leaving one lane busy in each.
  for (uint round = 0;; round ^= 1) {
    BARRIER_ALL();  // another work-item may write the same marks next
    if (follows && entries[ITEM] != exits[ITEM]) {
      entries[ITEM] = exits[ITEM];
      queue[atomic_add(&queued[round], 1U)] = (uchar)ITEM;
    }
    if (ITEM == 0) queued[round ^ 1] = 0;
    BARRIER();
    const uint waiting = queued[round];
    if (waiting == 0) break;
    if (ITEM < waiting) {
      const uint i = queue[ITEM];
      const Stretch redo = stretch_of(slot, image, first + i);
      const uint result =
          skim(slot, scratch, image, lookups, redo.granule, redo.bits, entries[i], true);
      exits[i + 1] = (ushort)result;
      counts[i] = (ushort)(result >> 16);
    }
  }

  if (present) {
    StretchState state;
    state.entry = entries[ITEM];
    state.exit = exits[ITEM + 1];
    state.marks = counts[ITEM];
    states[ITEM] = state;
    atomic_add(&total, state.marks);
    if (!mending && ITEM + 1 == GROUP_SIZE) tile->first_exit = state.exit;
  }
  BARRIER();
  if (ITEM == 0) tile->marks = total;
}
