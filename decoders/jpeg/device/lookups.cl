// Huffman look-up tables. An entry is: bits to skip | bits of them that are the value << 5 |
// zig-zag advance << 9, or 0 for a rare long code that must be searched for.
//
// LOOKUP_DC and LOOKUP_AC are indexed by the scan's next 10 bits. Canonical codes are longer the
// higher they are, so LOOKUP_AC_LONG is indexed by all 16 bits, for values from LONG_CODES on.
// LOOKUP_AC_RUNS is for skipping: an entry covers every symbol whose code lies within the 10 bits.

#define LONG_CODES 0xfc00
// All but the last symbol of a run advance this far at most, so that none of them can end a block
// while the zig-zag index is below 64 - MAX_RUN_ADVANCE.
#define MAX_RUN_ADVANCE 16

// Returns the entry for the code at the top of `next16`, or 0 if the code has over `longest` bits.
// A code that the table lacks takes 17 bits and reads as symbol 0, as it does in libjpeg-turbo.
FUNCTION uint search_code(GLOBAL const HuffmanCode* code, bool is_ac, uint next16, uint longest) {
  uint length = 1;
  while (length <= 16 && next16 >= code->limit[length - 1]) ++length;
  if (length > longest) return 0;
  uint symbol = 0;
  if (length <= 16)
    symbol = code->symbols[((next16 >> (16 - length)) + code->offset[length - 1]) & 255];
  const uint size = symbol & 15;
  const uint run = symbol >> 4;
  const uint advance = !is_ac ? 1 : size != 0 || run == 15 ? run + 1 : 64;
  return (length + size) | size << 5 | advance << 9;
}

// One work-item fills one entry of each section of the tables of image number GROUP_Y.
KERNEL void make_lookups(GLOBAL const uchar* restrict slot, GLOBAL uchar* scratch, uint list) {
  GLOBAL const ScanImage* image = IN_SLOT(ScanImage, IN_SLOT(Assignment, list)[GROUP_Y].subject);
  const uint i = GROUP_X * GROUP_SIZE + ITEM;
  if (i >= LOOKUP_SECTION) return;
  for (uint pair = 0; pair < image->pairs; ++pair) {
    GLOBAL ushort* entry = IN_SCRATCH(ushort, image->lookups) + pair * LOOKUP_ENTRIES + i;
    GLOBAL const HuffmanCode* ac = &image->codes[2 * pair + 1];
    uint found = search_code(ac, true, i << 6, 10);
    entry[LOOKUP_DC] = (ushort)search_code(ac - 1, false, i << 6, 10);
    entry[LOOKUP_AC] = (ushort)found;
    entry[LOOKUP_AC_LONG] = (ushort)search_code(ac, true, LONG_CODES + i, 17);

    uint run = 0;
    while (found != 0) {
      run += found & ~(15U << 5);
      const uint skipped = run & 31;
      if (skipped >= 10 || run >> 9 > MAX_RUN_ADVANCE) break;
      found = search_code(ac, true, i << 6 << skipped & 0xffff, 10 - skipped);
    }
    entry[LOOKUP_AC_RUNS] = (ushort)run;
  }
}
