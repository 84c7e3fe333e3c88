// What happens to values after Normalize, in float32 and in torchvision's order: erasing, mixing
// with another sample, and rounding to the dtype.
#pragma once

FUNCTION bool is_inside(Box box, int x, int y) {
  return (uint)(x - box.x) < (uint)box.width && (uint)(y - box.y) < (uint)box.height;
}

FUNCTION float patched(float value, GLOBAL const Patch* patches, uint count, int x, int y,
                       uint channel) {
  for (uint i = 0; i < count; ++i) {
    const Box box = patches[i].box;
    if (!is_inside(box, x, y)) continue;
    const uint place = (uint)((y - box.y) * box.width + x - box.x) * 3 + channel;
    value =
        patches[i].noise != 0 ? normal_noise(patches[i].noise, place) : patches[i].value[channel];
  }
  return value;
}

FUNCTION float mixed(Mix mix, float own, float other, int x, int y) {
  return is_inside(mix.box, x, y) ? other : mix.other == 0 ? own : weighted(mix, own, other);
}

// Rounds `value` to the dtype. It must be finite, and from 0 to 255 for TYPE_U8.
FUNCTION uint element_bits(float value, uint type) {
  if (type == TYPE_U8) return (uint)value;
  if (type == TYPE_F16) return half_bits(value);
  return type == TYPE_BF16 ? shift_rounding(as_uint(value), 16) : as_uint(value);
}
