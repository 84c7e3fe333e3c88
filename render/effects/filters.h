// Weighted sums of a pixel's neighbours.
#pragma once

// Blends a pixel that has all eight neighbours with Pillow's SMOOTH filter.
FUNCTION uint sharpen_inner(Picture image, int x, int y, float factor) {
  const uint pixel = image.pixels[(long)y * image.stride + x];
  uint red_blue = 4 * (pixel & 0xff00ff), green = 4 * (pixel & 0xff00);
  for (int row = y - 1; row <= y + 1; ++row) {
    for (int column = x - 1; column <= x + 1; ++column) {
      const uint neighbour = image.pixels[(long)row * image.stride + column];
      red_blue += neighbour & 0xff00ff;
      green += neighbour & 0xff00;
    }
  }
  const uint smooth = ((red_blue & 0xffff) + 6) / 13 | ((green >> 8) + 6) / 13 << 8 |
                      ((red_blue >> 16) + 6) / 13 << 16;
  return blend_pixel(smooth, pixel, factor);
}

// Pillow leaves the outermost pixels alone.
FUNCTION uint sharpen_at(Picture image, int x, int y, float factor) {
  const bool is_outermost = x == 0 || y == 0 || x == image.width - 1 || y == image.height - 1;
  return is_outermost ? pixel_at(image, x, y) : sharpen_inner(image, x, y, factor);
}

// Mirrors `at` into the image. It must lie less than `length` outside.
FUNCTION int reflect(int at, int length) { return at < 0 ? -at : min(at, 2 * length - 2 - at); }

// `filter` is a radius, then a 22-bit weight for each distance from 0 to it.
FUNCTION uint blur_at(Picture image, int x, int y, bool along_x, GLOBAL const int* filter) {
  int red = 1 << 21, green = 1 << 21, blue = 1 << 21;
  for (int offset = -filter[0]; offset <= filter[0]; ++offset) {
    const int weight = filter[1 + max(offset, -offset)];
    const uint pixel =
        image.pixels[along_x ? (long)y * image.stride + reflect(x + offset, image.width)
                             : (long)reflect(y + offset, image.height) * image.stride + x];
    red += red_of(pixel) * weight;
    green += green_of(pixel) * weight;
    blue += blue_of(pixel) * weight;
  }
  return pixel_of(red >> 22, green >> 22, blue >> 22);
}

// One pass of Pillow's box blur, whose weights have 24 fraction bits. Edges repeat.
FUNCTION uint box_at(Picture image, int x, int y, bool along_x, GLOBAL const int* box) {
  uint red = 1 << 23, green = 1 << 23, blue = 1 << 23;
  for (int offset = -box[0] - 1; offset <= box[0] + 1; ++offset) {
    const uint weight = (uint)box[max(offset, -offset) <= box[0] ? 1 : 2];
    const uint pixel = along_x ? pixel_at(image, x + offset, y) : pixel_at(image, x, y + offset);
    red += (uint)red_of(pixel) * weight;
    green += (uint)green_of(pixel) * weight;
    blue += (uint)blue_of(pixel) * weight;
  }
  return red >> 24 | green >> 24 << 8 | blue >> 24 << 16;
}
