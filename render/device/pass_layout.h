// What the host writes in a slot for the kernels of this folder. The host and the kernels both
// compile this file.
#pragma once

enum {
  // The pixels in resize's two local arrays. One holds a strip of input and later the output, and
  // the other holds the tile after its first axis is filtered.
  RESIZE_STRIP = 4096,
  RESIZE_BETWEEN = 3584,
  // The pixels that one work-group of `effects` makes.
  EFFECT_CHUNK = 4096,
  // The levels of all three channels.
  TABLE_ENTRIES = 768,
};

// One axis of a resize. It is an axis of the stored image, before EXIF orientation.
typedef struct {
  uint table;  // the offset of its weights in the slot; see Taps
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
  // Where the sample's share of the work area starts. The share begins with histograms and tables,
  // and the offsets of the sample's images there count from its start.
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
