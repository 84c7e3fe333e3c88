// Carries out a list of copies from one buffer to another. A work-group takes every `groups`-th
// copy, and a work-item moves 16 bytes at a time. An entry is: from, to and length, in such units.

KERNEL void move_ranges(GLOBAL const uchar* restrict slot, GLOBAL const uint4* from,
                        GLOBAL uint4* to, uint list, uint count, uint groups) {
  for (uint number = GROUP_X; number < count; number += groups) {
    GLOBAL const uint* entry = (GLOBAL const uint*)(slot + list) + 4 * number;
    GLOBAL const uint4* in = from + entry[0];
    GLOBAL uint4* out = to + entry[1];
    const uint length = entry[2];
    uint i = ITEM;
    // Four loads at a time, because each waits a long while for the bus.
    for (; i + 3 * GROUP_SIZE < length; i += 4 * GROUP_SIZE) {
      uint4 loaded[4];
#pragma unroll
      for (uint k = 0; k < 4; ++k) loaded[k] = in[i + k * GROUP_SIZE];
#pragma unroll
      for (uint k = 0; k < 4; ++k) out[i + k * GROUP_SIZE] = loaded[k];
    }
    for (; i < length; i += GROUP_SIZE) out[i] = in[i];
  }
}
