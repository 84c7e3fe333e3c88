// What the host writes in a slot for one JPEG, and what the kernels keep in scratch. Both sides
// compile this file. Offsets are in bytes.
#pragma once

enum {
  // A scan is read 128 bits at a time, and each restart segment starts on such a boundary.
  GRANULE_BYTES = 16,
  GRANULE_BITS = 128,
  // Shorter stretches fall into step less often; longer ones make each round slower.
  STRETCH_GRANULES = 8,
  // The look-up table for a pair of Huffman codes has four sections. See lookups.cl.
  LOOKUP_DC = 0,
  LOOKUP_AC_RUNS = 1024,
  LOOKUP_AC = 2048,
  LOOKUP_AC_LONG = 3072,
  LOOKUP_SECTION = 1024,
  LOOKUP_ENTRIES = 4096,
  MAX_TABLE_PAIRS = 3,
  // The most stretches that one work-group takes. mark_blocks numbers them in a byte.
  MAX_TILE = 256,
  // Blocks that one work-group of the IDCT takes.
  IDCT_CHUNK = 128,
};

// A canonical Huffman code. With the next 16 bits as a number, a code's length is the first l for
// which that number is below limit[l - 1], and its symbol is symbols[code + offset[l - 1]].
typedef struct {
  uint limit[16];
  int offset[16];
  uchar symbols[256];
} HuffmanCode;

typedef struct {
  uint h, v;         // its blocks in an MCU, across and down
  uint first_block;  // its place in the MCU
  uint pair;         // of Huffman tables
  // The window of blocks that is decoded, and in scratch the plane of samples that they make.
  uint left, top, across, down;
  uint plane;
  uint steps[64];  // in zig-zag order: quantiser << 8 | position in the block
} ScanComponent;

// The part of a scan that one work-item decodes.
typedef struct {
  uint granule;
  uint bits;
  uint segment;
  uint ends;  // of its segment: 1 if it is the first stretch, 2 if it is the last
} Stretch;

typedef struct {
  uint sample;  // in the batch

  // In the slot: the scan as the file has it, or else, if the host has removed the stuffing and the
  // markers, a table of its stretches. A scan from the cache has neither.
  uint stuffed, stuffed_bytes;
  uint stretch_table;
  uint stretches;  // at most
  uint components;
  uint mcus_across, mcus;
  uint first_column, columns, first_row, rows;  // the MCUs that hold the windows
  uint mcu_blocks;
  uint segment_blocks;
  uint needed_blocks;    // how many are indexed: up to the window's last MCU, or all
  uint block_component;  // two bits for each block of an MCU
  uint block_pair;       // likewise
  uint pair_period;      // after how many blocks the pairs repeat
  uint pairs;

  // Chroma has one sample for every 1 << shift of luma's.
  uint shift_x, shift_y;
  uint chroma_width, chroma_height;
  uint smooth;  // whether it is interpolated or repeated

  // For a scan from the cache, or for the cache. Only a part of the first is in scratch.
  uint from_cache;
  Runs runs;
  uint first_run, first_granule;
  uint runs_in_row;  // at most, that touch the windows
  // In scratch. The planes overwrite the last three, which are done with by then.
  uint seek_points;
  uint data;    // the scan without its stuffing
  uint length;  // a word for its bits, which unstuff counts
  uint lookups;
  uint tiles;
  uint index;
  uint stretch_dc;  // for each stretch, the DC sums from the start of its tile: see index.cl
  uint marks;
  uint stretch_states;
  uint stretch_memos;

  ScanComponent component[3];
  HuffmanCode codes[2 * MAX_TABLE_PAIRS];
} ScanImage;

// Where a decoder stands at the first symbol of a stretch, and at the first after it. A state is
// bit | zig-zag index << 5 | block in the period << 11.
typedef struct {
  ushort entry, exit;
  uint marks;  // how many blocks begin in it
} StretchState;

// The stretches of one work-group.
typedef struct {
  ushort first_entry, first_exit;  // the whole tile's, before any mending
  uint marks;
  uint damaged;
  uint unstuffed_bytes, first_marker;  // of its share of the file: see unstuff.cl
  ulong dc;                            // the sums of its DC differences; later, of all before it
} Tile;

typedef struct {
  uint stretch;
  ushort bit;  // the one after the DC coefficient, from the start of the stretch
  ushort dc;   // the sum of the component's differences, likewise; from the cache, the value itself
} ALIGNED(8) BlockEntry;

// Two words for each sample, at the start of scratch. Either one sends the image to the host.
typedef struct {
  uint bad_scan;
  uint out_of_range;
} ScanStatus;
