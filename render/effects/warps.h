// Pixels from elsewhere in the image, sampled as Pillow's affine transform does.
#pragma once

enum { PAD_CONSTANT, PAD_EDGE, PAD_REFLECT, PAD_SYMMETRIC };  // as PaddingMode

// The input coordinate that `at` shows, or -1 for the fill. Reflections repeat, as in NumPy.
FUNCTION int fold(int at, int length, int mode) {
  if (at >= 0 && at < length) return at;
  if (mode == PAD_CONSTANT) return -1;
  if (mode == PAD_EDGE || length == 1) return clamp(at, 0, length - 1);
  const int repeated = mode == PAD_SYMMETRIC ? 1 : 0;  // whether the edge shows twice
  const int period = 2 * (length - 1 + repeated);
  const int phase = (at % period + period) % period;
  return phase < length ? phase : period - phase - repeated;
}

FUNCTION uint pad_at(Picture image, int x, int y, GLOBAL const int* arguments) {
  const int column = fold(x - arguments[1], image.width, arguments[3]);
  const int row = fold(y - arguments[2], image.height, arguments[3]);
  return (column | row) < 0 ? (uint)arguments[0] : image.pixels[(long)row * image.stride + column];
}

// `arguments` is the fill, then a column for each x and a row for each y; -1 is outside.
FUNCTION uint pick_at(Picture image, int x, int y, GLOBAL const int* arguments) {
  const int column = arguments[1 + x];
  const int row = arguments[1 + image.width + y];
  return (column | row) < 0 ? (uint)arguments[0] : image.pixels[(long)row * image.stride + column];
}

// Applies one row of the matrix to (x, y). The row is three numbers with 32 fraction bits, each as
// its high and its low word.
FUNCTION long warp_coordinate(GLOBAL const int* row, int x, int y) {
  const long one = 1L << 32;
  return (row[0] * one + (uint)row[1]) * x + (row[2] * one + (uint)row[3]) * y +
         (row[4] * one + (uint)row[5]);
}

// Interpolates linearly between two values, or cubically between the middle two of four.
FUNCTION float interpolate(const float* v, int taps, float t) {
  if (taps == 2) return v[0] + (v[1] - v[0]) * t;
  return v[1] + t * (v[2] - v[0] +
                     t * (2 * (v[0] - v[1]) + v[2] - v[3] + t * (v[1] - v[0] - v[2] + v[3])));
}

// The fraction of a coordinate with 32 fraction bits, of which a float holds 24.
FUNCTION float fraction_of(long at) { return (float)(int)((uint)at >> 8) * 5.9604645e-8f; }

// Point (u, v) has 32 fraction bits. It samples 1, 2 or 4 `taps` along each axis.
FUNCTION uint sample_at(Picture image, long u, long v, int taps) {
  if (taps == 1) return image.pixels[(v >> 32) * image.stride + (u >> 32)];
  u -= 1L << 31;
  v -= 1L << 31;
  const float across = fraction_of(u), down = fraction_of(v);
  float reds[4], greens[4], blues[4];
  for (int row = 0; row < taps; ++row) {
    float red[4], green[4], blue[4];
    for (int column = 0; column < taps; ++column) {
      const uint pixel = pixel_at(image, (int)(u >> 32) + 1 - taps / 2 + column,
                                  (int)(v >> 32) + 1 - taps / 2 + row);
      red[column] = (float)red_of(pixel);
      green[column] = (float)green_of(pixel);
      blue[column] = (float)blue_of(pixel);
    }
    reds[row] = interpolate(red, taps, across);
    greens[row] = interpolate(green, taps, across);
    blues[row] = interpolate(blue, taps, across);
  }
  return pixel_of((int)interpolate(reds, taps, down), (int)interpolate(greens, taps, down),
                  (int)interpolate(blues, taps, down));
}

// Whether output (x, y), which maps to (u, v), lies outside the input. `arguments` is the fill, the
// matrix and a flag. If the flag is set, each row's span of columns inside the input follows it.
FUNCTION bool shows_fill(Picture image, int x, int y, long u, long v, int taps,
                         GLOBAL const int* arguments) {
  return taps > 1 && arguments[13] != 0
             ? x < arguments[14 + 2 * y] || x >= arguments[15 + 2 * y]
             : u < 0 || v < 0 || u >> 32 >= image.width || v >> 32 >= image.height;
}

FUNCTION uint warp_at(Picture image, int x, int y, int taps, GLOBAL const int* arguments) {
  const long u = warp_coordinate(arguments + 1, x, y);
  const long v = warp_coordinate(arguments + 7, x, y);
  return shows_fill(image, x, y, u, v, taps, arguments) ? (uint)arguments[0]
                                                        : sample_at(image, u, v, taps);
}

// Divides to a result with 32 fraction bits, of which 23 count. Neither number is negative, and
// `below` is from 1 to under 2^40.
FUNCTION long quotient(long above, long below) {
  const long whole = above / below;
  return whole << 32 | ((above - whole * below) << 23) / below << 9;
}

// `arguments` is the fill, the taps, and three rows: u's and v's numerators and their denominator.
// False if the point lies outside an input of that size.
FUNCTION bool perspective_point(int width, int height, int x, int y, GLOBAL const int* arguments,
                                long* u, long* v) {
  const long signed_below = warp_coordinate(arguments + 14, x, y);
  const long sign = signed_below < 0 ? -1 : 1;
  const long below = sign * signed_below;
  const long across = sign * warp_coordinate(arguments + 2, x, y);
  const long down = sign * warp_coordinate(arguments + 8, x, y);
  if (across < 0 || down < 0 || across >= below * width || down >= below * height) return false;
  *u = quotient(across, below);
  *v = quotient(down, below);
  return true;
}

FUNCTION uint perspective_at(Picture image, int x, int y, GLOBAL const int* arguments) {
  long u = 0, v = 0;
  if (!perspective_point(image.width, image.height, x, y, arguments, &u, &v)) {
    return (uint)arguments[0];
  }
  if (arguments[1] == 1) return sample_at(image, u, v, 1);
  return arguments[1] == 2 ? sample_at(image, u, v, 2) : sample_at(image, u, v, 4);
}
