// Turns 8-bit pixels into a batch tensor. Group row y is sample y. One work-item looks up the
// channels of a few pixels, a group's width apart, and stores them in the batch's dtype and layout.

#define FINISH_PIXELS_PER_ITEM 4

FUNCTION void store_element(GLOBAL uchar* sample, uint index, uint bytes, uint bits) {
  if (bytes == 2) {
    ((GLOBAL ushort*)sample)[index] = (ushort)bits;
  } else if (bytes == 4) {
    ((GLOBAL uint*)sample)[index] = bits;
  } else {
    sample[index] = (uchar)bits;
  }
}

// `slot[places + y]` says where in the slot sample y's pixels are, in words.
KERNEL void finish(GLOBAL const uint* restrict slot, GLOBAL const uint* restrict table,
                   GLOBAL uchar* restrict batch, uint places, uint area, uint channels,
                   uint element_bytes, uint planar) {
  GLOBAL const uint* pixels = slot + slot[places + GROUP_Y];
  GLOBAL uchar* sample = batch + (ulong)GROUP_Y * area * channels * element_bytes;
  const uint first = GROUP_X * GROUP_SIZE * FINISH_PIXELS_PER_ITEM + ITEM;
  uint loaded[FINISH_PIXELS_PER_ITEM];
  for (uint i = 0; i < FINISH_PIXELS_PER_ITEM; ++i) {
    loaded[i] = pixels[min(first + i * GROUP_SIZE, area - 1)];
  }
  for (uint i = 0; i < FINISH_PIXELS_PER_ITEM; ++i) {
    const uint at = first + i * GROUP_SIZE;
    for (uint c = 0; c < 3; ++c) {
      if (at < area && c < channels) {
        store_element(sample, planar ? c * area + at : at * channels + c, element_bytes,
                      table[256 * c + ((loaded[i] >> 8 * c) & 255)]);
      }
    }
  }
}
