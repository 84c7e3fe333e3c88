// The terms in which a plan states its effects. The host and the devices all compile this file.
#pragma once

// The comments name the arguments. A factor is a float's bits.
enum {
  // Pointwise.
  EFFECT_BRIGHTNESS,  // factor
  EFFECT_SATURATION,  // factor
  EFFECT_HUE,         // shift
  EFFECT_GRAY,
  EFFECT_SOLARIZE,   // threshold
  EFFECT_POSTERIZE,  // mask
  EFFECT_LOOK_UP,    // for each level, the pixel that holds its new red, green and blue
  EFFECT_PERMUTE,    // for red, green and blue, the shift of the channel that it takes
  EFFECT_ERASE,      // x, y, width, height, pixel or noise key, channels of noise
  // Through tables made from the image's histograms.
  EFFECT_CONTRAST,  // factor
  EFFECT_AUTOCONTRAST,
  EFFECT_EQUALIZE,
  // From other pixels.
  EFFECT_SHARPEN,  // factor
  EFFECT_BLUR_X,
  EFFECT_BLUR_Y,
  EFFECT_BOX_X,  // radius, the weight of the pixels within it, and of the two next to them
  EFFECT_BOX_Y,
  EFFECT_PAD,  // fill, left, top, mode
  EFFECT_PICK,
  EFFECT_WARP_NEAREST,
  EFFECT_WARP_BILINEAR,
  EFFECT_WARP_BICUBIC,
  EFFECT_PERSPECTIVE,
  EFFECT_USER,  // and up, in the order of FullOutline::kernels
};

FUNCTION bool is_pointwise(int kind) { return kind < EFFECT_CONTRAST; }
FUNCTION bool reads_neighbours(int kind) { return kind >= EFFECT_SHARPEN; }
FUNCTION bool needs_tables(int kind) { return !is_pointwise(kind) && !reads_neighbours(kind); }

typedef struct {
  int x, y, width, height;
} Box;

typedef struct {
  Box box;
  uint noise;  // its key, or 0 for `value`
  float value[3];
} Patch;

// `box` is the other sample's. Elsewhere the two are weighted, unless `other` is 0.
typedef struct {
  Box box;
  float own, other;
} Mix;

FUNCTION float weighted(Mix mix, float own, float other) {
  return other * mix.other + own * mix.own;
}
