// What the host writes in a slot for one JPEG, and what the kernels keep in scratch. Both sides
// compile this file. Offsets are in bytes.
#pragma once

// For kernels, whose buffers are named `slot` and `scratch`.
#define IN_SLOT(Type, offset) ((GLOBAL const Type*)(slot + (offset)))
#define IN_SCRATCH(Type, offset) ((GLOBAL Type*)(scratch + (offset)))

enum {
  // A scan is read 128 bits at a time, and each restart segment starts on such a boundary.
  GRANULE_BYTES = 16,
  GRANULE_BITS = 128,
  // One Huffman look-up table. A component has a pair of them: DC, then AC.
  LOOKUP_ENTRIES = 2048,
  MAX_TABLE_PAIRS = 3,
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

  // In the slot. Without restart markers there is no table, and the stretches follow from `bits`.
  uint data;
  uint stretch_table;
  uint bits;
  uint stretches;
  uint stretch_granules;
  uint warm_up_granules;

  uint components;
  uint mcus_across;
  uint mcu_blocks;
  uint segment_blocks;
  uint needed_blocks;    // up to the window's last MCU
  uint block_component;  // two bits for each block of an MCU
  uint block_pair;       // likewise
  uint pair_period;      // after how many blocks the pairs repeat
  uint pairs;

  // Chroma has one sample for every 1 << shift of luma's.
  uint shift_x, shift_y;
  uint chroma_width, chroma_height;
  uint smooth;  // whether it is interpolated or repeated

  // In scratch. The planes overwrite `marks` and `stretch_states`, which are done with by then.
  uint lookups;
  uint tiles;
  uint index;
  uint marks;
  uint stretch_states;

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
  uint first_exit;  // its last stretch's, before any mending
  uint marks;
  uint damaged;
  uint dc[3];  // the sums of its DC differences; later, of all before it
} Tile;

typedef struct {
  uint position;  // of the bit after the DC coefficient
  ushort dc;      // the sum of the component's differences from the start of the tile
  ushort tile;
} BlockEntry;

// Two words for each sample, at the start of scratch. Either one sends the image to the host.
typedef struct {
  uint bad_scan;
  uint out_of_range;
} ScanStatus;

// What one work-group does: a part of the struct that lies at `subject` in the slot.
typedef struct {
  uint subject;
  uint part;
} Assignment;
