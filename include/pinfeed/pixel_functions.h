// What the body of a PINFEED_KERNEL can use. The host and the devices all compile this text;
// include pinfeed/pixel_kernel.h instead.
#pragma once

typedef struct {
  GLOBAL const unsigned int* pixels;
  int width, height;
  int stride;  // pixels from one row to the next
} Picture;

// A place outside the picture gives the nearest pixel inside.
FUNCTION unsigned int pixel_at(Picture image, int x, int y) {
  return image
      .pixels[(long)clamp(y, 0, image.height - 1) * image.stride + clamp(x, 0, image.width - 1)];
}

FUNCTION int red_of(unsigned int pixel) { return (int)(pixel & 255); }
FUNCTION int green_of(unsigned int pixel) { return (int)(pixel >> 8 & 255); }
FUNCTION int blue_of(unsigned int pixel) { return (int)(pixel >> 16 & 255); }

// Levels are clamped to 0-255.
FUNCTION unsigned int pixel_of(int red, int green, int blue) {
  return (unsigned int)(clamp(red, 0, 255) | clamp(green, 0, 255) << 8 | clamp(blue, 0, 255) << 16);
}

// Pillow's convert("L").
FUNCTION int gray_of(unsigned int pixel) {
  return (red_of(pixel) * 19595 + green_of(pixel) * 38470 + blue_of(pixel) * 7471 + 32768) >> 16;
}
