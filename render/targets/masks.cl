// One work-item makes one value of mask GROUP_Y of one sample. The tensor's masks are `width` wide
// and have `area` values, and this sample's start at number `first`.

KERNEL void sample_masks(GLOBAL const uchar* restrict slot, GLOBAL uchar* restrict tensor,
                         uint offset, uint first, uint width, uint area, uint element_bytes,
                         uint fill) {
  const uint at = GROUP_X * GROUP_SIZE + ITEM;
  if (at >= area) return;
  const int value = mask_at(slot + offset, GROUP_Y, at % width, at / width, (int)fill);
  const ulong index = (ulong)(first + GROUP_Y) * area + at;
  if (element_bytes == 8) {
    ((GLOBAL long*)tensor)[index] = value;
  } else if (element_bytes == 4) {
    ((GLOBAL int*)tensor)[index] = value;
  } else {
    tensor[index] = (uchar)value;
  }
}
