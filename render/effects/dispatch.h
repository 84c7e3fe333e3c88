// Every effect, by kind. A pass over an image is one effect of any kind, and then all the
// pointwise ones that follow it.
#pragma once

FUNCTION uint change_pixel(int kind, GLOBAL const int* arguments, uint pixel, int x, int y) {
  switch (kind) {
    case EFFECT_BRIGHTNESS:
      return blend_pixel(0, pixel, as_float((uint)arguments[0]));
    case EFFECT_SATURATION:
      return blend_pixel(gray_pixel(pixel), pixel, as_float((uint)arguments[0]));
    case EFFECT_HUE:
      return turn_hue(pixel, arguments[0]);
    case EFFECT_GRAY:
      return gray_pixel(pixel);
    case EFFECT_SOLARIZE:
      return solarize_pixel(pixel, arguments[0]);
    case EFFECT_POSTERIZE:
      return pixel & (uint)arguments[0];
    case EFFECT_LOOK_UP:
      return (uint)((arguments[red_of(pixel)] & 0xff) | (arguments[green_of(pixel)] & 0xff00) |
                    (arguments[blue_of(pixel)] & 0xff0000));
    case EFFECT_PERMUTE:
      return (pixel >> arguments[0] & 255) | (pixel >> arguments[1] & 255) << 8 |
             (pixel >> arguments[2] & 255) << 16;
    default: {
      const uint column = (uint)(x - arguments[0]), row = (uint)(y - arguments[1]);
      if (column >= (uint)arguments[2] || row >= (uint)arguments[3]) return pixel;
      if (arguments[5] == 0) return (uint)arguments[4];
      const uint noise = noise_bits((uint)arguments[4], row * (uint)arguments[2] + column);
      return arguments[5] == 1 ? (noise & 255) * 0x010101 : noise;
    }
  }
}

// What a pixel adds to the three histograms.
FUNCTION uint counted_as(int kind, uint pixel) {
  return kind == EFFECT_CONTRAST ? gray_pixel(pixel) : pixel;
}

// Sums up one channel's histogram in the one number that table_entry needs. It may overwrite
// `counts`.
FUNCTION int survey_levels(int kind, LOCAL int* counts) {
  if (kind == EFFECT_CONTRAST) return mean_level(counts);
  return kind == EFFECT_AUTOCONTRAST ? level_range(counts) : accumulate_counts(counts);
}

// The new value of `level`. `count` is what survey_levels left in its place.
FUNCTION int table_entry(int kind, GLOBAL const int* arguments, int survey, int level, int count) {
  if (kind == EFFECT_CONTRAST) return blend_level(survey, level, as_float((uint)arguments[0]));
  return kind == EFFECT_AUTOCONTRAST ? stretched_level(survey, level)
                                     : equalized_level(survey, level, count);
}

// The first effect of a pass. `tables` holds 256 levels for each channel.
FUNCTION uint make_pixel(int kind, GLOBAL const int* arguments, LOCAL const int* tables,
                         Picture image, int x, int y) {
  switch (kind) {
    case EFFECT_SHARPEN:
      return sharpen_at(image, x, y, as_float((uint)arguments[0]));
    case EFFECT_BLUR_X:
    case EFFECT_BLUR_Y:
      return blur_at(image, x, y, kind == EFFECT_BLUR_X, arguments);
    case EFFECT_BOX_X:
    case EFFECT_BOX_Y:
      return box_at(image, x, y, kind == EFFECT_BOX_X, arguments);
    case EFFECT_PERSPECTIVE:
      return perspective_at(image, x, y, arguments);
    case EFFECT_PAD:
      return pad_at(image, x, y, arguments);
    case EFFECT_PICK:
      return pick_at(image, x, y, arguments);
    case EFFECT_WARP_NEAREST:
      return warp_at(image, x, y, 1, arguments);
    case EFFECT_WARP_BILINEAR:
      return warp_at(image, x, y, 2, arguments);
    case EFFECT_WARP_BICUBIC:
      return warp_at(image, x, y, 4, arguments);
    default: {
      const uint pixel = image.pixels[(long)y * image.stride + x];
      if (is_pointwise(kind)) return change_pixel(kind, arguments, pixel, x, y);
      return (uint)(tables[red_of(pixel)] | tables[256 + green_of(pixel)] << 8 |
                    tables[512 + blue_of(pixel)] << 16);
    }
  }
}
