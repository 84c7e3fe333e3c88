// What the host writes in a slot for one JPEG, and what the kernels keep in scratch. The host and
// the kernels both compile this file. Offsets are in bytes.
//
// A granule is 16 bytes of a scan. A stretch is the granules that one work-item decodes, and a tile
// is the stretches of one work-group. A window is the blocks of one component that a crop needs.
#pragma once

enum {
  // A scan is read a granule at a time, and each restart segment starts on a granule.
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
  uint pair;         // which pair of Huffman tables, DC and AC, it uses
  // The window of blocks that is decoded, and in scratch the plane of samples that they make.
  uint left, top, across, down;
  uint plane;
  uint steps[64];  // in zig-zag order: quantiser << 8 | position in the block
} ScanComponent;

enum { STARTS_SEGMENT = 1, ENDS_SEGMENT = 2 };

// The part of a scan that one work-item decodes.
typedef struct {
  uint granule;
  uint bits;
  uint segment;
  uint ends;  // STARTS_SEGMENT and ENDS_SEGMENT, as flags
} Stretch;

typedef struct {
  uint sample;  // the image's row in the batch

  // In the slot: the scan as the file has it, or else, if the host has removed the stuffing and the
  // markers, a table of its stretches. A scan from the cache has neither.
  uint stuffed, stuffed_bytes;
  uint stretch_table;
  uint stretches;  // an upper bound, if the scan still has its stuffing
  uint components;
  uint mcus_across, mcus;
  uint first_column, columns, first_row, rows;  // the MCUs that hold the windows
  uint mcu_blocks;
  uint segment_blocks;
  uint needed_blocks;    // how many are indexed: up to the window's last MCU, or all
  uint block_component;  // two bits for each block of an MCU
  uint block_pair;       // two bits for each block of an MCU: its pair of tables
  uint pair_period;      // after how many blocks the pairs repeat
  uint pairs;

  // Chroma has one sample for every 1 << shift of luma's.
  uint shift_x, shift_y;
  uint chroma_width, chroma_height;
  uint smooth;  // whether chroma is interpolated, and not repeated

  // The seek index of a scan that comes from the cache or goes to it. Of a scan from the cache,
  // scratch holds only the part from `first_run` and `first_granule` on.
  uint from_cache;
  Runs runs;
  uint first_run, first_granule;
  uint runs_in_row;  // the most runs that touch the windows in one row of MCUs
  // Offsets in scratch. The planes overwrite the last three arrays, which are done with by then.
  uint seek_points;
  uint data;    // the scan without its stuffing
  uint length;  // one word, in which unstuff leaves the scan's length in bits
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

// The decoder's state at the first symbol of a stretch, and at the first symbol after it. A state
// is bit | zig-zag index << 5 | block in the period << 11.
typedef struct {
  ushort entry, exit;
  uint marks;  // how many blocks begin in the stretch
} StretchState;

// The stretches of one work-group.
typedef struct {
  ushort first_entry, first_exit;  // the whole tile's states after the first run of mark_blocks
  uint marks;
  uint damaged;
  uint unstuffed_bytes, first_marker;  // in the tile's share of the file: see unstuff.cl
  ulong dc;  // the tile's sums of DC differences; after join_tiles, those of all earlier tiles
} Tile;

typedef struct {
  uint stretch;
  ushort bit;  // the first bit after the DC coefficient, from the start of the stretch
  // The sum of the component's DC differences from the start of the stretch. For a scan from the
  // cache, it is the DC value itself.
  ushort dc;
} ALIGNED(8) BlockEntry;

// Scratch starts with one of these for each sample. If either word is non-zero, the host decodes
// the image again.
typedef struct {
  uint bad_scan;
  uint out_of_range;
} ScanStatus;
