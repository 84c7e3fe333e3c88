// Finds where each block of a scan begins, in parallel. A Huffman decoder that starts at a wrong
// bit soon falls into step with the right one (Weißenberger and Schmidt, arXiv 2111.09219), so each
// work-item decodes one stretch from a guess, and again for as long as its neighbour ends
// elsewhere. No coefficient is kept: the result is a mark on the first bit of every block.

// The host counted the stretches before the stuffing was removed, so the last few may be empty.
FUNCTION Stretch stretch_of(GLOBAL const uchar* slot, GLOBAL uchar* scratch,
                            GLOBAL const ScanImage* image, uint number) {
  if (image->stretch_table != 0) return IN_SLOT(Stretch, image->stretch_table)[number];
  const uint most = STRETCH_GRANULES * GRANULE_BITS;
  const uint bits = *IN_SCRATCH(uint, image->length);
  const uint rest = bits - min(bits, number * most);
  Stretch stretch;
  stretch.granule = number * STRETCH_GRANULES;
  stretch.bits = min(most, rest);
  stretch.segment = 0;
  stretch.ends =
      (number == 0 || rest == 0 ? STARTS_SEGMENT : 0) | (rest <= most ? ENDS_SEGMENT : 0);
  return stretch;
}

FUNCTION uint first_granule_of(GLOBAL const uchar* slot, GLOBAL const ScanImage* image,
                               uint number) {
  return image->stretch_table != 0 ? IN_SLOT(Stretch, image->stretch_table)[number].granule
                                   : number * STRETCH_GRANULES;
}

// A Huffman decoder that finds where symbols and blocks end, and keeps no coefficient.
typedef struct {
  LOCAL const ushort* lookups;
  GLOBAL const HuffmanCode* codes;
  uint tables;  // block_pair * LOOKUP_ENTRIES
  uint period;  // twice pair_period; `block` is doubled too, to serve as a shift
  int bit, bits_left;
  // The zig-zag index, the block within the period, and the offset of that block's look-up table.
  uint k, block, table;
} Skimmer;

FUNCTION void advance(Skimmer* s, uint found) {
  // These two values do not depend on the look-up, whose latency limits the loop's speed.
  const uint next_block = s->block + 2 == s->period ? 0 : s->block + 2;
  const uint next_table = s->tables >> next_block & 3 * LOOKUP_ENTRIES;
  s->bit += found & 31;
  s->k += found >> 9;
  if (s->k >= 64) {
    s->k = 0;
    s->block = next_block;
    s->table = next_table;
  }
}

// The entry that skips the most symbols. It is 0 for a code that must be searched for.
FUNCTION uint look_up_skip(const Skimmer* s, uint next16) {
  const uint section = s->k == 0                     ? LOOKUP_DC
                       : s->k < 64 - MAX_RUN_ADVANCE ? LOOKUP_AC_RUNS
                                                     : LOOKUP_AC;
  const bool is_long = next16 >= LONG_CODES && s->k != 0;
  return s->lookups[s->table +
                    (is_long ? next16 - LONG_CODES + LOOKUP_AC_LONG : section + (next16 >> 6))];
}

FUNCTION uint search_skip(const Skimmer* s, uint next16) {
  const bool is_ac = s->k != 0;
  return search_code(s->codes + s->table / LOOKUP_ENTRIES * 2 + is_ac, is_ac, next16, 17);
}

// Makes a Skimmer from a state that is packed as in StretchState.
FUNCTION Skimmer skimmer_at(GLOBAL const ScanImage* image, LOCAL const ushort* lookups,
                            uint state) {
  Skimmer s;
  s.lookups = lookups;
  s.codes = image->codes;
  s.tables = image->block_pair * LOOKUP_ENTRIES;
  s.period = 2 * image->pair_period;
  s.bit = state & 31;
  s.bits_left = 0;
  s.k = state >> 5 & 63;
  s.block = 2 * (state >> 11);
  s.table = s.tables >> s.block & 3 * LOOKUP_ENTRIES;
  return s;
}

// Skips the symbols that begin in `word`, and returns the marks for it.
FUNCTION uint skim_word(Skimmer* s, uint word, uint next_word) {
  const ulong window = (ulong)word << 32 | next_word;
  const int limit = min(s->bits_left, 32);
  uint marks = 0;
  while (s->bit < limit) {
    uint next16, found;
    do {
      if (s->k == 0) marks |= 0x80000000U >> s->bit;
      next16 = (uint)(window << s->bit >> 48);
      found = look_up_skip(s, next16);
      advance(s, found);
    } while (found != 0 && s->bit < limit);
    if (found == 0) advance(s, search_skip(s, next16));
  }
  s->bit -= 32;
  s->bits_left -= 32;
  return marks;
}

// Decodes `bits` bits from `state`. Returns the state after them, with the number of marks in the
// high half. All lanes of a vector unit step from word to word together, so that loads and stores
// are wide and stay out of the inner loop.
FUNCTION uint skim(GLOBAL uchar* scratch, GLOBAL const ScanImage* image,
                   LOCAL const ushort* lookups, uint granule, uint bits, uint state,
                   bool keep_marks) {
  Skimmer s = skimmer_at(image, lookups, state);
  s.bits_left = bits;
  GLOBAL const uint4* data = IN_SCRATCH(uint4, image->data) + granule;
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
  return (s.bit & 31) | s.k << 5 | s.block / 2 << 11 | count << 16;
}

// A stretch's memo holds its last four decodings, each as entry << 16 | exit. In 4:2:0 a decoder
// that takes one luma block for another can stay wrong for dozens of stretches, and the right state
// would follow it at only one stretch a round. But some earlier guess has usually been right there
// already. So this function starts after the `synced` stretches that are known to be right, carries
// their exit state forward for as long as the memos know it, and returns the new count.
FUNCTION uint propagate_sync(LOCAL const uint4* memos, LOCAL ushort* exits, uint synced,
                             uint stretches) {
  for (uint state = exits[synced]; synced < stretches; ++synced) {
    const uint4 memo = memos[synced];
    const uint known = memo.x >> 16 == state   ? memo.x
                       : memo.y >> 16 == state ? memo.y
                       : memo.z >> 16 == state ? memo.z
                                               : memo.w;
    if (known >> 16 != state) break;
    state = known & 0xffff;
    exits[synced + 1] = (ushort)state;
  }
  return synced;
}

// One work-group brings one tile's stretches into agreement with each other. The kernel runs twice:
// first with a guess at each tile's starting state, and then with `correcting` set, to redo the
// tiles whose guess was wrong. index_blocks catches whatever is still wrong after that.
KERNEL void mark_blocks(GLOBAL const uchar* restrict slot, GLOBAL uchar* scratch, uint list,
                        uint correcting) {
  SHARED ushort lookups[MAX_TABLE_PAIRS * LOOKUP_ENTRIES] ALIGNED(16);
  SHARED uint4 memos[MAX_TILE];
  SHARED ushort entries[MAX_TILE], exits[MAX_TILE + 1], counts[MAX_TILE];  // exits[i + 1] is i's
  SHARED uchar queue[MAX_TILE];
  SHARED uint queued, synced, total;

  const Assignment task = IN_SLOT(Assignment, list)[GROUP_X];
  GLOBAL const ScanImage* image = IN_SLOT(ScanImage, task.subject);
  GLOBAL Tile* tile = IN_SCRATCH(Tile, image->tiles) + task.part;
  const uint first = task.part * GROUP_SIZE;
  // An idle group runs through with no stretches: PoCL miscompiles a return before these barriers.
  const bool idle = correcting && (first == 0 || tile[-1].first_exit == tile->first_entry);
  const uint stretches = idle ? 0 : min(GROUP_SIZE, image->stretches - first);
  GLOBAL StretchState* states = IN_SCRATCH(StretchState, image->stretch_states) + first;
  GLOBAL uint4* kept_memos = IN_SCRATCH(uint4, image->stretch_memos) + first;

  for (uint i = ITEM; i < (idle ? 0 : image->pairs * LOOKUP_ENTRIES / 8); i += GROUP_SIZE) {
    ((LOCAL uint4*)lookups)[i] = IN_SCRATCH(uint4, image->lookups)[i];
  }
  if (ITEM == 0) {
    synced = total = 0;
    queued = correcting ? 0 : stretches;
  }
  BARRIER();

  if (ITEM < stretches) {
    if (correcting) {
      entries[ITEM] = states[ITEM].entry;
      exits[ITEM + 1] = states[ITEM].exit;
      counts[ITEM] = (ushort)states[ITEM].marks;
      memos[ITEM] = kept_memos[ITEM];
      if (ITEM == 0) exits[0] = tile[-1].first_exit;
    } else {
      // The guess comes from a run-up through the stretch before. Neighbours start from different
      // blocks of the MCU, so that one of them is likely to be right.
      const Stretch own = stretch_of(slot, scratch, image, first + ITEM);
      uint guess = 0;
      if (!(own.ends & STARTS_SEGMENT)) {
        guess = skim(scratch, image, lookups, own.granule - STRETCH_GRANULES,
                     STRETCH_GRANULES * GRANULE_BITS, ITEM % image->pair_period << 11, false);
      }
      entries[ITEM] = (ushort)guess;
      memos[ITEM].x = memos[ITEM].y = memos[ITEM].z = 0xffffffff;
      if (ITEM == 0) exits[0] = tile->first_entry = (ushort)guess;
    }
  }

  // Stretches to redo are queued, so that they fill a few vector units instead of leaving one lane
  // busy in each. Every round synchronises at least one more stretch.
  queue[ITEM] = (uchar)ITEM;
  do {
    BARRIER();
    if (ITEM < queued) {
      const uint mine = queue[ITEM];
      const Stretch own = stretch_of(slot, scratch, image, first + mine);
      const uint result = skim(scratch, image, lookups, own.granule, own.bits, entries[mine], true);
      const uint exit =
          own.ends & ENDS_SEGMENT ? 0 : result & 0xffff;  // a new segment starts afresh
      exits[mine + 1] = (ushort)exit;
      counts[mine] = (ushort)(result >> 16);
      uint4 memo = memos[mine];
      memo.w = memo.z;
      memo.z = memo.y;
      memo.y = memo.x;
      memo.x = (uint)entries[mine] << 16 | exit;
      memos[mine] = memo;
    }
    BARRIER_ALL();  // another work-item may write the same marks next
    if (ITEM == 0) {
      synced = propagate_sync(memos, exits, synced, stretches);
      queued = 0;
    }
    BARRIER();
    if (ITEM < stretches && entries[ITEM] != exits[ITEM]) {
      entries[ITEM] = exits[ITEM];
      queue[atomic_add(&queued, 1U)] = (uchar)ITEM;
    }
    BARRIER();
  } while (queued != 0);

  if (ITEM < stretches) {
    StretchState state;
    state.entry = entries[ITEM];
    state.exit = exits[ITEM + 1];
    state.marks = counts[ITEM];
    states[ITEM] = state;
    kept_memos[ITEM] = memos[ITEM];
    atomic_add(&total, state.marks);
    if (!correcting && ITEM + 1 == GROUP_SIZE) tile->first_exit = state.exit;
  }
  BARRIER();
  if (ITEM == 0 && !idle) tile->marks = total;
}
