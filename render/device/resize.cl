// Crops, flips and resizes. One work-group makes one tile of one pass in local memory: it loads the
// pixels that the tile reads, a strip at a time, filters them along both axes, and stores the
// result. From a JPEG's planes it converts them as it loads, so no RGB image reaches global memory.

// One tile's share of an axis.
typedef struct {
  GLOBAL const int* table;  // the weights, from the tile's first output on
  uint taps, first, outputs;
  int start;   // the first input that it reads
  int origin;  // what a table entry counts from, relative to start
  uint inputs;
} TileAxis;

FUNCTION TileAxis tile_axis(GLOBAL const uchar* slot, ResizeAxis axis, uint tile, int alignment) {
  TileAxis part;
  part.taps = axis.taps;
  part.first = tile * axis.tile;
  part.outputs = min(axis.tile, axis.outputs - part.first);
  part.table = IN_SLOT(int, axis.table) + part.first * (axis.taps + 1);
  const int one_end = part.table[0];
  const int other_end = part.table[(part.outputs - 1) * (axis.taps + 1)];
  part.start = (axis.begin + min(one_end, other_end)) & -alignment;
  part.origin = axis.begin - part.start;
  part.inputs =
      (part.origin + max(one_end, other_end) + (int)axis.taps + alignment - 1) & -alignment;
  return part;
}

// Filters `lines` rows, or columns, of `in` along the axis. A work-item makes the same output of
// four lines, so that each weight is loaded once for them all. Neighbouring work-items are
// neighbours in a row either way.
FUNCTION void filter_lines(TileAxis axis, bool along_x, uint lines, LOCAL const uint* in,
                           uint in_pitch, LOCAL uint* out, uint out_pitch) {
  const uint quarter = (lines + 3) / 4;
  const uint across = along_x ? axis.outputs : quarter;
  for (uint job = ITEM; job < axis.outputs * quarter; job += GROUP_SIZE) {
    const uint output = along_x ? job % across : job / across;
    const uint first_line = along_x ? job / across : job % across;
    GLOBAL const int* row = axis.table + output * (axis.taps + 1);
    const uint start = axis.origin + row[0];
    uint at[4];
    int red[4], green[4], blue[4];
#pragma unroll
    for (uint i = 0; i < 4; ++i) {
      const uint line = min(first_line + i * quarter, lines - 1);
      at[i] = along_x ? line * in_pitch + start : start * in_pitch + line;
      red[i] = green[i] = blue[i] = 1 << 21;
    }
    for (uint tap = 0; tap < axis.taps; ++tap) {
      const int weight = row[1 + tap];
#pragma unroll
      for (uint i = 0; i < 4; ++i) {
        const uint pixel = in[at[i] + (along_x ? tap : tap * in_pitch)];
        red[i] += (int)(pixel & 255) * weight;
        green[i] += (int)(pixel >> 8 & 255) * weight;
        blue[i] += (int)(pixel >> 16) * weight;
      }
    }
#pragma unroll
    for (uint i = 0; i < 4; ++i) {
      const uint line = first_line + i * quarter;
      if (line < lines) {
        out[along_x ? line * out_pitch + output : output * out_pitch + line] =
            clamp(red[i] >> 22, 0, 255) | clamp(green[i] >> 22, 0, 255) << 8 |
            clamp(blue[i] >> 22, 0, 255) << 16;
      }
    }
  }
}

// load_pixels and load_planes fill a strip. `left` and `width` are multiples of 4, so the strip may
// be wider than the columns that the pass reads. The extra pixels get no weight.
FUNCTION void load_pixels(Picture image, ResizeAxis columns, int left, int top, uint width,
                          uint height, LOCAL uint* strip) {
  for (uint i = ITEM; i < width * height; i += GROUP_SIZE) {
    const int x = clamp(left + (int)(i % width), columns.begin, columns.end - 1);
    strip[i] = image.pixels[(long)(top + (int)(i / width)) * image.stride + x] & 0xffffff;
  }
}

FUNCTION void load_planes(GLOBAL const uchar* scratch, GLOBAL const DeviceImage* image, bool gray,
                          int left, int top, uint width, uint height, LOCAL uint* strip) {
  const Planes planes = planes_of(image);
  const uint quads = width / 4;
  for (uint i = ITEM; i < quads * height; i += GROUP_SIZE) {
    uint4 pixels = pixel_quad(scratch, &planes, left + i % quads * 4, top + i / quads);
    if (gray) {
      pixels.x = gray_pixel(pixels.x);
      pixels.y = gray_pixel(pixels.y);
      pixels.z = gray_pixel(pixels.z);
      pixels.w = gray_pixel(pixels.w);
    }
    ((LOCAL uint4*)strip)[i] = pixels;
  }
}

KERNEL void resize(GLOBAL const uchar* restrict slot, GLOBAL const uchar* restrict scratch,
                   GLOBAL uchar* work, GLOBAL const uint* restrict table, GLOBAL uchar* batch,
                   uint list, BATCH_SHAPE, uint gray) {
  SHARED uint strip[RESIZE_STRIP] ALIGNED(16);
  SHARED uint between[RESIZE_BETWEEN];

  const Assignment task = IN_SLOT(Assignment, list)[GROUP_X];
  GLOBAL const Pass* pass = IN_SLOT(Pass, task.subject);
  const bool x_first = pass->x_first != 0, transposed = pass->transposed != 0;
  const uint tiles_across = (pass->x.outputs + pass->x.tile - 1) / pass->x.tile;
  const TileAxis x = tile_axis(slot, pass->x, task.part % tiles_across, 4);
  const TileAxis y = tile_axis(slot, pass->y, task.part / tiles_across, 1);

  // A strip is whole rows if the horizontal pass comes first, and else whole columns.
  const uint lines = x_first ? y.inputs : x.inputs;
  const uint most = x_first ? RESIZE_STRIP / x.inputs : RESIZE_STRIP / y.inputs & ~3U;
  for (uint done = 0; done < lines; done += most) {
    const uint count = min(most, lines - done);
    const int left = x.start + (x_first ? 0 : done), top = y.start + (x_first ? done : 0);
    const uint width = x_first ? x.inputs : count, height = x_first ? count : y.inputs;
    if (pass->input.planes == 0) {
      load_pixels(picture_of(pass, slot, work), pass->x, left, top, width, height, strip);
    } else {
      load_planes(pass->input.buffer == IMAGE_IN_SLOT ? slot : scratch, &pass->input, gray != 0,
                  left, top, width, height, strip);
    }
    BARRIER();
    if (x_first) {
      filter_lines(x, true, count, strip, x.inputs, between + done * x.outputs, x.outputs);
    } else {
      filter_lines(y, false, count, strip, count, between + done, x.inputs);
    }
    BARRIER();
  }
  if (x_first) {
    filter_lines(y, false, x.outputs, between, x.outputs, strip, x.outputs);
  } else {
    filter_lines(x, true, y.outputs, between, x.inputs, strip, x.outputs);
  }
  BARRIER();

  const Output output = output_of(pass, work, batch, table, THE_BATCH_SHAPE);
  const uint width = transposed ? y.outputs : x.outputs;  // the tile's width in the upright image
  const uint corner =
      transposed ? x.first * output.pitch + y.first : y.first * output.pitch + x.first;
  for (uint i = ITEM; i < x.outputs * y.outputs; i += GROUP_SIZE) {
    const uint row = i / width;
    const uint column = i % width;
    store_pixel(&output, corner + row * output.pitch + column,
                strip[transposed ? column * x.outputs + row : i]);
  }
}
