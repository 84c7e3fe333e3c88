// Reads pixels from a decoded image's planes, with libjpeg-turbo's smooth chroma upsampling and its
// colour conversion.

typedef struct {
  // Sample (x, y) of a component is at scratch[origin + y * stride + x]; the sum wraps.
  uint origin[3];
  uint stride[3];
  uint components, shift_x, shift_y, smooth, is_rgb;
  int last_x, last_y;  // the last column and row of the chroma planes
} Planes;

FUNCTION Planes planes_of(GLOBAL const DeviceImage* image) {
  Planes planes;
#pragma unroll
  for (uint c = 0; c < 3; ++c) {
    const Window window = image->window[c];
    planes.stride[c] = window.pitch;
    planes.origin[c] = window.start - window.top * window.pitch - window.left;
  }
  planes.components = image->planes;
  planes.shift_x = image->shift_x;
  planes.shift_y = image->shift_y;
  planes.smooth = image->smooth;
  planes.is_rgb = image->is_rgb;
  planes.last_x = (image->width - 1) >> image->shift_x;
  planes.last_y = (image->height - 1) >> image->shift_y;
  return planes;
}

// The chroma of four pixels from (x, y), a byte each. A sample takes 3/4 of the nearer stored one
// and 1/4 of the farther, along each axis that is halved; the rounding alternates.
FUNCTION uint chroma_quad(GLOBAL const uchar* scratch, const Planes* planes, uint c, int x, int y) {
  const int near_y = y >> planes->shift_y;
  const uint near_row = planes->origin[c] + near_y * planes->stride[c];
  if (!planes->shift_x && !planes->shift_y) return *IN_SCRATCH(const uint, near_row + x);

  const int far_y = clamp(near_y + (y & 1) * 2 - 1, 0, planes->last_y);
  const uint far_row = planes->origin[c] + far_y * planes->stride[c];
  if (!planes->shift_x) {
    const uint nearer = *IN_SCRATCH(const uint, near_row + x);
    const uint farther = *IN_SCRATCH(const uint, far_row + x);
    const uint low_bytes = 0x00ff00ff;  // so that one word sums two samples at a time
    const uint bias = (1 + (y & 1)) * 0x00010001;
    const uint even = (3 * (nearer & low_bytes) + (farther & low_bytes) + bias) >> 2 & low_bytes;
    const uint odd =
        (3 * (nearer >> 8 & low_bytes) + (farther >> 8 & low_bytes) + bias) >> 2 & low_bytes;
    return even | odd << 8;
  }

  uint s[4];  // columns x / 2 - 1 to x / 2 + 2, times 4
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    const uint column = clamp(x / 2 - 1 + i, 0, planes->last_x);
    const uint nearer = scratch[near_row + column];
    s[i] = planes->shift_y && planes->smooth ? 3 * nearer + scratch[far_row + column] : 4 * nearer;
  }
  if (!planes->smooth) return s[1] / 4 * 0x00000101 | s[2] / 4 * 0x01010000;
  const uint left = planes->shift_y ? 8 : 4;
  const uint right = planes->shift_y ? 7 : 8;
  return (3 * s[1] + s[0] + left) >> 4 | (3 * s[1] + s[2] + right) >> 4 << 8 |
         (3 * s[2] + s[1] + left) >> 4 << 16 | (3 * s[2] + s[3] + right) >> 4 << 24;
}

FUNCTION uint interleave(uint reds, uint greens, uint blues, uint shift) {
  return (reds >> shift & 255) | (greens >> shift & 255) << 8 | (blues >> shift & 255) << 16;
}

FUNCTION uint to_rgb(uint lumas, uint blues, uint reds, uint shift) {
  return ycbcr_to_rgb(lumas >> shift & 255, blues >> shift & 255, reds >> shift & 255);
}

// Four pixels from (x, y) of the stored image, where x is a multiple of 4.
FUNCTION uint4 pixel_quad(GLOBAL const uchar* scratch, const Planes* planes, int x, int y) {
  const uint lumas = *IN_SCRATCH(const uint, planes->origin[0] + y * planes->stride[0] + x);
  const uint blues = planes->components == 1 ? 0x80808080 : chroma_quad(scratch, planes, 1, x, y);
  const uint reds = planes->components == 1 ? 0x80808080 : chroma_quad(scratch, planes, 2, x, y);
  uint4 pixels;
  if (planes->is_rgb) {
    const uint first = lumas, second = blues, third = reds;
    pixels.x = interleave(first, second, third, 0);
    pixels.y = interleave(first, second, third, 8);
    pixels.z = interleave(first, second, third, 16);
    pixels.w = interleave(first, second, third, 24);
    return pixels;
  }
  pixels.x = to_rgb(lumas, blues, reds, 0);
  pixels.y = to_rgb(lumas, blues, reds, 8);
  pixels.z = to_rgb(lumas, blues, reds, 16);
  pixels.w = to_rgb(lumas, blues, reds, 24);
  return pixels;
}
