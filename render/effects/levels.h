// Changes to one pixel's levels, in Pillow's arithmetic.
#pragma once

// Moves from `base` towards `level`, or past it if `factor` is over 1.
FUNCTION int blend_level(int base, int level, float factor) {
  return clamp((int)((float)base + factor * (float)(level - base)), 0, 255);
}

FUNCTION uint blend_pixel(uint base, uint pixel, float factor) {
  return pixel_of(blend_level(red_of(base), red_of(pixel), factor),
                  blend_level(green_of(base), green_of(pixel), factor),
                  blend_level(blue_of(base), blue_of(pixel), factor));
}

FUNCTION uint gray_pixel(uint pixel) { return (uint)gray_of(pixel) * 0x010101; }

FUNCTION uint solarize_pixel(uint pixel, int threshold) {
  return pixel ^
         ((red_of(pixel) >= threshold ? 0xffU : 0) | (green_of(pixel) >= threshold ? 0xff00U : 0) |
          (blue_of(pixel) >= threshold ? 0xff0000U : 0));
}

FUNCTION long as_in_float(long value) { return (long)(float)value; }

// A colour on the way to HSV. `value` is the highest of its three levels, and `chroma` is the
// highest minus the lowest. Its hue, in sixths of a turn, is sixth + sign * lack / chroma.
typedef struct {
  int value, chroma, sixth, sign, lack;
} Shade;

FUNCTION Shade shade_of(uint pixel) {
  const int red = red_of(pixel), green = green_of(pixel), blue = blue_of(pixel);
  const int value = max(red, max(green, blue));
  const int primary = red == value ? 0 : green == value ? 2 : 4;
  const int after = red == value ? green : green == value ? blue : red;
  const int before = red == value ? blue : green == value ? red : green;
  const int side = after >= before ? 1 : -1;
  const Shade shade = {value, value - min(red, min(green, blue)), primary + side, -side,
                       value - max(after, before)};
  return shade;
}

// A shade's hue in 255ths of a turn, rounded down.
FUNCTION int hue_level(int sixth, int sign, int lack, int chroma) {
  const int scaled = 85 * (sixth * chroma + sign * lack + (sixth < 0 ? 6 * chroma : 0));
  const int level = scaled / (2 * chroma);
  if (scaled != level * 2 * chroma) return level;
  // On a boundary, the rounding of Pillow's floats decides. Devices may divide floats inexactly, so
  // this is in fixed point, and a float only rounds.
  const long one = 1L << 48;
  const long sixths = as_in_float(sixth * one + sign * as_in_float(lack * one / chroma));
  const long turn = as_in_float((sixths < 0 ? sixths + 6 * one : sixths) / 6);
  return (int)(turn * 255 >> 48);
}

FUNCTION uint hsv_pixel(int hue, int saturation, int value) {
  const int sixth = 6 * hue / 255 % 6;
  const int into = 6 * hue % 255;
  const uint low = (uint)(2 * value * (255 - saturation) + 255) / 510;
  const int fade = (sixth & 1) != 0 ? into : 255 - into;
  const uint middle = (uint)(2 * value * (65025 - saturation * fade) + 65025) / 130050;
  // Each hex digit is the channel that takes the level in one sixth.
  return (uint)value << 8 * (0x022110 >> 4 * sixth & 3) |
         middle << 8 * (0x201201 >> 4 * sixth & 3) | low << 8 * (0x110022 >> 4 * sixth & 3);
}

// Goes to 8-bit HSV and back, as Pillow does, and adds `shift` to the hue in between.
FUNCTION uint turn_hue(uint pixel, int shift) {
  const Shade shade = shade_of(pixel);
  if (shade.chroma == 0) return pixel;
  const int hue = hue_level(shade.sixth, shade.sign, shade.lack, shade.chroma);
  return hsv_pixel((hue + shift) & 255, 255 * shade.chroma / shade.value, shade.value);
}
