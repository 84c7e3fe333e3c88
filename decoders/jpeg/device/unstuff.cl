// Copies a scan from the slot, where it lies as the file has it, to scratch. It drops the zero that
// follows each 0xff, and stops at the first marker. One work-group takes a tile, which here is
// STRETCH_GRANULES granules of the file for each work-item.

#define NO_MARKER 0xffffffffU

// Returns the sum of the values of all earlier work-items in the group. `mask` is applied to every
// sum.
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

// Bit i is set if byte i of the word is zero.
FUNCTION uint zero_bytes(uint word) {
  const uint high_bits = ~(((word & 0x7f7f7f7f) + 0x7f7f7f7f) | word) & 0x80808080;
  return high_bits * 0x00204081 >> 28;
}

FUNCTION uint bytes_equal_to(uint4 bytes, uint four_times) {
  return zero_bytes(bytes.x ^ four_times) | zero_bytes(bytes.y ^ four_times) << 4 |
         zero_bytes(bytes.z ^ four_times) << 8 | zero_bytes(bytes.w ^ four_times) << 12;
}

// Sixteen bytes of the file. The masks have a bit for each.
typedef struct {
  uint4 bytes;
  uint data;     // the bytes that lie before `end` and are not stuffing
  uint markers;  // the bytes at which a marker starts
} Granule;

// `at` and `end` are offsets in the slot. The scan ends with a marker, and the last byte of the
// header before the scan is 0.
FUNCTION Granule granule_at(GLOBAL const uchar* slot, GLOBAL const ScanImage* image, uint at,
                            uint end) {
  Granule granule;
  granule.bytes.x = granule.bytes.y = granule.bytes.z = granule.bytes.w = 0;
  granule.data = granule.markers = 0;
  if (at >= end) return granule;
  granule.bytes = *IN_SLOT(uint4, at);
  const uint from_start = at < image->stuffed ? 0xffffU << (image->stuffed - at) : 0xffffU;
  const uint inside = from_start & ((1U << min(end - at, 16U)) - 1);
  const uint full = bytes_equal_to(granule.bytes, 0xffffffff) & inside;
  const uint zero = bytes_equal_to(granule.bytes, 0);
  const uint follows_full = (zero & 1) && at > image->stuffed && slot[at - 1] == 0xff;
  const uint precedes_zero = (full >> 15) && slot[at + 16] == 0;
  granule.data = inside & ~(zero & (full << 1 | follows_full));
  granule.markers = full & ~(zero >> 1 | precedes_zero << 15);
  return granule;
}

FUNCTION uint granule_offset(GLOBAL const ScanImage* image, uint tile, uint iteration) {
  return (image->stuffed & ~15U) + ((tile * STRETCH_GRANULES + iteration) * GROUP_SIZE + ITEM) * 16;
}

// One work-group counts the bytes that its tile keeps, and finds the tile's first marker.
KERNEL void find_stuffing(GLOBAL const uchar* restrict slot, GLOBAL uchar* scratch, uint list) {
  SHARED uint bytes, marker;
  const Assignment task = IN_SLOT(Assignment, list)[GROUP_X];
  GLOBAL const ScanImage* image = IN_SLOT(ScanImage, task.subject);
  if (ITEM == 0) {
    bytes = 0;
    marker = NO_MARKER;
  }
  BARRIER();
  uint own_bytes = 0;
  for (uint iteration = 0; iteration < STRETCH_GRANULES; ++iteration) {
    const uint at = granule_offset(image, task.part, iteration);
    const Granule granule = granule_at(slot, image, at, image->stuffed + image->stuffed_bytes);
    own_bytes += popcount(granule.data);
    const uint before_marker = ~granule.markers & (granule.markers - 1);
    if (granule.markers != 0) atomic_min(&marker, at + popcount(before_marker));
  }
  atomic_add(&bytes, own_bytes);
  BARRIER();
  if (ITEM == 0) {
    IN_SCRATCH(Tile, image->tiles)[task.part].unstuffed_bytes = bytes;
    IN_SCRATCH(Tile, image->tiles)[task.part].first_marker = marker;
  }
}

// Whether the marker at this offset ends a scan, as ScanSegments::pass_end has it.
FUNCTION bool ends_scan(GLOBAL const uchar* slot, uint at) {
  for (uint filling = 0; filling < 64 && slot[at] == 0xff; ++filling) ++at;
  const uint code = slot[at];
  return code > 1 && code != 0xff && code / 8 != 0xd0 / 8;
}

// One work-group copies its tile to where the earlier tiles' counts put it.
KERNEL void unstuff(GLOBAL const uchar* restrict slot, GLOBAL uchar* scratch, uint list) {
  // The bytes of one iteration, at the alignment that they will have in scratch.
  SHARED uchar packed[(MAX_TILE + 1) * GRANULE_BYTES] ALIGNED(16);
  SHARED ulong sums[MAX_TILE];
  SHARED uint bytes_before, marker;
  const Assignment task = IN_SLOT(Assignment, list)[GROUP_X];
  GLOBAL const ScanImage* image = IN_SLOT(ScanImage, task.subject);
  GLOBAL const Tile* tiles = IN_SCRATCH(Tile, image->tiles);
  GLOBAL uchar* data = scratch + image->data;
  if (ITEM == 0) {
    bytes_before = 0;
    marker = NO_MARKER;
  }
  BARRIER();
  for (uint i = ITEM; i <= task.part; i += GROUP_SIZE) {
    if (i < task.part) atomic_add(&bytes_before, tiles[i].unstuffed_bytes);
    atomic_min(&marker, tiles[i].first_marker);
  }
  BARRIER();

  uint written = bytes_before;
  for (uint iteration = 0; iteration < STRETCH_GRANULES; ++iteration) {
    const Granule granule =
        granule_at(slot, image, granule_offset(image, task.part, iteration), marker);
    const uint first = written % 16;
    uint next = first + (uint)sum_before(sums, popcount(granule.data), 0xffffUL);
    const uint end = first + (uint)sums[GROUP_SIZE - 1];
    const uint words[4] = {granule.bytes.x, granule.bytes.y, granule.bytes.z, granule.bytes.w};
#pragma unroll
    for (uint i = 0; i < 16; ++i) {
      if (granule.data >> i & 1) packed[next++] = (uchar)(words[i / 4] >> i % 4 * 8);
    }
    BARRIER();
    // The first and the last granule are shared with the neighbours, so they go byte by byte.
    GLOBAL uchar* out = data + (written - first);
    for (uint at = ITEM * 16; at < end; at += GROUP_SIZE * 16) {
      if (at >= first && at + 16 <= end) {
        *(GLOBAL uint4*)(out + at) = *(LOCAL const uint4*)(packed + at);
      } else {
        for (uint i = max(at, first); i < min(at + 16, end); ++i) out[i] = packed[i];
      }
    }
    written += end - first;
  }

  if (ITEM == 0 && marker != NO_MARKER && marker == tiles[task.part].first_marker) {
    for (uint i = 0; i < 2 * GRANULE_BYTES; ++i) data[written + i] = 0;  // kernels read ahead
    // See index.cl for the extra bit. After a wrong marker the scan counts as empty, so that
    // index_blocks finds it short of blocks and flags it.
    *IN_SCRATCH(uint, image->length) = (ends_scan(slot, marker) ? 8 * written : 0) + 1;
  }
}
