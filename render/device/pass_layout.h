// What the host writes in a slot for the kernels of this folder. Both sides compile this file.
#pragma once

enum {
  // Pixels of local memory: for a strip of input and later the output, and for between the passes.
  RESIZE_STRIP = 4096,
  RESIZE_BETWEEN = 3584,
  // The pixels that one work-group of `effects` makes.
  EFFECT_CHUNK = 4096,
  // The levels of all three channels.
  TABLE_ENTRIES = 768,
};

// In the axes of the stored image, before EXIF orientation.
typedef struct {
  uint table;  // its offset in the slot; see Taps
  uint taps;
  int begin, end;  // the inputs that are read at all
  uint outputs;
  uint tile;  // outputs for each work-group
} ResizeAxis;

typedef struct {
  int kind;
  uint arguments;  // their offset in the slot
} PackedEffect;

// One pass over one sample's image: a resize, or an effect and the pointwise ones after it.
typedef struct {
  DeviceImage input;
  // Where the sample's share of the work area starts. Its images there count from this, and its
  // histograms and tables come first.
  uint work;
  // The last pass writes the batch's row, and any other the image at `output` in the work area.
  uint is_last, row, output;
  Box made;  // the part of the result that is needed, and so the size of what is written

  ResizeAxis x, y;
  uint x_first, transposed;

  uint effects, effect_count;
  uint histograms;  // how many work-groups count the input's levels
} Pass;

// What happens to a row after Normalize. Its patches follow it.
typedef struct {
  Mix mix;
  uint width, height;
  uint patch_count;
} RowFinish;
