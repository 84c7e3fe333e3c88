// Finds where a pass reads and writes, and stores one pixel as OutputFormat::write does on the
// host.

typedef struct {
  GLOBAL const uint* table;
  GLOBAL uchar* sample;
  uint channels, element_bytes;
  uint pixel_step, channel_step;  // in elements
  uint pitch;                     // pixels from one line to the next
} Output;

// How a batch's rows lie. Each has room for `room` pixels. With `pitch` 0 it is dense at its own
// size; otherwise it is padded to lines of that many pixels. With `element_bytes` 0 it holds RGBX
// pixels, which a later kernel reads.
#define BATCH_SHAPE uint room, uint pitch, uint channels, uint element_bytes, uint planar
#define THE_BATCH_SHAPE room, pitch, channels, element_bytes, planar

FUNCTION Output output_for(GLOBAL uchar* batch, uint sample, GLOBAL const uint* table, uint width,
                           uint height, BATCH_SHAPE) {
  Output output;
  output.table = table;
  output.sample =
      batch + (ulong)sample * room * (element_bytes == 0 ? 4 : channels * element_bytes);
  output.channels = channels;
  output.element_bytes = element_bytes;
  output.pixel_step = planar ? 1 : channels;
  output.channel_step = !planar ? 1 : pitch != 0 ? room : width * height;
  output.pitch = pitch != 0 ? pitch : width;
  return output;
}

FUNCTION Output output_of(GLOBAL const Pass* pass, GLOBAL uchar* work, GLOBAL uchar* batch,
                          GLOBAL const uint* table, BATCH_SHAPE) {
  const bool is_last = pass->is_last != 0;
  return output_for(is_last ? batch : work + pass->work + pass->output, is_last ? pass->row : 0,
                    table, pass->made.width, pass->made.height, room, is_last ? pitch : 0, channels,
                    is_last ? element_bytes : 0, planar);
}

// A pass's input, if that holds RGBX pixels. Only those within its window may be read.
FUNCTION Picture picture_of(GLOBAL const Pass* pass, GLOBAL const uchar* slot,
                            GLOBAL const uchar* work) {
  const Window window = pass->input.window[0];
  GLOBAL const uchar* buffer = pass->input.buffer == IMAGE_IN_SLOT ? slot : work + pass->work;
  const long before = (long)window.top * window.pitch + window.left;
  const Picture picture = {(GLOBAL const uint*)(buffer + window.start) - before, pass->input.width,
                           pass->input.height, (int)window.pitch};
  return picture;
}

FUNCTION void store_element(const Output* output, uint at, uint channel, uint bits) {
  const uint index = at * output->pixel_step + channel * output->channel_step;
  if (output->element_bytes == 2) {
    ((GLOBAL ushort*)output->sample)[index] = (ushort)bits;
  } else if (output->element_bytes == 4) {
    ((GLOBAL uint*)output->sample)[index] = bits;
  } else {
    output->sample[index] = (uchar)bits;
  }
}

FUNCTION void store_pixel(const Output* output, uint at, uint pixel) {
  if (output->element_bytes == 0) {
    ((GLOBAL uint*)output->sample)[at] = pixel;
    return;
  }
#pragma unroll
  for (uint c = 0; c < 3; ++c) {
    if (c >= output->channels) break;
    store_element(output, at, c, output->table[256 * c + (pixel >> 8 * c & 255)]);
  }
}
