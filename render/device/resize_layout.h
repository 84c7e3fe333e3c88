// What the host writes in a slot for one view of one JPEG that the device decodes. Both sides
// compile this file. Everything is in the axes of the stored image, before EXIF orientation.
#pragma once

enum {
  // Pixels of local memory: for a strip of input and later the output, and for between the passes.
  RESIZE_STRIP = 4096,
  RESIZE_BETWEEN = 3584,
};

typedef struct {
  uint table;  // its offset in the slot; see Taps
  uint taps;
  uint begin;
  uint outputs;
  uint tile;  // outputs for each work-group
} ResizeAxis;

typedef struct {
  uint image;  // the offset of its ScanImage
  ResizeAxis x, y;
  uint x_first;
  uint transposed;
} ResizeView;
