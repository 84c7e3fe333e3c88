// Masks as the host packs them, and how one value of the result is found. Masks are never blended,
// so each output follows the plan's steps backwards to a single input, and no image is made on the
// way. The host and the devices all compile this file.
#pragma once

// One step of a plan, backwards, or several steps that each treat columns and rows separately. The
// hop's arguments follow it, and the next hop follows those.
typedef struct {
  // EFFECT_WARP_NEAREST or EFFECT_PERSPECTIVE, with that effect's arguments; or EFFECT_PICK, with
  // the result's width, a column for each x and a row for each y, where -1 is outside.
  int kind;
  int width, height;  // of its input
  uint argument_count;
} Hop;

// One mask. It is 0 outside its window.
typedef struct {
  Box window;
  uint values;  // the offset of the window's dense values
  uint value_bytes;
} MaskLayer;

// One sample's masks. The layers follow it. Offsets count from its own start.
typedef struct {
  int width, height;  // of the result
  uint hops, hop_count;
} MaskHead;

// Moves (x, y) of the result to the input that it shows. False if it shows the fill.
FUNCTION bool follow_hops(GLOBAL const Hop* hop, uint count, int* x, int* y) {
  for (; count > 0; --count) {
    GLOBAL const int* arguments = (GLOBAL const int*)(hop + 1);
    long u = -1, v = -1;
    if (hop->kind == EFFECT_PICK) {
      u = arguments[1 + *x];
      v = arguments[1 + arguments[0] + *y];
    } else if (hop->kind == EFFECT_WARP_NEAREST) {
      u = warp_coordinate(arguments + 1, *x, *y) >> 32;
      v = warp_coordinate(arguments + 7, *x, *y) >> 32;
    } else if (perspective_point(hop->width, hop->height, *x, *y, arguments, &u, &v)) {
      u >>= 32;
      v >>= 32;
    }
    if (u < 0 || v < 0 || u >= hop->width || v >= hop->height) return false;
    *x = (int)u;
    *y = (int)v;
    hop = (GLOBAL const Hop*)(arguments + hop->argument_count);
  }
  return true;
}

FUNCTION int mask_value(GLOBAL const uchar* packed, MaskLayer layer, int x, int y) {
  const uint column = (uint)(x - layer.window.x), row = (uint)(y - layer.window.y);
  if (column >= (uint)layer.window.width || row >= (uint)layer.window.height) return 0;
  GLOBAL const uchar* values = packed + layer.values;
  const uint at = row * (uint)layer.window.width + column;
  if (layer.value_bytes == 1) return values[at];
  if (layer.value_bytes == 2) return ((GLOBAL const ushort*)values)[at];
  return ((GLOBAL const int*)values)[at];
}

// Output (x, y) of a layer, which may lie in the batch's padding.
FUNCTION int mask_at(GLOBAL const uchar* packed, uint layer, int x, int y, int fill) {
  GLOBAL const MaskHead* head = (GLOBAL const MaskHead*)packed;
  if (x >= head->width || y >= head->height) return fill;
  if (!follow_hops((GLOBAL const Hop*)(packed + head->hops), head->hop_count, &x, &y)) return fill;
  return mask_value(packed, ((GLOBAL const MaskLayer*)(head + 1))[layer], x, y);
}
